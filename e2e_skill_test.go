package main

import (
	"image"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// skillChecksFile says what has to come of each example.
const skillChecksFile = "testdata/e2e/skill_examples.txtar"

// A skillExample is a block of code on one of the skill's pages.
type skillExample struct{ page, language, code string }

// A skillCheck holds the scripts that run before and after an example, and the patterns for all that comes of it.
type skillCheck struct{ before, after, want []string }

// Each example of the present skill and of the released one runs with the installed binary, with no cuad on PATH.
func TestSkillExamples(t *testing.T) {
	needs(t, "browser")
	t.Parallel()
	for _, name := range []string{"present", "released"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, installed := newSkillWorld(t)
			folder := installed
			if name == "released" {
				folder = releasedHome + "/.dsh/skills/codex-cua"
			}
			examples := readSkillExamples(t, folder)
			if len(examples) < 10 {
				t.Errorf("only %d examples were found", len(examples))
			}
			for _, example := range examples {
				t.Run(example.page, func(t *testing.T) { w.runSkillExample(t, installed+"/cuad", example) })
			}
		})
	}
}

// newSkillWorld has the stand-in for the Codex runtime, and installs the skill in a folder whose name needs quoting.
func newSkillWorld(t *testing.T) (w *testWorld, skillFolder string) {
	w = newWorld(t, t.TempDir())
	app, err := layOutCodexApp(w.work+"/ChatGPT.app", standInVersion, inRepo("."))
	must(t, err)
	hostHome := w.work + "/it's 中文"
	w.env = append(w.env, "CUA_RUNTIME_DIR="+string(app), "CUAD_RUNTIME=builtin", "DSH_HOME="+hostHome)
	w.env = append(w.env, "CODEX_HOME="+w.work+"/codex")
	w.write("codex/standin.log", "")
	w.write("config/approvals.toml", "allow_localhost = true\nallowed_apps = ['com.apple.TextEdit']")
	w.succeeds(t, "install")
	return w, hostHome + "/skills/codex-cua"
}

func readSkillExamples(t *testing.T, folder string) []skillExample {
	references := orPanic(filepath.Glob(folder + "/references/*.md"))
	block := regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
	var examples []skillExample
	for _, path := range slices.Concat([]string{folder + "/SKILL.md"}, references) {
		for _, found := range block.FindAllStringSubmatch(readFile(t, path), -1) {
			examples = append(examples, skillExample{page: filepath.Base(path), language: found[1], code: found[2]})
		}
	}
	return examples
}

// checkOfExample joins the sections of skillChecksFile whose names occur in an example.
func checkOfExample(t *testing.T, example skillExample) skillCheck {
	var joined skillCheck
	for _, section := range readArchive(t, skillChecksFile) {
		if !strings.Contains(example.code, section.Name) {
			continue
		}
		for _, entry := range readPatterns(string(section.Data)) {
			switch label, code, _ := strings.Cut(entry, ": "); label {
			case "before":
				joined.before = append(joined.before, code)
			case "after":
				joined.after = append(joined.after, code)
			default:
				joined.want = append(joined.want, entry)
			}
		}
	}
	if len(joined.want) == 0 {
		t.Fatalf("say in %s what has to come of this example:\n%s", skillChecksFile, example.code)
	}
	return joined
}

func (w *testWorld) runSkillExample(t *testing.T, binary string, example skillExample) {
	expected := checkOfExample(t, example)
	code := strings.NewReplacer(
		"https://example.com", w.site+"/signup.html",
		"{{home}}/.dsh/skills/codex-cua/cuad", shellQuote(binary),
	).Replace(example.code)
	command := []string{"sh", "-ec", code}
	if example.language == "js" {
		command = []string{binary, "send", code}
	}
	if strings.Contains(code, "getApp") {
		command = append(command, "--runtime=codex")
	}

	for _, script := range expected.before {
		w.say(t, script)
	}
	requestsBefore := w.siteLog()
	out := w.mustRun(t, []string{"PATH=/usr/bin:/bin"}, command[0], command[1:]...)
	for _, script := range expected.after {
		out += "after: " + w.say(t, script)
	}
	out += strings.TrimPrefix(w.siteLog(), requestsBefore) + w.read("codex/standin.log")
	w.write("codex/standin.log", "")
	w.expect(t, out, expected.want...)

	for _, found := range regexp.MustCompile(`(?m)^\[image: (.*)\]$`).FindAllStringSubmatch(out, -1) {
		if _, _, err := image.Decode(strings.NewReader(readFile(t, found[1]))); err != nil {
			t.Errorf("%s is no image: %v", found[1], err)
		}
	}
}

// An agent pays for the skill in every conversation that loads it, and for the manual in every new session.
func TestSkillIsShort(t *testing.T) {
	skill := skillPage("SKILL.md", "/Users/somebody/.dsh/skills/codex-cua/cuad")
	if length := utf8.RuneCountInString(skill); length >= 7500 {
		t.Errorf("the skill has %d characters", length)
	}
	description := regexp.MustCompile(`(?m)^description: "([^"]*)"$`).FindStringSubmatch(skill)[1]
	if length := utf8.RuneCountInString(description); length > 500 {
		t.Errorf("the skill's description has %d characters", length)
	}
	if size := len(builtinManual()); size >= 3000 {
		t.Errorf("the manual has %d bytes", size)
	}
}
