package main

import (
	"os"
	"strings"
	"time"
)

// Many editors save in steps: they empty the file or move it away, and then write. What is read between the steps is
// not what the person means, so it is read again.

const (
	// saveLimit is how long after its last change an empty or broken file may still be in the middle of a save.
	saveLimit = time.Second
	// replaceLimit is the same for a missing file. It is shorter, since most new users have none.
	replaceLimit = 100 * time.Millisecond
	// rereadInterval is the pause before such a file is read again.
	rereadInterval = 10 * time.Millisecond
)

func loadGrants() (grants, error) {
	began := time.Now()
	for {
		g, err := readGrants()
		isWhole := err == nil && strings.TrimSpace(g.file.text) != ""
		if isWhole || time.Since(began) > saveLimit || !grantsMayBeInMidSave() {
			return g, err
		}
		time.Sleep(rereadInterval)
	}
}

func readGrants() (grants, error) {
	g := grants{Policy: policyManual}
	file, err := readTOML(grantsFile(), &g)
	g.file = file
	if err != nil {
		return g, err
	}
	if err := g.Policy.check(); err != nil {
		return g, file.errorAt("policy", err)
	}
	return g, nil
}

func grantsMayBeInMidSave() bool {
	if file, err := os.Stat(grantsFile()); err == nil {
		return time.Since(file.ModTime()).Abs() < saveLimit
	}
	folder, err := os.Stat(configDir())
	return err == nil && time.Since(folder.ModTime()).Abs() < replaceLimit
}
