package main

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// A held flock is the only proof of life: no pid is read from a file, and a
// lock shows even through a read-only mount and a private pid namespace.

var errLocked = errors.New("the lock is held")

// takeLock locks the file at path, or fails with errLocked. Closing frees it.
func takeLock(path string) (*os.File, error) {
	return flock(path, os.O_RDWR|os.O_CREATE, unix.LOCK_EX|unix.LOCK_NB)
}

func flock(path string, flag, how int) (*os.File, error) {
	f, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(f.Fd()), how); err != nil {
		f.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, errLocked
		}
		return nil, &os.PathError{Op: "flock", Path: path, Err: err}
	}
	return f, nil
}

func (s stateDir) daemonAlive() bool {
	f, err := flock(s.lock(), os.O_RDONLY, unix.LOCK_SH|unix.LOCK_NB)
	if err == nil {
		f.Close()
	}
	return errors.Is(err, errLocked)
}

// lockDaemon makes the state directory and takes the daemon's lock.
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

// isStillAt reports whether path is still the name of f.
func isStillAt(f *os.File, path string) bool {
	held, err := f.Stat()
	named, nameErr := os.Stat(path)
	return err == nil && nameErr == nil && os.SameFile(held, named)
}
