package main

import (
	"fmt"
	"net/http"
	"strings"
)

// A runtime's output becomes a job's result here. Images and audio go to files, and so does text that is too long.

// buildResult gives up on files that hang once the job has been told to stop, so that the session can end.
func (s *session) buildResult(j *job, output scriptOutput) *jobResult {
	ctx, cancel := withDiskGrace(j.ctx)
	defer cancel()
	result := j.newResult()
	maxBytes := j.script.MaxBytes
	err := runUntil(ctx, func() {
		result.Notes = output.notes
		saveResultMedia(result, output.media, &s.daemon.files.shots)
		fitResultText(result, output, maxBytes, &s.daemon.files.outputs)
	})
	if err != nil {
		lost := j.newResult()
		lost.Out = "[the output is lost, because a write in " + string(s.daemon.state) + " hangs]"
		return lost
	}
	return result
}

func saveResultMedia(result *jobResult, media [][]byte, folder *boundedFolder) {
	for i, data := range media {
		// Runtimes label JPEG as PNG, so the bytes decide.
		mediaType, subtype, _ := strings.Cut(http.DetectContentType(data), "/")
		path, err := folder.put(fmt.Sprintf("%s-%d.%s", result.ID, i+1, mediaExtension(subtype)), data)
		switch {
		case err != nil:
			result.Notes = append(result.Notes, fmt.Sprintf("an image could not be saved: %v", err))
		case mediaType == "audio":
			result.Audio = append(result.Audio, path)
		default:
			result.Images = append(result.Images, path)
		}
	}
	folder.trim(max(folder.keep, len(media)))
}

func mediaExtension(subtype string) string {
	switch subtype {
	case "png", "webp", "gif":
		return subtype
	case "jpeg":
		return "jpg"
	case "wave":
		return "wav"
	case "mpeg":
		return "mp3"
	}
	return "bin"
}

// fitResultText keeps the result's text within maxBytes, unless that is 0. The manual is cut first, then what the
// script printed, and its error last.
func fitResultText(result *jobResult, output scriptOutput, maxBytes int, folder *boundedFolder) {
	result.Out = joinLines(output.printed, output.failure)
	result.Manual = output.manual
	if maxBytes == 0 {
		return
	}
	if len(result.Out) > maxBytes {
		failure := truncate(output.failure, max(maxBytes/2, maxBytes-len(output.printed)))
		printed := truncate(output.printed, maxBytes-len(failure))
		notice, path := saveCutText(folder, result.ID+".txt", result.Out, len(printed)+len(failure))
		result.Out = joinLines(printed, notice, failure)
		result.Saved = path
	}
	room := maxBytes - len(result.Out)
	if result.Manual != "" && len(result.Manual) > room {
		kept := truncate(result.Manual, room)
		notice, _ := saveCutText(folder, result.ID+"-manual.md", result.Manual, len(kept))
		result.Manual = joinLines(kept, notice)
	}
}

// saveCutText saves the whole of a text, and returns the line that stands for the part that is left out.
func saveCutText(folder *boundedFolder, name, whole string, keptBytes int) (notice, path string) {
	path, err := folder.put(name, []byte(whole))
	folder.trim(folder.keep)
	where := "all of it is in " + path
	if err != nil {
		where = fmt.Sprintf("it could not be saved: %v", err)
	}
	return fmt.Sprintf("[cut %d of %d bytes; %s]", len(whole)-keptBytes, len(whole), where), path
}
