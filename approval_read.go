package main

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/adrg/xdg"
)

// A script reads some files without a grant: those of its caller's folder, of the agent hosts' skills, and of cuad's
// own output. Any other file is decided like every other request.

// checkCallersFolder starts to check the folder that a request names, while its caller is still there.
// A request carries no authority, so the folder counts only if the caller could work in it.
// The function that is returned waits for the check, and gives the folder's real path or "".
func checkCallersFolder(pid int, named string) func() string {
	checked := sync.OnceValue(func() string {
		if folder := realPath(named); filepath.IsAbs(folder) && canWorkIn(pid, folder) {
			return folder
		}
		return ""
	})
	go checked()
	return checked
}

// readsFreely reports whether a job may read a file, or all below a folder, without a grant.
func (d *daemon) readsFreely(j *job, path string) bool {
	isFree, _ := computeUntil(j.ctx, func() (bool, error) {
		holdsPath := func(folder string) bool {
			holdsHome := isBelow(xdg.Home, folder)
			return folder != "" && !holdsHome && isBelow(path, folder)
		}
		if isBelow(path, string(d.state)) {
			// The rest of the state folder, with the kept profiles, is nobody's working folder.
			ownOutput := []string{d.state.shots(), d.state.outputs(), d.state.downloads()}
			return slices.ContainsFunc(ownOutput, holdsPath), nil
		}
		return holdsPath(j.callersFolder()) || slices.ContainsFunc(skillFolders(), holdsPath), nil
	})
	return isFree
}
