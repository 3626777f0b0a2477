package main

import (
	"bytes"
	"errors"
	"fmt"
	"golang.org/x/text/encoding/unicode"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// maxScript bounds a script, and any other text that a user hands in.
const maxScript = 4 << 20

var errScriptTooLarge = errors.New("larger than the limit of 4 MiB for a script; put data in a module and `await import()` it")

// readText reads text as people save it: UTF-8 or UTF-16, by its BOM.
func readText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxScript+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > maxScript:
		return "", errScriptTooLarge
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		return "", errors.New("not UTF-8 text; save it as UTF-8")
	}
	return string(data), nil
}

func readTextFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := readText(f)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// withoutShebang makes a comment of it, since a prefix is to share its line.
func withoutShebang(code string) string {
	if rest, ok := strings.CutPrefix(code, "#!"); ok {
		return "//" + rest
	}
	return code
}
