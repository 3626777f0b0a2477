package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// DSH gets the tools through a plugin, embed/dsh/plugin.mjs. Install copies that into DSH's folder, and adds a row to
// DSH's patch file that loads it.

// pluginSettings are all that the plugin knows. They include the tools, because it has to register those before a
// child process could tell it of them.
type pluginSettings struct {
	Command      string      `json:"command"`
	Presets      []string    `json:"presets"`
	Instructions string      `json:"instructions"`
	Tools        []*mcp.Tool `json:"tools"`
}

const (
	patchFileName = "cordis.patch.yml"
	allPresets    = "all"

	// pluginVersionDigits is how much of the plugin's digest goes into its URL.
	pluginVersionDigits = 12
)

func (h agentHost) pluginDir() string { return filepath.Join(h.home, "cuad") }
func (h agentHost) patch() string     { return filepath.Join(h.home, patchFileName) }

// A plannedPlugin is what install wants DSH to have.
type plannedPlugin struct {
	files   []plannedFile
	presets []string // nil stands for all
	version string   // changes whenever one of the files does
	row     string   // for the patch file
}

// planPlugin plans the plugin for Agents of the given presets. If presets is nil, those of the last install stay.
func (h agentHost) planPlugin(presets []string) plannedPlugin {
	codePath := filepath.Join(h.pluginDir(), "plugin.mjs")
	settingsPath := filepath.Join(h.pluginDir(), "plugin.json")
	if presets == nil {
		presets = installedPresets(settingsPath)
	}
	if slices.Contains(presets, allPresets) {
		presets = nil
	}
	code := []byte(embeddedText("dsh/plugin.mjs"))
	settings := jsonLine(pluginSettings{h.binary(), presets, mcpInstructions, modelTools()})
	fingerprint := digest(slices.Concat(code, settings))[:pluginVersionDigits]
	return plannedPlugin{
		files:   []plannedFile{{settingsPath, settings, 0o644}, {codePath, code, 0o644}},
		presets: presets,
		version: fingerprint,
		row:     pluginRow(fileURL(codePath), fingerprint),
	}
}

// installedPresets returns the presets of the last install, or nil if its settings are missing or damaged.
func installedPresets(settingsPath string) []string {
	var settings pluginSettings
	data, err := os.ReadFile(settingsPath)
	if err != nil || json.Unmarshal(data, &settings) != nil {
		return nil
	}
	return settings.Presets
}

// pluginRow returns the row that makes DSH load the plugin. The URL has a version, because DSH loads new code only
// from a new URL. The row disables itself if the file is missing, because DSH would otherwise not boot.
func pluginRow(url, pluginVersion string) string {
	const template = `- insert:
    - id: cuad
      name: %q
      disabled: !!js %q
`
	isMissing := fmt.Sprintf("!process.getBuiltinModule('node:fs').existsSync(new URL(%s))", jsonString(url, maxScript))
	return fmt.Sprintf(template, url+"?v="+pluginVersion, isMissing)
}

func (in *installer) installPlugin(dsh agentHost, presets []string) {
	plugin := dsh.planPlugin(presets)
	in.syncFolder(dsh.pluginDir(), plugin.files)
	err := in.editPatch(dsh.patch(), plugin.row)
	switch {
	case err != nil:
		const byHand = "%s was left alone (%v); to give DSH the js tool, add this row to its list:\n%s"
		in.advise(fmt.Sprintf(byHand, dsh.patch(), err, strings.TrimSpace(plugin.row)))
	case plugin.presets == nil:
		in.advise("DSH: Agents of all presets get the js tool; to limit that: cuad install --presets a,b")
	default:
		const limited = "DSH: Agents of these presets get the js tool: %s; to lift that: cuad install --presets all"
		in.advise(fmt.Sprintf(limited, strings.Join(plugin.presets, ", ")))
	}
	in.advise(errorsAsNotes(findRivalPlugins(dsh))...)
}

func (in *installer) removePluginRow(path string) {
	if err := in.editPatch(path, ""); err != nil {
		in.advise(fmt.Sprintf("%s was left alone (%v); remove the row with the id cuad from it", path, err))
	}
}

// editPatch sets cuad's row in a patch file, or removes it if cuadRow is empty. An error says why the file had to be
// left alone, and does not fail the install.
func (in *installer) editPatch(path, cuadRow string) error {
	original, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	edited, err := patchWith(string(original), cuadRow)
	if err != nil {
		return err
	}
	switch {
	case edited == string(original):
	case edited == "" && !isLink(path): // a link is the user's, and so is the file behind it
		in.remove(path)
	default:
		if len(original) == 0 && (!isLink(path) || !exists(path)) {
			in.recordDisplaced(path, "")
		}
		file := plannedFile{path, []byte(edited), 0o644}
		if info, err := os.Stat(path); err == nil {
			file.mode = info.Mode().Perm()
		}
		in.change("edit "+path, func() error { return in.write(file) })
	}

	patches := slices.DeleteFunc(in.ledger.Patches, func(other string) bool { return other == path })
	if cuadRow != "" {
		patches = append(patches, path)
		slices.Sort(patches)
	}
	in.ledger.Patches = patches
	return nil
}

// pluginIsCurrent reports whether DSH has this version's plugin, and a row that loads it.
func (h agentHost) pluginIsCurrent() bool {
	plugin := h.planPlugin(nil)
	for _, file := range plugin.files {
		if !file.isCurrent() {
			return false
		}
	}
	patch, err := os.ReadFile(h.patch())
	return err == nil && strings.Contains(string(patch), plugin.version)
}

// findRivalPlugins looks for the two plugins that cuad replaces. Each error carries the way to remove one.
func findRivalPlugins(dsh agentHost) []error {
	rivals := []struct{ name, conflict string }{
		{"dsh-codex-cua", "rewrites this skill's folder at every start of DSH"},
		{"dsh-plugin-lcu", "registers the same tool names"},
	}
	profilesDir := filepath.Join(dsh.home, "profiles")
	profiles, _ := os.ReadDir(profilesDir) // DSH may have none
	var found []error
	for _, rival := range rivals {
		outsideComment := regexp.MustCompile(`(?m)^[^#\n]*` + rival.name)
		search := func(path, fix string) {
			if data, err := os.ReadFile(path); err == nil && outsideComment.Match(data) {
				found = append(found, withFix(fmt.Errorf("%s %s", rival.name, rival.conflict), fix))
			}
		}
		search(dsh.patch(), "remove its row from "+dsh.patch())
		for _, profile := range profiles {
			dir := filepath.Join(profilesDir, profile.Name())
			patch := filepath.Join(dir, patchFileName)
			search(patch, "remove its row from "+patch)
			removal := shellQuote("dsh", "plugin", "--profile", profile.Name(), "remove", rival.name)
			search(filepath.Join(dir, "package.json"), "remove it with: "+removal)
		}
	}
	return found
}
