package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding/unicode"
)

// A call is one use of a method by a script. Its context ends with the era.
type call struct {
	context.Context
	began time.Time
}

type method func(c *call, arguments []byte) (any, error)

// query makes a method of a function that takes its arguments as a struct.
func query[A, R any](f func(*call, A) (R, error)) method {
	return func(c *call, raw []byte) (any, error) {
		var arguments A
		if err := json.Unmarshal(raw, &arguments); err != nil {
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				field := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
				return nil, fmt.Errorf("%s must be of type %s, not %s", cmp.Or(field, "the argument"), wrong.Type.Kind(), wrong.Value)
			}
			return nil, err
		}
		return f(c, arguments)
	}
}

// command is query for a function with no result.
func command[A any](f func(*call, A) error) method {
	return query(func(c *call, arguments A) (any, error) { return nil, f(c, arguments) })
}

// methodTable is all that a script can do.
func (b *builtin) methodTable() map[string]method {
	born := time.Now()
	methods := map[string]method{
		"context":  query(b.describeContext),
		"emit":     command(b.emit),
		"show":     command(func(_ *call, text string) error { return b.out.show(text) }),
		"manual":   query(func(*call, struct{}) (string, error) { return builtinManual(), nil }),
		"url":      query(editURL),
		"encode":   query(func(_ *call, text string) ([]byte, error) { return []byte(text), nil }),
		"decode":   query(decodeBytes),
		"random":   query(randomBytes),
		"now":      query(func(*call, struct{}) (float64, error) { return milliseconds(time.Since(born)), nil }),
		"selector": query(func(_ *call, selector string) ([]step, error) { return parseSelector(selector) }),
	}
	maps.Copy(methods, b.web.methods())
	maps.Copy(methods, b.desktop.methods())
	return methods
}

type scriptContext struct {
	Folder string   `json:"cwd"`
	Home   string   `json:"homeDir"`
	Temp   string   `json:"tmpDir"`
	OS     string   `json:"os"`
	Meta   mcp.Meta `json:"requestMeta"`
}

func (b *builtin) describeContext(*call, struct{}) (scriptContext, error) {
	folder := b.resolve(".")
	b.mu.Lock()
	defer b.mu.Unlock()
	return scriptContext{folder, xdg.Home, os.TempDir(), runtime.GOOS, mcp.Meta{metaTurn: b.meta[metaTurn]}}, nil
}

type media struct {
	Bytes []byte `json:"bytes"`
	URL   string `json:"url"`
}

func (b *builtin) emit(_ *call, m media) (err error) {
	_, encoded, isBase64 := strings.Cut(m.URL, ";base64,")
	switch path, isFile := filePath(m.URL); {
	case m.URL == "":
	case isFile:
		m.Bytes, err = readFileUpTo(path, maxMedia)
	case isBase64 && strings.HasPrefix(m.URL, "data:"):
		m.Bytes, err = base64.StdEncoding.DecodeString(encoded)
	default:
		err = errors.New("an image must be bytes, a base64 data: URL or a file: URL")
	}
	if err != nil {
		return err
	}
	return b.out.emit(m.Bytes)
}

// readFileUpTo refuses devices and pipes, whose reading may never end.
func readFileUpTo(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > limit) {
		return nil, fmt.Errorf("%s is not a file of at most %d MiB", path, limit>>20)
	}
	return os.ReadFile(path)
}

type encodedText struct {
	Bytes    []byte `json:"bytes"`
	Encoding string `json:"encoding"`
}

func decodeBytes(_ *call, in encodedText) (string, error) {
	switch strings.ToLower(strings.ReplaceAll(in.Encoding, "-", "")) {
	case "utf8":
		return unicode.UTF8.NewDecoder().String(string(in.Bytes))
	case "utf16", "utf16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().String(string(in.Bytes))
	}
	return "", fmt.Errorf("the encoding %q is not offered; use utf-8, or decode in a page with evaluate", in.Encoding)
}

func randomBytes(_ *call, n uint16) ([]byte, error) {
	data := make([]byte, n)
	_, err := rand.Read(data)
	return data, err
}

type urlEdit struct {
	Href  string  `json:"href"`
	Base  *string `json:"base"`
	Part  string  `json:"part"`
	Value string  `json:"value"`
}

// editURL parses a URL, sets one part of it if asked, and returns all its parts.
func editURL(_ *call, edit urlEdit) (map[string]string, error) {
	u, err := whatwg.Parse(edit.Href)
	if edit.Base != nil {
		u, err = whatwg.ParseRef(*edit.Base, edit.Href)
	}
	if err != nil {
		return nil, nil //nolint:nilerr // null is the answer, which URL turns into its TypeError
	}
	setters := map[string]func(string){
		"protocol": u.SetProtocol, "username": u.SetUsername, "password": u.SetPassword, "host": u.SetHost,
		"hostname": u.SetHostname, "port": u.SetPort, "pathname": u.SetPathname, "search": u.SetSearch, "hash": u.SetHash,
	}
	if set := setters[edit.Part]; set != nil {
		set(edit.Value)
	}
	return map[string]string{
		"href": u.Href(false), "protocol": u.Protocol(), "username": u.Username(), "password": u.Password(), "host": u.Host(),
		"hostname": u.Hostname(), "port": u.Port(), "pathname": u.Pathname(), "search": u.Search(), "hash": u.Hash(),
	}, nil
}

// aimed arguments name the tab or the app that they are for.
type aimed interface{ surface() string }

// void gives a method with no result the shape of one that has.
func void[S, A any](f func(S, *call, A) error) func(S, *call, A) (any, error) {
	return func(surface S, c *call, arguments A) (any, error) { return nil, f(surface, c, arguments) }
}

// acquire takes a lock that a call can give up on.
func acquire(ctx context.Context, lock chan struct{}) (release func(), err error) {
	select {
	case lock <- struct{}{}:
		return func() { <-lock }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
