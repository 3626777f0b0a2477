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

func (h agentHost) pluginDir() string { return filepath.Join(h.home, "cuad") }
func (h agentHost) patch() string     { return filepath.Join(h.home, "cordis.patch.yml") }

// plugin returns the plugin's files and its row. With no presets given, those of
// the last install stay.
func (h agentHost) plugin(presets []string) (files []plannedFile, row string, _ pluginSettings) {
	var settings pluginSettings
	code := plannedFile{filepath.Join(h.pluginDir(), "plugin.mjs"), []byte(embeddedText("dsh/plugin.mjs")), 0o644}
	data := plannedFile{filepath.Join(h.pluginDir(), "plugin.json"), nil, 0o644}
	if earlier, err := os.ReadFile(data.path); presets == nil && err == nil && json.Unmarshal(earlier, &settings) == nil {
		presets = settings.Presets
	}
	if slices.Contains(presets, "all") {
		presets = nil
	}
	settings = pluginSettings{h.binary(), presets, mcpInstructions, modelTools()}
	data.data = jsonLine(settings)
	// DSH loads new code only from a new URL, and would not boot if the file were missing.
	missing := fmt.Sprintf("!process.getBuiltinModule('node:fs').existsSync(new URL(%s))", jsonString(fileURL(code.path), maxScript))
	row = fmt.Sprintf("- insert:\n    - id: cuad\n      name: %q\n      disabled: !!js %q\n",
		fileURL(code.path)+"?v="+digest(slices.Concat(code.data, data.data))[:12], missing)
	return []plannedFile{data, code}, row, settings
}

func (l *ledger) installPlugin(h agentHost, presets []string) []string {
	files, row, settings := h.plugin(presets)
	l.sync(h.pluginDir(), files)
	if trouble := l.editPatch(h.patch(), row); trouble != nil {
		return trouble
	}
	if settings.Presets == nil {
		return []string{"DSH: Agents of all presets get the js tool; to limit that: cuad install --presets a,b"}
	}
	return []string{"DSH: Agents of these presets get the js tool: " + strings.Join(settings.Presets, ", ") + "; to lift that: cuad install --presets all"}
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

// rivalPlugins says how to remove each of the two plugins that cuad replaces.
func rivalPlugins(dsh agentHost) (found []string) {
	profiles := filepath.Join(dsh.home, "profiles")
	entries, _ := os.ReadDir(profiles)
	for _, rival := range [][2]string{
		{"dsh-codex-cua", "rewrites this skill's folder at every start of DSH"},
		{"dsh-plugin-lcu", "registers the same tool names"},
	} {
		names := regexp.MustCompile(`(?m)^[^#\n]*` + rival[0])
		look := func(path, remedy string) {
			if data, _ := os.ReadFile(path); names.Match(data) {
				found = append(found, fmt.Sprintf("%s %s; %s", rival[0], rival[1], remedy))
			}
		}
		look(dsh.patch(), "remove its row from "+dsh.patch())
		for _, entry := range entries {
			patch := filepath.Join(profiles, entry.Name(), "cordis.patch.yml")
			look(patch, "remove its row from "+patch)
			look(filepath.Join(profiles, entry.Name(), "package.json"), "remove it with: dsh plugin --profile "+shellQuote(entry.Name())+" remove "+rival[0])
		}
	}
	return found
}
