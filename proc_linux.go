package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/mitchellh/go-ps"
	"golang.org/x/sys/unix"
)

// On Linux, facts about processes come from /proc. A process may exit at any moment, and another user's hides
// some of its files, so a file that cannot be read counts as empty.

func procFile(pid int, name string) string { return fmt.Sprintf("/proc/%d/%s", pid, name) }

// processTable returns a look-up. Here it needs no snapshot, since each process can be read by itself.
func processTable() func(pid int) (process, error) { return readProcess }

func readProcess(pid int) (process, error) {
	p := process{pid: pid}
	found, err := ps.FindProcess(pid)
	if err == nil && found != nil {
		p.name = found.Executable()
		p.parent = found.PPid()
	} else {
		// go-ps fails on a name that has a closing parenthesis.
		if p.parent, err = parentOf(pid); err != nil {
			return p, err
		}
	}
	executable, _ := os.Readlink(procFile(pid, "exe"))
	p.path = strings.TrimSuffix(executable, " (deleted)")
	args, _ := os.ReadFile(procFile(pid, "cmdline"))
	p.args = strings.Split(strings.TrimRight(string(args), "\x00"), "\x00")
	return p, nil
}

// A procStat holds the first fields of /proc/PID/stat that follow the name.
type procStat struct {
	state  string
	parent int
	group  int
}

func readProcStat(pid int) (procStat, error) {
	var stat procStat
	data, err := os.ReadFile(procFile(pid, "stat"))
	if err == nil {
		// The name is in parentheses, and may itself hold any character.
		afterName := data[bytes.LastIndexByte(data, ')')+1:]
		_, err = fmt.Sscan(string(afterName), &stat.state, &stat.parent, &stat.group)
	}
	if err != nil {
		return stat, fmt.Errorf("process %d is gone: %w", pid, err)
	}
	return stat, nil
}

func parentOf(pid int) (int, error) {
	stat, err := readProcStat(pid)
	return stat.parent, err
}

func processStartTime(pid int) (time.Time, error) {
	info, err := os.Stat(procFile(pid, ""))
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// groupHasLiveMember leaves out zombies, which stay for ever in a container with no init.
// It also leaves out this process, which cannot wait for its own end.
func groupHasLiveMember(leader int) bool {
	const zombie = "Z"
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		if stat, err := readProcStat(pid); err == nil && stat.group == leader && stat.state != zombie {
			return true
		}
	}
	return false
}

// listeningPorts returns the TCP ports on which a process listens. One that has exited has none.
func listeningPorts(pid int) ([]int, error) {
	descriptors, err := os.ReadDir(procFile(pid, "fd"))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	openFiles := map[string]bool{}
	for _, descriptor := range descriptors {
		file, _ := os.Readlink(filepath.Join(procFile(pid, "fd"), descriptor.Name()))
		openFiles[file] = true
	}
	var ports []int
	// These tables have the sockets of every process in the same network namespace.
	for _, table := range []string{"net/tcp", "net/tcp6"} {
		content, _ := os.ReadFile(procFile(pid, table))
		for line := range strings.Lines(string(content)) {
			if port, inode, ok := parseListeningSocket(line); ok && openFiles["socket:["+inode+"]"] {
				ports = append(ports, port)
			}
		}
	}
	return ports, err
}

// parseListeningSocket reads a line of /proc/net/tcp, and reports false unless it is of a socket that listens.
func parseListeningSocket(line string) (port int, inode string, ok bool) {
	const (
		addressColumn = 1
		stateColumn   = 3
		inodeColumn   = 9
		listening     = "0A"
	)
	columns := strings.Fields(line)
	if len(columns) <= inodeColumn || columns[stateColumn] != listening {
		return 0, "", false
	}
	_, hexPort, _ := strings.Cut(columns[addressColumn], ":")
	number, err := strconv.ParseUint(hexPort, 16, 16)
	return int(number), columns[inodeColumn], err == nil
}

func socketPeer(fd int) (pid, uid int, err error) {
	credentials, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, noUID, err
	}
	return int(credentials.Pid), int(credentials.Uid), nil
}

// discardTypeAhead keeps what was typed before a question from answering it.
func discardTypeAhead(tty *os.File) {
	// It fails only where there is no terminal.
	_ = unix.IoctlSetInt(int(tty.Fd()), unix.TCFLSH, unix.TCIFLUSH)
}

// bootID changes at each start of the system. It is "" if it cannot be read.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

// userNamespaceTimeout leaves room for a busy machine, as the trial itself takes milliseconds.
const userNamespaceTimeout = 5 * time.Second

// tryUserNamespace tries what the vendor's sandbox needs. AppArmor may let an ordinary program make a namespace
// and then do nothing in it, so mounts are tried too.
func tryUserNamespace() error {
	if bwrap, err := exec.LookPath("bwrap"); err == nil {
		return runWithin(userNamespaceTimeout, exec.Command(bwrap, "--unshare-user", "--ro-bind", "/", "/", "true"))
	}
	cmd := exec.Command("true")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:   syscall.CLONE_NEWUSER,
		Unshareflags: syscall.CLONE_NEWNS,
		UidMappings:  []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
	}
	return runWithin(userNamespaceTimeout, cmd)
}

// watchRenames returns a function that waits until one of the folders is renamed. Unlike fsnotify, it is not woken by
// the files in them. A folder that cannot be watched is left out.
func watchRenames(folders []string) (wait func() error, err error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		_, _ = unix.InotifyAddWatch(fd, folder, unix.IN_MOVE_SELF)
	}
	events := os.NewFile(uintptr(fd), "inotify")
	return func() error {
		_, err := events.Read(make([]byte, unix.SizeofInotifyEvent+unix.NAME_MAX+1))
		return err
	}, nil
}
