package main

import "path/filepath"

// This file says where agent hosts keep their files.

func dshHome() string    { return folderSetting("DSH_HOME", "~/.dsh") }
func claudeHome() string { return folderSetting("CLAUDE_CONFIG_DIR", "~/.claude") }

// agentsHome is shared by most hosts.
func agentsHome() string { return absolutePath("~/.agents") }

// skillFolders returns the folders from which agent hosts read the user's skills.
func skillFolders() []string {
	homes := []string{
		dshHome(), claudeHome(), agentsHome(), codexHome(),
		"~/.gemini", "~/.cursor", "~/.pi/agent", "~/.config/opencode",
	}
	folders := make([]string, len(homes))
	for i, home := range homes {
		folders[i] = filepath.Join(expandHome(home), "skills")
	}
	return folders
}
