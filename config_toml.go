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

// People write the settings files by hand, so an error names the line, and says how to spell what was meant.

// A tomlFile keeps the text of a settings file, so that errors can name a line.
type tomlFile struct{ path, text string }

// readTOML fills the struct that v points to. A missing file changes nothing.
func readTOML(path string, v any) (tomlFile, error) {
	content, err := readTextFile(path)
	file := tomlFile{path: path, text: content}
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err != nil {
		return file, err
	}
	if err := toml.NewDecoder(strings.NewReader(content)).DisallowUnknownFields().Decode(v); err != nil {
		return file, file.explain(err, tomlKeys(reflect.TypeOf(v).Elem(), ""))
	}
	return file, nil
}

// explain rewords the decoder's error for the person who wrote the file, which may have the given keys.
func (f tomlFile) explain(err error, keys []tomlKey) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		lineNumber, _ := first.Position()
		name := strings.Join(first.Key(), ".")
		cause := fmt.Errorf("%s:%d: unknown key %q", f.path, lineNumber, name)
		return withFix(cause, fmt.Sprintf("did you mean %q?", nearestKey(name, keys).name))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		lineNumber, _ := malformed.Position()
		return fmt.Errorf("%s:%d: %w", f.path, lineNumber, explainTOMLLine(f.line(lineNumber), malformed, keys))
	}
	return fmt.Errorf("%s: %w", f.path, err)
}

// explainTOMLLine says what is wrong with the line at which the decoder stopped.
func explainTOMLLine(line string, malformed *toml.DecodeError, keys []tomlKey) error {
	const noBreakAndWideSpace = "\u00a0\u3000"
	name := strings.Join(malformed.Key(), ".")
	// The decoder has one type of error for every mistake. Only its wording shows a value of the wrong type.
	hasWrongType := strings.Contains(malformed.Error(), "cannot")
	if name == "" {
		if strings.ContainsAny(line, noBreakAndWideSpace) {
			return withFix(errors.New("this line has a no-break or wide space"), "type a plain one")
		}
		// At a value that lacks its quotes, the decoder stops before it knows the key.
		name, hasWrongType = keyOfUnquotedValue(line)
	}
	if meant := nearestKey(name, keys); hasWrongType && leafKey(meant.name) == leafKey(name) {
		return fmt.Errorf("%s must be %s", meant.name, meant.valueForm)
	}
	return errors.New(strings.TrimPrefix(malformed.Error(), "toml: "))
}

// keyOfUnquotedValue returns the key on a line if its value, or its list's first value, starts with no straight quote.
func keyOfUnquotedValue(line string) (name string, ok bool) {
	found := regexp.MustCompile(`^\s*([\w.]+)\s*=[\s\[]*[^\s\["'#]`).FindStringSubmatch(line)
	if found == nil {
		return "", false
	}
	return found[1], true
}

// line returns the line with the given number, counted from 1, or the nearest that there is.
func (f tomlFile) line(number int) string {
	lines := strings.Split(f.text, "\n")
	number = min(max(number, 1), len(lines))
	return lines[number-1]
}

// errorAt places err at the line that sets the named key.
func (f tomlFile) errorAt(name string, err error) error {
	return fmt.Errorf("%s: %w", f.locate(`(?mi)^[ \t]*(\w+\.)?`+name+`[ \t]*=`), err)
}

// locate returns "file:line" for the first match of a regular expression, or only the file if there is no match.
func (f tomlFile) locate(expression string) string {
	match := regexp.MustCompile(expression).FindStringIndex(f.text)
	if match == nil {
		return f.path
	}
	return fmt.Sprintf("%s:%d", f.path, 1+strings.Count(f.text[:match[0]], "\n"))
}

// A tomlKey is a key that a settings file may have.
type tomlKey struct {
	name      string // with its section, as in browser.headless
	valueForm string // how its value is written, in words that follow "must be"
}

// tomlKeys lists the keys of a struct type, and those of its sections, with prefix before each name.
func tomlKeys(t reflect.Type, prefix string) []tomlKey {
	var keys []tomlKey
	for member := range t.Fields() {
		if !member.IsExported() {
			continue
		}
		name := prefix + member.Tag.Get("toml")
		var valueForm string
		switch member.Type.Kind() {
		case reflect.Bool:
			valueForm = "true or false, without quotes"
		case reflect.Slice:
			valueForm = `a list, such as ["…", "…"]`
		case reflect.Struct:
			valueForm = "a section: [" + name + "]"
			keys = append(keys, tomlKeys(member.Type, name+".")...)
		default:
			valueForm = `text in straight quotes, such as "…"`
		}
		keys = append(keys, tomlKey{name, valueForm})
	}
	return keys
}

// nearestKey compares names without their sections, so it also finds a key that stands in the wrong section.
func nearestKey(name string, keys []tomlKey) tomlKey {
	leaves := make([]string, len(keys))
	for i, known := range keys {
		leaves[i] = leafKey(known.name)
	}
	nearest := nearestName(leafKey(name), leaves)
	return keys[slices.Index(leaves, nearest)]
}

// leafKey returns a key's name without its section, and in lower case, since the decoder ignores case.
func leafKey(name string) string { return strings.ToLower(name[strings.LastIndexByte(name, '.')+1:]) }
