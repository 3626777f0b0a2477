package main

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// A held flock is the only proof that a process is alive, and no pid is ever read from a file. A lock can be seen
// even through a read-only mount, and from a private pid namespace.

var errLocked = errors.New("the lock is held")

// lockDaemon creates the state directory, and takes the daemon's lock. It fails with errLocked if that is held.
func (s stateDir) lockDaemon() (*os.File, error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return nil, err
	}
	lock, err := takeLock(s.lock())
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(string(s), 0o700); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// daemonAlive needs no permission to write.
func (s stateDir) daemonAlive() bool {
	lock, err := flock(s.lock(), os.O_RDONLY, unix.LOCK_SH|unix.LOCK_NB)
	if err == nil {
		lock.Close()
	}
	return errors.Is(err, errLocked)
}

// takeLock locks the file at path, or fails with errLocked. Closing the file releases the lock.
func takeLock(path string) (*os.File, error) {
	return flock(path, os.O_RDWR|os.O_CREATE, unix.LOCK_EX|unix.LOCK_NB)
}

// flock opens a file and locks it. With unix.LOCK_NB in lockFlags, it fails with errLocked rather than wait.
func flock(path string, openFlags, lockFlags int) (*os.File, error) {
	file, err := os.OpenFile(path, openFlags, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), lockFlags); err != nil {
		file.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, errLocked
		}
		return nil, &os.PathError{Op: "flock", Path: path, Err: err}
	}
	return file, nil
}

// isStillAt reports whether path still names the open file.
func isStillAt(file *os.File, path string) bool {
	opened, openedErr := file.Stat()
	named, namedErr := os.Stat(path)
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}
