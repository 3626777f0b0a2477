package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/mitchellh/go-ps"
	"golang.org/x/sys/unix"
)

func socketPeer(fd int) (pid, uid int, err error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, -1, err
	}
	return int(cred.Pid), int(cred.Uid), nil
}

// discardTypeAhead keeps what was typed before a question from answering it.
func discardTypeAhead(tty *os.File) {
	_ = unix.IoctlSetInt(int(tty.Fd()), unix.TCFLSH, unix.TCIFLUSH) // it fails only where there is no terminal
}

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

func procFile(pid int, name string) string { return fmt.Sprintf("/proc/%d/%s", pid, name) }

// processTable returns a look-up. Here each one reads only its own process.
func processTable() func(pid int) (process, error) {
	return func(pid int) (process, error) {
		p := process{pid: pid}
		if found, err := ps.FindProcess(pid); err == nil && found != nil {
			p.name, p.parent = found.Executable(), found.PPid()
		} else if p.parent, err = parentOf(pid); err != nil { // go-ps fails on a ) in the name
			return p, err
		}
		p.path, _ = os.Readlink(procFile(pid, "exe"))
		p.path = strings.TrimSuffix(p.path, " (deleted)")
		args, _ := os.ReadFile(procFile(pid, "cmdline"))
		p.args = strings.Split(strings.TrimRight(string(args), "\x00"), "\x00")
		return p, nil
	}
}

// statFields returns the fields of /proc/PID/stat from the state on.
func statFields(pid int) []string {
	stat, _ := os.ReadFile(procFile(pid, "stat"))
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

func parentOf(pid int) (int, error) {
	fields := statFields(pid)
	if len(fields) < 2 {
		return 0, fmt.Errorf("process %d is gone", pid)
	}
	return strconv.Atoi(fields[1])
}

func startTime(pid int) (time.Time, error) {
	info, err := os.Stat(procFile(pid, ""))
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// groupRuns leaves out zombies, which stay for ever in a container with no init,
// and this process, which cannot wait for its own end.
func groupRuns(leader int) bool {
	entries, _ := os.ReadDir("/proc")
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			return false
		}
		fields := statFields(pid)
		return len(fields) > 2 && fields[2] == strconv.Itoa(leader) && fields[0] != "Z"
	})
}

// listeningPorts returns the TCP ports on which a process listens.
func listeningPorts(pid int) ([]int, error) {
	descriptors, err := os.ReadDir(procFile(pid, "fd"))
	sockets := map[string]bool{}
	for _, fd := range descriptors {
		target, _ := os.Readlink(filepath.Join(procFile(pid, "fd"), fd.Name()))
		sockets[target] = true
	}
	var ports []int
	for _, table := range []string{"net/tcp", "net/tcp6"} {
		text, _ := os.ReadFile(procFile(pid, table))
		for line := range strings.Lines(string(text)) {
			const local, state, inode, listening = 1, 3, 9, "0A"
			if row := strings.Fields(line); len(row) > inode && row[state] == listening && sockets["socket:["+row[inode]+"]"] {
				_, hex, _ := strings.Cut(row[local], ":")
				port, _ := strconv.ParseUint(hex, 16, 16)
				ports = append(ports, int(port))
			}
		}
	}
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return ports, err
}

// userNamespacesWork tries what the vendor's sandbox needs. AppArmor may let an
// ordinary program make a namespace and then do nothing in it, so mounts are tried too.
func userNamespacesWork() bool {
	cmd := exec.Command("true")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
	}
	if bwrap, err := exec.LookPath("bwrap"); err == nil {
		cmd = exec.Command(bwrap, "--unshare-user", "--ro-bind", "/", "/", "true")
	}
	return cmd.Run() == nil
}
