package main

import "os"

// canWorkIn reports whether a folder is a process's working folder, or could be made so. An MCP host names the folder
// of a conversation, which is not that of its server. A folder that a sandbox hides or replaces does not count.
func canWorkIn(pid int, folder string) bool {
	ours, err := os.Stat(folder)
	if err != nil {
		return false
	}
	if current, err := os.Stat(procFile(pid, "cwd")); err == nil && os.SameFile(ours, current) {
		return true
	}
	// A Root follows no absolute link, which would lead from the process's view of the files into ours.
	view, err := os.OpenRoot(procFile(pid, "root"))
	if err != nil {
		return false
	}
	defer view.Close()
	theirs, err := view.Stat("." + folder)
	return err == nil && os.SameFile(ours, theirs)
}
