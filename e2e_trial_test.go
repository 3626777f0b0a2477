//go:build trial

package main

// `make trial` does tasks in real web apps, and checks each result in the app's own database, files or API. The tasks
// are scripts, which testdata/trial/README.md describes. This file has the commands that start the apps.

import (
	"crypto/rand"
	"flag"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var trialApps = flag.String("trial.apps", "", "the conda environment that has Gitea and JupyterLab")

func TestTrial(t *testing.T) {
	if !exists(trialProgram("gitea")) {
		t.Fatal("the apps are missing; `make trial` installs them")
	}
	runScripts(t, "testdata/trial/tasks")
}

func init() {
	maps.Copy(scriptCommands, map[string]scriptCommand{
		"api":        apiCommand,
		"gitea":      giteaCommand,
		"jupyterlab": jupyterLabCommand,
		"libraries":  librariesCommand,
		"saved":      savedCommand,
		"signin":     signInCommand,
		"sql":        sqlCommand,
	})
}

func trialFile(name string) string { return inRepo("testdata/trial/" + name) }

func trialProgram(name string) string { return inRepo(*trialApps + "/bin/" + name) }

// startApp runs an app until the script ends, and returns the first group of the line that says that it is ready.
func startApp(ts *testscript.TestScript, cmd *exec.Cmd, readyLine string) string {
	w := scriptWorld(ts)
	output, err := os.Create(ts.MkAbs("app.log"))
	ts.Check(err)
	defer output.Close()
	cmd.Stdout = output
	cmd.Stderr = output
	ts.Check(cmd.Start())
	ts.Defer(func() {
		for _, pid := range append(descendants(cmd.Process.Pid), cmd.Process.Pid) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended already.
		}
		_ = cmd.Wait()
	})
	ready := regexp.MustCompile(readyLine)
	if !waitUntil(func() bool { return ready.MatchString(w.read("app.log")) }) {
		ts.Fatalf("%s did not start:\n%s", cmd.Path, w.read("app.log"))
	}
	return ready.FindStringSubmatch(w.read("app.log"))[1]
}

// useApp approves an origin, sets $APP to it, and fills that name into the script's JavaScript files.
func useApp(ts *testscript.TestScript, origin string) {
	ts.Setenv("APP", origin)
	w := scriptWorld(ts)
	w.approve(origin)
	ts.Defer(func() { mustRun(w.t, w.command("stop", "--all")) }) // Else the daemon outlives the script's folder.
	expandCommand(ts, false, orPanic(filepath.Glob(ts.MkAbs("*.js"))))
}

// Gitea.

const giteaUser, giteaPassword = "ada", "analytical-engine"

// gitea starts a new Gitea with one user. It sets $APP, and $GITEA to the folder of its data.
func giteaCommand(ts *testscript.TestScript, _ bool, _ []string) {
	account, credential := giteaAccount(ts)
	port := freePort(ts)
	settings := strings.NewReplacer("$USER", account, "$PORT", port).Replace(ts.ReadFile(trialFile("gitea.ini")))
	folder := layOutGitea(ts, account, settings)
	gitea := func(args ...string) *exec.Cmd {
		cmd := exec.Command(folder+"/gitea", append(args, "--config", folder+"/app.ini")...)
		cmd.Dir = folder
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder, "TMPDIR=" + folder, "USER=" + account}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: credential}
		return cmd
	}

	useApp(ts, startApp(ts, gitea("web"), `(?s)ROOT_URL\): (http://localhost:\d+).*Starting new Web server`))
	mustRun(scriptWorld(ts).t, gitea("admin", "user", "create", "--username", giteaUser, "--password", giteaPassword,
		"--email", "ada@example.com", "--must-change-password=false"))
	ts.Setenv("GITEA", folder)
}

// freePort returns a port that was free just now. Gitea cannot be handed an open socket instead, because it takes that
// for a restart and ends its parent.
func freePort(ts *testscript.TestScript) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// layOutGitea returns a new folder of the account's, with the program and its settings. The checkout and the script's
// own folder may be closed to that account.
func layOutGitea(ts *testscript.TestScript, account, settings string) string {
	folder, err := os.MkdirTemp("/tmp", "cuad-gitea")
	ts.Check(err)
	ts.Defer(func() { os.RemoveAll(folder) })
	ts.Check(os.WriteFile(folder+"/app.ini", []byte(settings), 0o600))
	ts.Check(ts.Exec("cp", trialProgram("gitea"), folder))
	ts.Check(ts.Exec("chown", "-R", account, folder))
	return folder
}

// giteaAccount returns the account that runs Gitea, which refuses to run as root. The credential is nil for our own.
func giteaAccount(ts *testscript.TestScript) (name string, credential *syscall.Credential) {
	if os.Geteuid() != 0 {
		own, err := user.Current()
		ts.Check(err)
		return own.Username, nil
	}
	nobody, err := user.Lookup("nobody")
	ts.Check(err)
	uid, gid := orPanic(strconv.Atoi(nobody.Uid)), orPanic(strconv.Atoi(nobody.Gid))
	return nobody.Username, &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// signin PATH signs in to Gitea in a new tab, which ends on that path.
func signInCommand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("cuad", "open", ts.Getenv("APP")+"/user/login?redirect_to="+args[0]))
	ts.Check(ts.Exec("cuad", "send", fmt.Sprintf(`
		await CUATAB.playwright.getByLabel("Username or Email Address").fill(%q);
		await CUATAB.playwright.getByLabel("Password").fill(%q);
		await QC("button Sign In");
		await CUATAB.playwright.waitForURL((url) => !String(url).includes("/user/login"));
		await OBS();`, giteaUser, giteaPassword)))
}

// api PATH [JSON] calls Gitea's API as its user. With JSON it posts.
func apiCommand(ts *testscript.TestScript, _ bool, args []string) {
	options := []string{"--silent", "--show-error", "--fail-with-body", "--user", giteaUser + ":" + giteaPassword}
	if len(args) > 1 {
		options = append(options, "--header", "Content-Type: application/json", "--data", args[1])
	}
	ts.Check(ts.Exec("curl", append(options, ts.Getenv("APP")+"/api/v1"+args[0])...))
}

// sql QUERY prints rows of Gitea's database.
func sqlCommand(ts *testscript.TestScript, _ bool, args []string) {
	const waitForWriters = ".timeout 30000"
	ts.Check(ts.Exec("sqlite3", "-readonly", "-cmd", waitForWriters, ts.Getenv("GITEA")+"/data/gitea.db", args[0]))
}

// JupyterLab.

// jupyterlab starts a new JupyterLab on the folder lab/. It sets $APP, and $TOKEN, which signs in.
func jupyterLabCommand(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(os.MkdirAll(ts.MkAbs("lab"), 0o700))
	const notifications = "home/.jupyter/lab/user-settings/@jupyterlab/apputils-extension/notification"
	scriptWorld(ts).write(notifications+".jupyterlab-settings", `{"fetchNews": "false", "checkForUpdates": false}`)
	server := exec.Command(trialProgram("jupyter-lab"), "--config", trialFile("jupyterlab.json"))
	server.Dir = ts.MkAbs("lab")
	ts.Setenv("TOKEN", rand.Text())
	server.Env = []string{
		"PATH=" + trialProgram("") + ":" + os.Getenv("PATH"),
		"HOME=" + ts.Getenv("HOME"),
		"JUPYTER_TOKEN=" + ts.Getenv("TOKEN"),
	}
	useApp(ts, startApp(ts, server, `is running at:\n.*(http://[\d.:]+)/`))
}

// The libraries from npm.

// libraries serves the libraries' bundles beside the script's own site/. It sets $APP.
func librariesCommand(ts *testscript.TestScript, _ bool, _ []string) {
	w := scriptWorld(ts)
	w.serveFolder("libraries", trialFile("node_modules/.bundles"))
	useApp(ts, w.site)
}

// saved FILTER prints the model that the page saved last, as a filter of jq gives it.
func savedCommand(ts *testscript.TestScript, _ bool, args []string) {
	w := scriptWorld(ts)
	saves := regexp.MustCompile(`(?m)^site POST /hit\?save (.*)$`).FindAllStringSubmatch(w.siteLog(), -1)
	if len(saves) == 0 {
		ts.Fatalf("the page saved nothing")
	}
	w.write("saved.json", saves[len(saves)-1][1])
	ts.Check(ts.Exec("jq", "--raw-output", "--compact-output", args[0], "saved.json"))
}
