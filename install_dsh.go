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
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A bad cordis.patch.yml stops DSH from booting. So cuad's row is added and
// removed as text between two marks, all other bytes stay, and an edit counts only
// if the file then parses as the same list with one row more.

// pluginSettings are all that embed/dsh/plugin.mjs knows. It has to register the
// tools before a child could tell it of them.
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
	version := digest(slices.Concat(code, settings))[:pluginVersionDigits]
	return plannedPlugin{
		files:   []plannedFile{{settingsPath, settings, 0o644}, {codePath, code, 0o644}},
		presets: presets,
		version: version,
		row:     pluginRow(fileURL(codePath), version),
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
func pluginRow(url, version string) string {
	const row = `- insert:
    - id: cuad
      name: %q
      disabled: !!js %q
`
	isMissing := fmt.Sprintf("!process.getBuiltinModule('node:fs').existsSync(new URL(%s))", jsonString(url, maxScript))
	return fmt.Sprintf(row, url+"?v="+version, isMissing)
}

// plugin returns the parts of planPlugin's result one by one.
func (h agentHost) plugin(presets []string) (files []plannedFile, row string, kept []string) {
	plugin := h.planPlugin(presets)
	return plugin.files, plugin.row, plugin.presets
}

// installPlugin returns what to tell the user.
func (l *ledger) installPlugin(h agentHost, presets []string) []string {
	plugin := h.planPlugin(presets)
	l.sync(h.pluginDir(), plugin.files)
	if advice := l.editPatch(h.patch(), plugin.row); advice != nil {
		return advice
	}
	if plugin.presets == nil {
		return []string{"DSH: Agents of all presets get the js tool; to limit that: cuad install --presets a,b"}
	}
	const limited = "DSH: Agents of these presets get the js tool: %s; to lift that: cuad install --presets all"
	return []string{fmt.Sprintf(limited, strings.Join(plugin.presets, ", "))}
}

// editPatch sets cuad's row, or removes it if row is empty. It returns what to
// tell the user if the file had to be left alone.
func (l *ledger) editPatch(path, row string) []string {
	data, err := os.ReadFile(path)
	before, after := string(data), ""
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		after, err = patchWith(before, row)
	}
	switch {
	case err != nil && row == "":
		return []string{fmt.Sprintf("%s was left alone (%v); remove the row with the id cuad from it", path, err)}
	case err != nil:
		return []string{fmt.Sprintf("%s was left alone (%v); to give DSH the js tool, add this row to its list:\n%s", path, err, strings.TrimSpace(row))}
	case after == before:
	case after == "":
		l.do("remove", path, func() error { return os.Remove(path) })
	default:
		mode := os.FileMode(0o644)
		if info, err := os.Stat(path); err == nil {
			mode = info.Mode().Perm()
		}
		l.do("edit", path, func() error { return l.write(plannedFile{path, []byte(after), mode}) })
	}
	if l.Patches = slices.DeleteFunc(l.Patches, func(other string) bool { return other == path }); row != "" {
		l.Patches = slices.Sorted(slices.Values(append(l.Patches, path)))
	}
	return nil
}

const (
	rowBegins   = "# cuad begins: written by `cuad install`, removed by `cuad uninstall`"
	rowEnds     = "# cuad ends"
	emptyListIs = "# cuad restores: " // a row cannot follow a literal []
	bom         = "\uFEFF"
)

// patchWith returns text with row as cuad's, or with none if row is empty.
func patchWith(text, row string) (string, error) {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	head, tail := cutRow(text)
	rest := head + tail
	rows, indent, err := readPatch(rest)
	switch {
	case err != nil:
		return "", err
	case row == "" && (rows > 0 || rest == "" || rest == text):
		return rest, nil
	case row == "" && strings.Contains(rest, emptyListIs):
		return strings.Replace(rest, emptyListIs, "", 1), nil
	case row == "":
		return rest + newline + "[]" + newline, nil // nor does DSH boot on comments alone
	case regexp.MustCompile(`(?m)^[^#\n]*\bid["']?\s*:\s*["']?cuad["']?\s*(?:[,}#]|$)`).MatchString(rest):
		return "", errors.New("it has a row of its own with the id cuad")
	case rows == 0:
		head = regexp.MustCompile(`(?m)^(`+bom+`)?([ \t]*\[[ \t]*\])`).ReplaceAllString(head, "${1}"+emptyListIs+"${2}")
	}
	lines := strings.Split(rowBegins+"\n"+row+rowEnds, "\n")
	block := indent + strings.Join(lines, newline+indent)
	if head == "" || strings.HasSuffix(head, "\n") {
		block += newline
	} else {
		block = newline + block // the file ends with no newline, as it did
	}
	if now, _, err := readPatch(head + block + tail); err != nil || now != rows+1 {
		return "", errors.New("a row cannot be added to the end of its list")
	}
	return head + block + tail, nil
}

// cutRow returns what stands before and after cuad's row.
func cutRow(text string) (head, tail string) {
	at := regexp.MustCompile(`(?s)[ \t]*` + regexp.QuoteMeta(rowBegins) + `.*?` + rowEnds + `(\r?\n)?`).FindStringSubmatchIndex(text)
	switch {
	case at == nil:
		return text, ""
	case at[2] < 0:
		return strings.TrimSuffix(strings.TrimSuffix(text[:at[0]], "\n"), "\r"), text[at[1]:]
	}
	return text[:at[0]], text[at[1]:]
}

// readPatch returns how many rows a patch file has, and how they are indented.
func readPatch(text string) (rows int, indent string, err error) {
	if !utf8.ValidString(text) {
		return 0, "", errors.New("it is not UTF-8")
	}
	file, err := parser.ParseBytes([]byte(strings.TrimPrefix(text, bom)), 0)
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return 0, "", fmt.Errorf("it is not valid YAML: %s", reason)
	}
	if len(file.Docs) == 0 || len(file.Docs) == 1 && file.Docs[0].Body == nil {
		return 0, "", nil
	}
	list, ok := file.Docs[0].Body.(*ast.SequenceNode)
	if !ok || len(file.Docs) > 1 {
		return 0, "", errors.New("it is not one list")
	}
	if !list.IsFlowStyle {
		indent = strings.Repeat(" ", list.Start.Position.Column-1)
	}
	return len(list.Values), indent, nil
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
			command := shellQuote("dsh", "plugin", "--profile", profile.Name(), "remove", rival.name)
			search(filepath.Join(dir, "package.json"), "remove it with: "+command)
		}
	}
	return found
}

// rivalPlugins returns what findRivalPlugins finds, as notes for the user.
func rivalPlugins(dsh agentHost) []string { return errorsAsNotes(findRivalPlugins(dsh)) }
