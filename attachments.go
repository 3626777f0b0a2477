package main

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// attachments are the files that results point to. Each kind is bounded.
type attachments struct{ shots, outputs shelf }

// A shelf is a folder that keeps its newest files.
type shelf struct {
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
		shots:   shelf{dir: state.shots(), keep: keep, files: filesByAge(state.shots())},
		outputs: shelf{dir: state.outputs(), keep: keptOutputs, files: filesByAge(state.outputs())},
	}, nil
}

func (s *shelf) put(name string, data []byte) (string, error) {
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
func (s *shelf) trim(n int) int {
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

// present fills r from what a runtime printed. The reply stays within limit:
// the manual gives way first, then the output, and the error last.
func (a *attachments) present(r *result, p printout, limit int) {
	r.Notes = p.notes
	for i, data := range p.media {
		// Runtimes label JPEG as PNG, so the bytes decide.
		kind, format, _ := strings.Cut(http.DetectContentType(data), "/")
		extension := cmp.Or(map[string]string{"jpeg": "jpg", "png": "png", "webp": "webp", "gif": "gif", "wave": "wav", "mpeg": "mp3"}[format], "bin")
		switch path, err := a.shots.put(fmt.Sprintf("%s-%d.%s", r.ID, i+1, extension), data); {
		case err != nil:
			r.Notes = append(r.Notes, fmt.Sprintf("an image could not be saved: %v", err))
		case kind == "audio":
			r.Audio = append(r.Audio, path)
		default:
			r.Images = append(r.Images, path)
		}
	}
	a.shots.trim(max(a.shots.keep, len(p.media)))

	r.Out, r.Manual = joinLines(p.out, p.failure), p.manual
	if limit == 0 {
		return
	}
	if len(r.Out) > limit {
		failure := truncate(p.failure, max(limit/2, limit-len(p.out)))
		out := truncate(p.out, limit-len(failure))
		var notice string
		notice, r.Saved = a.cut(r.ID+".txt", r.Out, len(out)+len(failure))
		r.Out = joinLines(out, notice, failure)
	}
	if room := limit - len(r.Out); r.Manual != "" && len(r.Manual) > room {
		kept := truncate(r.Manual, room)
		notice, _ := a.cut(r.ID+"-manual.md", r.Manual, len(kept))
		r.Manual = joinLines(kept, notice)
	}
}

// cut saves all of text, and returns the line that stands for what is left out.
func (a *attachments) cut(name, text string, kept int) (notice, path string) {
	path, err := a.outputs.put(name, []byte(text))
	a.outputs.trim(a.outputs.keep)
	where := "all of it is in " + path
	if err != nil {
		where = fmt.Sprintf("it could not be saved: %v", err)
	}
	return fmt.Sprintf("[cut %d of %d bytes; %s]", len(text)-kept, len(text), where), path
}
