package main

import (
	"bufio"
	"errors"
	"image"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["desktop"] = desktopCommand
	scriptCommands["picture"] = pictureCommand
}

// startDesktop returns the variables that lead to a private desktop.
func startDesktop(env []string, runtimeDir string) (variables []string, stop func(), err error) {
	variables = []string{"XDG_RUNTIME_DIR=" + runtimeDir, "LANG=C.UTF-8"}
	cmd := exec.Command("testdata/desktop.sh")
	cmd.Env = slices.Concat(env, variables)
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := errors.Join(os.MkdirAll(runtimeDir, 0o700), cmd.Start()); err != nil {
		return nil, nil, err
	}
	line, err := bufio.NewReader(output).ReadString('\n')
	return append(variables, strings.Fields(line)...), func() { input.Close(); _ = cmd.Wait() }, err // its apps end with its display
}

// desktop gives the script a display, a session bus and a window manager.
func desktopCommand(ts *testscript.TestScript, _ bool, _ []string) {
	variables, stop, err := startDesktop([]string{"PATH=" + ts.Getenv("PATH"), "HOME=" + ts.Getenv("HOME")}, ts.Getenv("TMPDIR")+"/run")
	ts.Check(err)
	ts.Defer(stop)
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

// picture looks at the image that stdout names, and sets WIDTH, HEIGHT, and RED to
// its number of pure red pixels.
func pictureCommand(ts *testscript.TestScript, _ bool, _ []string) {
	captureCommand(ts, false, []string{"PICTURE", `^\[image: (.*)\]$`, "stdout"})
	picture, _, err := image.Decode(strings.NewReader(ts.ReadFile(ts.Getenv("PICTURE"))))
	ts.Check(err)
	red, size := 0, picture.Bounds().Size()
	for i := range size.X * size.Y {
		if r, g, b, _ := picture.At(i%size.X, i/size.X).RGBA(); r > 0xf000 && g < 0x1000 && b < 0x1000 {
			red++
		}
	}
	for name, value := range map[string]int{"WIDTH": size.X, "HEIGHT": size.Y, "RED": red} {
		ts.Setenv(name, strconv.Itoa(value))
	}
}
