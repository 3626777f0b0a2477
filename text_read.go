package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Scripts, modules and settings files are read as people's editors save them.

// maxScript bounds a script, and any other text that a user hands in.
const maxScript = 4 << 20

var errScriptTooLarge error = fixableError{
	cause: errors.New("larger than the limit of 4 MiB for a script"),
	fix:   "put data in a module and `await import()` it",
}

// readText reads UTF-8, or UTF-16 that starts with a byte order mark. It drops the mark.
func readText(r io.Reader) (string, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(decoded, maxScript+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > maxScript:
		return "", errScriptTooLarge
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0: // A NUL is the sign of UTF-16 that has no mark.
		return "", withFix(errors.New("not UTF-8 text"), "save it as UTF-8")
	}
	return string(data), nil
}

func readTextFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := readText(file)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return content, nil
}

// withoutShebang turns a script's #! line into a comment. JavaScript allows #! only at the very start,
// and cuad puts code of its own before a script's first line.
func withoutShebang(code string) string {
	if rest, ok := strings.CutPrefix(code, "#!"); ok {
		return "//" + rest
	}
	return code
}
