package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
)

// attachments are the files that results point to. Each kind is bounded.
type attachments struct{ shots, outputs boundedFolder }

// A boundedFolder is a folder that keeps its newest files.
type boundedFolder struct {
	dir  string
	keep int

	mu    sync.Mutex
	files []string // oldest first
}

const keptOutputs = 50

func openAttachments(state stateDir) (*attachments, error) {
	keep, err := strconv.Atoi(cmp.Or(os.Getenv("CUAD_KEEP_SHOTS"), "200"))
	if err != nil || keep < 1 {
		return nil, fmt.Errorf("CUAD_KEEP_SHOTS is %q, but must be a number from 1 up", os.Getenv("CUAD_KEEP_SHOTS"))
	}
	return &attachments{
		shots:   boundedFolder{dir: state.shots(), keep: keep, files: filesByAge(state.shots())},
		outputs: boundedFolder{dir: state.outputs(), keep: keptOutputs, files: filesByAge(state.outputs())},
	}, nil
}

func (s *boundedFolder) put(name string, data []byte) (string, error) {
	path := filepath.Join(s.dir, name)
	if err := writePrivate(path, data); err != nil {
		os.Remove(path)
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = append(s.files, path)
	return path, nil
}

// trim removes all but the newest n files, and says how many went.
func (s *boundedFolder) trim(n int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := max(0, len(s.files)-n)
	for _, path := range s.files[:old] {
		os.Remove(path)
	}
	s.files = s.files[old:]
	return old
}

func (a *attachments) clear() int { return a.shots.trim(0) + a.outputs.trim(0) }

func (s stateDir) cleanWith(files *attachments, dropOutcomes func() error) ([]string, error) {
	jobs := len(readLines[jobOutcome](s.outcomes()))
	return []string{fmt.Sprintf("removed %s and %s", plural(files.clear(), "saved file"), plural(jobs, "finished job"))}, dropOutcomes()
}
