package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/mitchellh/go-ps"
	"golang.org/x/sys/unix"
)

// On macOS, facts about processes come from sysctl. The binary is built without cgo, so it cannot use libproc.

// processTable returns a look-up in one snapshot, since go-ps reads the whole table for each process that it is
// asked for.
func processTable() func(pid int) (process, error) {
	all, listErr := ps.Processes()
	table := map[int]process{}
	for _, listed := range all {
		table[listed.Pid()] = process{pid: listed.Pid(), parent: listed.PPid(), name: listed.Executable()}
	}
	return func(pid int) (process, error) {
		p, ok := table[pid]
		if !ok {
			return p, errors.Join(fmt.Errorf("process %d is gone", pid), listErr)
		}
		p.path, p.args = executableAndArgs(pid)
		if filepath.IsAbs(p.path) {
			p.path = realPath(p.path) // The path is as exec got it, so it may be a link into an app.
		}
		return p, nil
	}
}

// executableAndArgs returns nothing for another user's process.
func executableAndArgs(pid int) (path string, args []string) {
	// The kernel gives the number of arguments, and then strings that end in NUL: the executable (with more NULs as
	// padding), the arguments, and the environment.
	const countSize = 4
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) <= countSize {
		return "", nil
	}
	count := int(binary.NativeEndian.Uint32(raw))
	words := strings.FieldsFunc(string(raw[countSize:]), func(r rune) bool { return r == 0 })
	if len(words) == 0 {
		return "", nil
	}
	return words[0], words[1:min(len(words), 1+count)]
}

func parentOf(pid int) (int, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0, err
	}
	return int(info.Eproc.Ppid), nil
}

func processStartTime(pid int) (time.Time, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return time.Time{}, err
	}
	return time.Unix(info.Proc.P_starttime.Unix()), nil
}

// groupHasLiveMember is asked only about a group that has members. It need not look for zombies among them,
// because launchd reaps those.
func groupHasLiveMember(int) bool { return true }

// lsofTimeout bounds the wait for lsof, which can hang on a network mount that does not answer.
const lsofTimeout = 5 * time.Second

// listeningPorts returns the TCP ports on which a process may be listening. Without cgo, only lsof can tell.
// If lsof hangs, no port can be ruled out, so every port is returned along with the error.
func listeningPorts(pid int) ([]int, error) {
	var printed bytes.Buffer
	cmd := exec.Command("/usr/sbin/lsof", "-nP", "-a", "-p", strconv.Itoa(pid), "-iTCP", "-sTCP:LISTEN", "-Fn")
	cmd.Stdout = &printed
	err := runWithin(lsofTimeout, cmd)
	if errors.Is(err, errProgramTimedOut) {
		return everyPort(), err
	}
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		err = nil // lsof exits with 1 when it finds nothing.
	}
	var ports []int
	for line := range strings.Lines(printed.String()) {
		// Each line starts with a letter for its field. An address reads like n*:8080 or n[::1]:8080.
		address, isAddress := strings.CutPrefix(strings.TrimSpace(line), "n")
		if !isAddress {
			continue
		}
		if port, err := strconv.Atoi(address[strings.LastIndexByte(address, ':')+1:]); err == nil {
			ports = append(ports, port)
		}
	}
	return ports, err
}

func everyPort() []int {
	ports := make([]int, math.MaxUint16)
	for i := range ports {
		ports[i] = i + 1
	}
	return ports
}

func socketPeer(fd int) (pid, uid int, err error) {
	credentials, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, noUID, err
	}
	pid, err = unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return pid, int(credentials.Uid), err
}

// discardTypeAhead keeps what was typed before a question from answering it.
func discardTypeAhead(tty *os.File) {
	// It fails only where there is no terminal.
	_ = unix.IoctlSetPointerInt(int(tty.Fd()), unix.TIOCFLUSH, unix.TCIFLUSH)
}

// bootID changes at each start of the system. It is "" if it cannot be read.
func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

// tryUserNamespace always fails, as only Linux has user namespaces.
func tryUserNamespace() error { return errors.ErrUnsupported }

// watchRenames returns a function that waits until one of the folders is renamed. Unlike fsnotify, it does not open
// the files in them. A folder that cannot be watched is left out.
func watchRenames(folders []string) (wait func() error, err error) {
	queue, err := unix.Kqueue() // No child inherits one.
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		fd, err := unix.Open(folder, unix.O_EVTONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		change := unix.Kevent_t{Fflags: unix.NOTE_RENAME}
		unix.SetKevent(&change, fd, unix.EVFILT_VNODE, unix.EV_ADD|unix.EV_CLEAR)
		if _, err := unix.Kevent(queue, []unix.Kevent_t{change}, nil, nil); err != nil {
			unix.Close(fd)
		}
	}
	return func() error {
		_, err := unix.Kevent(queue, nil, make([]unix.Kevent_t, 1), nil)
		if errors.Is(err, unix.EINTR) {
			return nil
		}
		return err
	}, nil
}
