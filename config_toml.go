package main

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A tomlFile keeps the text of a settings file, so that errors can name a line.
type tomlFile struct{ path, text string }

// readTOML fills the struct that v points to. A missing file changes nothing.
func readTOML(path string, v any) (tomlFile, error) {
	text, err := readTextFile(path)
	file := tomlFile{path, text}
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	} else if err != nil {
		return file, err
	}
	err = toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(v)
	if err == nil {
		return file, nil
	}
	keys := tomlKeys(reflect.TypeOf(v).Elem(), "")
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		key := strings.Join(unknown.Errors[0].Key(), ".")
		return file, fmt.Errorf("%s:%d: unknown key %q; did you mean %q?", path, line, key, nearestKey(key, keys).name)
	}
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return file, fmt.Errorf("%s: %w", path, err)
	}
	line, _ := bad.Position()
	name := strings.Join(bad.Key(), ".")
	if name == "" && strings.ContainsAny(file.line(line), "\u00a0\u3000") {
		return file, fmt.Errorf("%s:%d: this line has a no-break or wide space; type a plain one", path, line)
	}
	mistyped := strings.Contains(bad.Error(), "cannot")
	if name == "" { // the parser stops at a value without its quotes before it knows the key
		name, mistyped = file.unquotedAt(line)
	}
	if key := nearestKey(name, keys); mistyped && leafKey(key.name) == leafKey(name) {
		return file, fmt.Errorf("%s:%d: %s must be %s", path, line, key.name, key.spelling)
	}
	return file, fmt.Errorf("%s:%d: %s", path, line, strings.TrimPrefix(bad.Error(), "toml: "))
}

func (f tomlFile) line(n int) string {
	lines := strings.Split(f.text, "\n")
	return lines[min(max(n, 1), len(lines))-1]
}

// unquotedAt returns the key on a line, if its value starts with no straight quote.
func (f tomlFile) unquotedAt(line int) (key string, ok bool) {
	found := regexp.MustCompile(`^\s*([\w.]+)\s*=[\s\[]*[^\s\["'#]`).FindStringSubmatch(f.line(line))
	if found == nil {
		return "", false
	}
	return found[1], true
}

// errorAt places err at the line that sets key.
func (f tomlFile) errorAt(key string, err error) error {
	return fmt.Errorf("%s: %w", f.place(`(?mi)^[ \t]*(\w+\.)?`+key+`[ \t]*=`), err)
}

// place returns "file:line" for the first match of pattern.
func (f tomlFile) place(pattern string) string {
	at := regexp.MustCompile(pattern).FindStringIndex(f.text)
	if at == nil {
		return f.path
	}
	return fmt.Sprintf("%s:%d", f.path, 1+strings.Count(f.text[:at[0]], "\n"))
}

type tomlKey struct{ name, spelling string }

func tomlKeys(t reflect.Type, prefix string) []tomlKey {
	var keys []tomlKey
	for field := range t.Fields() {
		if !field.IsExported() {
			continue
		}
		key := tomlKey{prefix + field.Tag.Get("toml"), `text in straight quotes, such as "…"`}
		switch field.Type.Kind() {
		case reflect.Bool:
			key.spelling = "true or false, without quotes"
		case reflect.Slice:
			key.spelling = `a list, such as ["…", "…"]`
		case reflect.Struct:
			key.spelling = "a section: [" + key.name + "]"
			keys = append(keys, tomlKeys(field.Type, key.name+".")...)
		}
		keys = append(keys, key)
	}
	return keys
}

func leafKey(name string) string { return strings.ToLower(name[strings.LastIndexByte(name, '.')+1:]) }

// nearestKey also finds a key that is spelt right but stands in the wrong section.
func nearestKey(name string, keys []tomlKey) tomlKey {
	leaves := make([]string, len(keys))
	for i, key := range keys {
		leaves[i] = leafKey(key.name)
	}
	return keys[slices.Index(leaves, nearestName(leafKey(name), leaves))]
}
