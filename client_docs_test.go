package main

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
)

func TestEveryEmbeddedPageHasItsOwnTopic(t *testing.T) {
	var files []string
	fileOfTopic := map[string]string{}
	for _, p := range docPages() {
		if other, taken := fileOfTopic[p.topic]; taken {
			t.Errorf("%s and %s both have the topic %s", other, p.file, p.topic)
		}
		fileOfTopic[p.topic] = p.file
		files = append(files, p.file)
	}
	must(t, fs.WalkDir(embedded, ".", func(path string, _ fs.DirEntry, err error) error {
		isPage := strings.HasPrefix(path, "docs/") || strings.HasPrefix(path, embeddedSkillDir)
		if isPage && strings.HasSuffix(path, ".md") && !slices.Contains(files, path) {
			t.Errorf("cuad docs cannot print %s", path)
		}
		return err
	}))
}
