package main

// canWorkIn reports whether a folder could be a process's working folder. On macOS all processes see the same folders.
func canWorkIn(_ int, folder string) bool { return isFolder(folder) }
