package main

import (
	"bytes"
	"fmt"
	"go/ast"
	gobuild "go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The package is flat, so the compiler cannot keep its three programs apart. These tests do.

type layer string

const (
	clientLayer  layer = "the client"
	daemonLayer  layer = "the daemon"
	runtimeLayer layer = "the built-in runtime"
	sharedLayer  layer = "the shared code"
)

// A family is the part of a file's name before the first underscore.
var layerOfFamily = map[string]layer{
	"main": clientLayer, "client": clientLayer, "mcp": clientLayer, "install": clientLayer, "doctor": clientLayer,
	"daemon": daemonLayer, "session": daemonLayer, "approval": daemonLayer, "guard": daemonLayer,
	"builtin": runtimeLayer, "surface": runtimeLayer, "browser": runtimeLayer, "desktop": runtimeLayer,
	"protocol": sharedLayer, "state": sharedLayer, "config": sharedLayer, "grants": sharedLayer,
	"codex": sharedLayer, "machine": sharedLayer, "proc": sharedLayer,
}

// maxLooseFiles is how many shared files may stand outside a family.
const maxLooseFiles = 8

// entryPoints are the commands by which main.go starts the other two programs.
var entryPoints = []string{"daemonCmd", "builtinCmd", "probeDesktopCmd"}

// confinedImports says which files may import each protocol's library.
var confinedImports = map[string]string{
	"github.com/chromedp/":    "browser",
	"github.com/jezek/xgb":    "desktop_x11",
	"github.com/godbus/dbus/": "desktop_atspi",
	"modernc.org/":            "builtin",
}

func layerOf(file string) (found layer, inFamily bool) {
	family, _, _ := strings.Cut(strings.TrimSuffix(file, ".go"), "_")
	if found, inFamily = layerOfFamily[family]; !inFamily {
		return sharedLayer, false
	}
	return found, true
}

func sourceFiles(t *testing.T) []string {
	files, err := filepath.Glob("*.go")
	must(t, err)
	return slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") })
}

func TestFewFilesStandOutsideAFamily(t *testing.T) {
	loose := slices.DeleteFunc(sourceFiles(t), func(file string) bool {
		_, inFamily := layerOf(file)
		return inFamily
	})
	if len(loose) > maxLooseFiles {
		t.Errorf("%d files have no family's prefix, and at most %d may: %v", len(loose), maxLooseFiles, loose)
	}
}

func TestProtocolLibrariesStayInTheirFamilies(t *testing.T) {
	for _, file := range sourceFiles(t) {
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		must(t, err)
		for _, imported := range parsed.Imports {
			path, err := strconv.Unquote(imported.Path.Value)
			must(t, err)
			for library, prefix := range confinedImports {
				if strings.HasPrefix(path, library) && !strings.HasPrefix(file, prefix) {
					t.Errorf("%s imports %s, which only %s* files may", file, path, prefix)
				}
			}
		}
	}
}

func TestLayersUseOnlyThemselvesAndSharedCode(t *testing.T) {
	t.Parallel()
	positions := token.NewFileSet()
	libraries := libraryImporter(t, positions)
	for _, system := range []string{"linux", "darwin"} {
		for _, violation := range layerViolations(positions, typeCheck(t, positions, libraries, system)) {
			t.Errorf("%s: %s", system, violation)
		}
	}
}

// libraryImporter reads the libraries' types from the build cache. Without them, a use such as
// slices.Clone(d.sessions)[0].name would go unseen.
func libraryImporter(t *testing.T, positions *token.FileSet) types.Importer {
	const format = "{{.ImportPath}} {{.Export}}"
	imports, err := exec.Command("go", "list", "-f", `{{join .Imports " "}}`, ".").Output()
	must(t, err)
	arguments := append([]string{"list", "-export", "-deps", "-f", format}, strings.Fields(string(imports))...)
	listing, err := exec.Command("go", arguments...).Output()
	must(t, err)
	exports := map[string]string{}
	for line := range bytes.Lines(listing) {
		path, file, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
		exports[path] = file
	}
	return importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[path])
	})
}

// typeCheck resolves the names in the files that are built for a system.
func typeCheck(t *testing.T, positions *token.FileSet, libraries types.Importer, system string) *types.Info {
	target := gobuild.Default
	target.GOOS = system
	var files []*ast.File
	for _, name := range sourceFiles(t) {
		built, err := target.MatchFile(".", name)
		must(t, err)
		if built {
			file, err := parser.ParseFile(positions, name, nil, 0)
			must(t, err)
			files = append(files, file)
		}
	}
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	// The libraries are those of this system, so another system's calls do not resolve. That is go vet's concern.
	checker := types.Config{Importer: libraries, Error: func(error) {}}
	_, _ = checker.Check("cuad", positions, files, info)
	if len(info.Uses) == 0 {
		t.Fatalf("no name was resolved for %s", system)
	}
	return info
}

func layerViolations(positions *token.FileSet, info *types.Info) []string {
	var violations []string
	for name, object := range info.Uses {
		if object.Pkg() == nil || object.Pkg().Path() != "cuad" {
			continue
		}
		user, owner := positions.Position(name.Pos()).Filename, positions.Position(object.Pos()).Filename
		from, _ := layerOf(user)
		to, _ := layerOf(owner)
		startsProgram := user == "main.go" && slices.Contains(entryPoints, name.Name)
		if to != from && to != sharedLayer && !startsProgram {
			violations = append(violations, fmt.Sprintf("%s, of %s, uses %s from %s", user, from, name.Name, owner))
		}
	}
	slices.Sort(violations)
	return slices.Compact(violations)
}
