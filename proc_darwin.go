package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/mitchellh/go-ps"
	"golang.org/x/sys/unix"
)

func socketPeer(fd int) (pid, uid int, err error) {
	cred, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, -1, err
	}
	pid, err = unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return pid, int(cred.Uid), err
}

// discardTypeAhead keeps what was typed before a question from answering it.
func discardTypeAhead(tty *os.File) {
	_ = unix.IoctlSetPointerInt(int(tty.Fd()), unix.TIOCFLUSH, unix.TCIFLUSH) // it fails only where there is no terminal
}

func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

// processTable returns a look-up in one snapshot, since go-ps reads the whole
// table for each process that it is asked for.
func processTable() func(pid int) (process, error) {
	all, err := ps.Processes()
	table := map[int]process{}
	for _, p := range all {
		table[p.Pid()] = process{pid: p.Pid(), parent: p.PPid(), name: p.Executable()}
	}
	return func(pid int) (process, error) {
		p, ok := table[pid]
		if !ok {
			return p, errors.Join(fmt.Errorf("process %d is gone", pid), err)
		}
		// The argument count, the executable, padding, the arguments, the environment.
		if raw, err := unix.SysctlRaw("kern.procargs2", pid); err == nil && len(raw) > 4 {
			words := strings.FieldsFunc(string(raw[4:]), func(r rune) bool { return r == 0 })
			if count := int(binary.NativeEndian.Uint32(raw)); len(words) > 0 {
				p.path, p.args = words[0], words[1:min(len(words), 1+count)]
			}
		}
		if filepath.IsAbs(p.path) {
			p.path = realPath(p.path) // it is as exec got it, which may be a link into an app
		}
		return p, nil
	}
}

func parentOf(pid int) (int, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0, err
	}
	return int(info.Eproc.Ppid), nil
}

func startTime(pid int) (time.Time, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return time.Time{}, err
	}
	return time.Unix(info.Proc.P_starttime.Unix()), nil
}

// groupRuns need not look for zombies: launchd reaps them.
func groupRuns(int) bool { return true }

// listeningPorts returns the TCP ports on which a process listens. Without cgo
// only lsof can tell.
func listeningPorts(pid int) ([]int, error) {
	out, err := exec.Command("/usr/sbin/lsof", "-nP", "-a", "-p", strconv.Itoa(pid), "-iTCP", "-sTCP:LISTEN", "-Fn").Output()
	if _, none := errors.AsType[*exec.ExitError](err); none {
		err = nil
	}
	var ports []int
	for line := range bytes.Lines(out) {
		if port, err := strconv.Atoi(string(bytes.TrimSpace(line[bytes.LastIndexByte(line, ':')+1:]))); err == nil && line[0] == 'n' {
			ports = append(ports, port)
		}
	}
	return ports, err
}

func userNamespacesWork() bool { return false }
