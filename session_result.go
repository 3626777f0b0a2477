package main

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

// present fills r from what a runtime printed. The reply stays within limit:
// the manual gives way first, then the output, and the error last.
func (a *attachments) present(r *jobResult, p printout, limit int) {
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
