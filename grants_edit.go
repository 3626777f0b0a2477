package main

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/sys/unix"
)

// editGrants changes approvals.toml. People edit that file too, so only the keys
// that change are written again, and every comment stays.
func editGrants(edit func(*grants)) (changed bool, err error) {
	if err := os.MkdirAll(configDir(), 0o700); err != nil {
		return false, err
	}
	lock, err := flock(configDir(), os.O_RDONLY, unix.LOCK_EX)
	if err != nil {
		return false, err
	}
	defer lock.Close()
	before, err := loadGrants()
	if err != nil {
		return false, fmt.Errorf("%w\nmend the file first; nothing was changed", err)
	}
	after, text := before, before.file.text
	edit(&after)
	for field, value := range reflect.ValueOf(after).Fields() {
		if field.IsExported() && !reflect.DeepEqual(value.Interface(), reflect.ValueOf(before).FieldByIndex(field.Index).Interface()) {
			if text, err = setKey(text, field.Tag.Get("toml"), value.Interface()); err != nil {
				return false, err
			}
		}
	}
	if text == before.file.text {
		return false, nil
	}
	return true, writeAtomic(grantsFile(), []byte(text), 0o600)
}

// setKey replaces or adds a top-level key. Comments from inside its old value
// move to the lines above it.
func setKey(text, key string, value any) (string, error) {
	encoded, err := toml.Marshal(map[string]any{key: value})
	if err != nil {
		return "", err
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	line := strings.TrimSuffix(string(encoded), "\n")
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind != unstable.KeyValue {
			continue
		}
		if name := node.Key(); name.Next() && strings.EqualFold(string(name.Node().Data), key) {
			kept := strings.Join(append(commentsIn(node.Value()), line), newline)
			return text[:node.Raw.Offset] + kept + text[node.Raw.Offset+node.Raw.Length:], nil
		}
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	return text + line + newline, parser.Error()
}

func commentsIn(node *unstable.Node) []string {
	var comments []string
	if node.Kind == unstable.Comment {
		comments = append(comments, strings.TrimRight(string(node.Data), "\r"))
	}
	for children := node.Children(); children.Next(); {
		comments = slices.Concat(comments, commentsIn(children.Node()))
	}
	return comments
}
