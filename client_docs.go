package main

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/alecthomas/kong"
)

// A docPage is an embedded page that `cuad docs` prints.
type docPage struct {
	topic string
	file  string
}

// docPages lists every embedded page. A topic is the file's name in lower case, so SKILL.md is "skill". A translation
// of the README goes by its language, so README.zh.md is "zh".
func docPages() []docPage {
	var pages []docPage
	for _, glob := range []string{embeddedSkillDir + "/*.md", embeddedSkillDir + "/references/*.md", "docs/*.md"} {
		files, _ := fs.Glob(embedded, glob) // only a malformed glob fails
		for _, file := range files {
			name := strings.TrimSuffix(path.Base(file), ".md")
			topic := strings.ToLower(strings.TrimPrefix(name, "README."))
			pages = append(pages, docPage{topic: topic, file: file})
		}
	}
	return pages
}

func (p docPage) print() error {
	name, inSkill := strings.CutPrefix(p.file, embeddedSkillDir+"/")
	if inSkill {
		_, err := fmt.Print(withoutFrontMatter(skillPage(name, commandLine())))
		return err
	}
	data, err := embedded.ReadFile(p.file)
	if err != nil {
		return err
	}
	_, err = fmt.Print(string(data))
	return err
}

// withoutFrontMatter drops the block at the top of a skill, which is for the agent host and not for a reader.
func withoutFrontMatter(markdown string) string {
	if !strings.HasPrefix(markdown, "---\n") {
		return markdown
	}
	_, body, _ := strings.Cut(markdown, "\n---\n\n")
	return body
}

type docsCmd struct {
	Topic string `arg:"" optional:"" default:"skill" enum:"${topics}" help:"One of ${topics}."`
}

func (*docsCmd) vars() kong.Vars {
	var topics []string
	for _, p := range docPages() {
		topics = append(topics, p.topic)
	}
	return kong.Vars{"topics": strings.Join(topics, ", ")}
}

func (cmd *docsCmd) Run() error {
	for _, p := range docPages() {
		if p.topic == cmd.Topic {
			return p.print()
		}
	}
	return usageErrorf("there is no page %q; see: cuad docs --help", cmd.Topic)
}
