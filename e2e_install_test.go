package main

// These tests build cuad as a user gets it: from the release files, and by `go install`.

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

func (w *testWorld) drivesAPage(t *testing.T, binary string) {
	t.Helper()
	w.allowSites()
	w.expect(t, w.mustRun(t, nil, binary, "open", w.site+"/signup.html"), "button Sign up")
}

func TestRelease(t *testing.T) {
	w := newBrowserWorld(t)
	dist := t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(dist)))
	defer server.Close()
	platform := runtime.GOOS + "-" + runtime.GOARCH
	mustRun(t, exec.Command("make", "dist",
		"DIST="+dist, "TARGETS="+platform, "RELEASE_URL="+server.URL, "VERSION=v9.9.9"))
	binary := filepath.Join(dist, "cuad-"+platform)
	if size := orPanic(os.Stat(binary)).Size(); size > 25e6 {
		t.Errorf("the binary has %d bytes, which is over 25 MB", size)
	}

	// A download of the installer can end anywhere. The cuts are dense near its end, where it starts to act.
	installer := readFile(t, dist+"/install.sh")
	for cut := len(installer) - 3; cut > 0; cut -= 1 + (len(installer)-cut)/4 {
		_, _ = w.run(nil, "sh", "-c", installer[:cut]) // Most are syntax errors.
		if exists(w.work + "/home/.local") {
			t.Fatalf("the script acted when cut at byte %d", cut)
		}
	}
	w.expect(t, w.mustRun(t, nil, "sh", "-c", installer), "is not on your PATH")
	if !exists(w.work + "/home/.dsh/skills/codex-cua/SKILL.md") {
		t.Fatal("the skill was not installed")
	}
	installed := w.work + "/home/.local/bin/cuad"
	w.drivesAPage(t, installed)

	must(t, os.Truncate(binary, 1000))
	out, err := w.run(nil, "sh", "-c", installer)
	if err == nil {
		t.Error("a damaged download was installed")
	}
	w.expect(t, out, "does not match its checksum")
	elsewhere := server.URL + "/elsewhere"
	out, _ = w.run([]string{"CUAD_RELEASE_URL=" + elsewhere}, "sh", "-c", installer)
	w.expect(t, out, "cannot download "+elsewhere)

	// The failures leave the installed binary as it was, and nothing beside it.
	w.expect(t, w.mustRun(t, nil, installed, "--version"), `\Acuad v9\.9\.9\n\z`)
	if left := orPanic(os.ReadDir(filepath.Dir(installed))); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestGoInstallFromAClone(t *testing.T) {
	w := newBrowserWorld(t)
	clone := w.work + "/clone"
	mustRun(t, exec.Command("git", "clone", "--quiet", fileURL(inRepo(".")), clone))
	install := exec.Command("go", "install", "-trimpath", ".")
	install.Dir = clone
	install.Env = append(os.Environ(), "CGO_ENABLED=0", "GOBIN="+w.work+"/bin")
	mustRun(t, install)
	must(t, os.RemoveAll(clone))
	w.drivesAPage(t, w.work+"/bin/cuad")
}
