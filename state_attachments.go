package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
)

const (
	defaultKeptShots = 200
	keptOutputs      = 50
)

// attachments are the files that results point to. Only the newest of each sort are kept.
type attachments struct {
	shots   boundedFolder
	outputs boundedFolder
}

func openAttachments(state stateDir) (*attachments, error) {
	keptShots := defaultKeptShots
	if setting := os.Getenv("CUAD_KEEP_SHOTS"); setting != "" {
		var err error
		keptShots, err = strconv.Atoi(setting)
		if err != nil || keptShots < 1 {
			return nil, fmt.Errorf("CUAD_KEEP_SHOTS is %q, but must be a number from 1 up", setting)
		}
	}
	return &attachments{
		shots:   boundedFolder{dir: state.shots(), keep: keptShots, files: filesByAge(state.shots())},
		outputs: boundedFolder{dir: state.outputs(), keep: keptOutputs, files: filesByAge(state.outputs())},
	}, nil
}

// A boundedFolder is a folder that knows the order of its files, so that it can drop the oldest without a listing.
type boundedFolder struct {
	dir  string
	keep int

	mu    sync.Mutex
	files []string // The oldest is first.
}

// put writes a file, and returns its path.
func (f *boundedFolder) put(name string, data []byte) (string, error) {
	path := filepath.Join(f.dir, name)
	if err := writePrivate(path, data); err != nil {
		os.Remove(path)
		return "", err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.files = append(f.files, path)
	return path, nil
}

// trim removes all but the newest keep files, and returns how many it removed.
func (f *boundedFolder) trim(keep int) int {
	f.mu.Lock()
	excess := max(0, len(f.files)-keep)
	oldest := slices.Clone(f.files[:excess])
	f.files = f.files[excess:]
	f.mu.Unlock()
	for _, path := range oldest {
		os.Remove(path)
	}
	return excess
}
