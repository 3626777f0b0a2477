package main

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding/unicode"
)

// These serve the globals that QuickJS lacks, such as URL and TextDecoder. None of them touches a tab or an app.

// serveGlobal answers callSync in embed/js/session/kernel.js.
func (v *vm) serveGlobal(name string, argument []byte) (any, error) {
	b := v.runtime
	switch name {
	case "members":
		members := make([]memberDescription, len(b.operations))
		for i, op := range b.operations {
			members[i] = op.describe()
		}
		return members, nil
	case "context":
		return b.scriptContext(), nil
	case "now":
		return milliseconds(time.Since(b.started)), nil
	case "emit":
		return withArgument(argument, v.emitMedia)
	case "url":
		return withArgument(argument, editURL)
	case "encode":
		return withArgument(argument, func(text string) ([]byte, error) { return []byte(text), nil })
	case "decode":
		return withArgument(argument, decodeBytes)
	case "random":
		return withArgument(argument, randomBytes)
	}
	return nil, fmt.Errorf("the kernel asked for %q, which the runtime does not serve", name)
}

func withArgument[A, R any](raw []byte, function func(A) (R, error)) (any, error) {
	var argument A
	if err := json.Unmarshal(raw, &argument); err != nil {
		return nil, err
	}
	return function(argument)
}

// A scriptContext has the values behind nodeRepl's fields.
type scriptContext struct {
	Folder string   `json:"cwd"`
	Home   string   `json:"homeDir"`
	Temp   string   `json:"tmpDir"`
	Meta   mcp.Meta `json:"requestMeta"`
}

func (b *builtin) scriptContext() scriptContext {
	folder := b.resolvePath(".")
	b.mu.Lock()
	defer b.mu.Unlock()
	return scriptContext{folder, xdg.Home, os.TempDir(), mcp.Meta{metaTurn: b.turn}}
}

// A mediaSource is an image or a sound, as bytes or by its address.
type mediaSource struct {
	Bytes []byte `json:"bytes"`
	URL   string `json:"url"`
}

func (v *vm) emitMedia(source mediaSource) (none, error) {
	data, err := v.readMedia(source)
	if err != nil {
		return none{}, err
	}
	return none{}, v.runtime.out.attach(data)
}

func (v *vm) readMedia(source mediaSource) ([]byte, error) {
	if source.URL == "" {
		return source.Bytes, nil
	}
	if path, isFile := pathOfFileURL(source.URL); isFile {
		return v.readFile(path, maxMedia)
	}
	if _, encoded, ok := strings.Cut(source.URL, ";base64,"); ok && strings.HasPrefix(source.URL, "data:") {
		return base64.StdEncoding.DecodeString(encoded)
	}
	return nil, errors.New("an image must be bytes, a base64 data: URL or a file: URL")
}

type encodedText struct {
	Bytes    []byte `json:"bytes"`
	Encoding string `json:"encoding"`
}

func decodeBytes(in encodedText) (string, error) {
	switch strings.ToLower(strings.ReplaceAll(in.Encoding, "-", "")) {
	case "utf8":
		return unicode.UTF8.NewDecoder().String(string(in.Bytes))
	case "utf16", "utf16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().String(string(in.Bytes))
	}
	return "", fmt.Errorf("the encoding %q is not offered; use utf-8, or decode in a page with evaluate", in.Encoding)
}

func randomBytes(count uint16) ([]byte, error) {
	data := make([]byte, count)
	_, err := rand.Read(data)
	return data, err
}

// A urlEdit is an address to parse, and optionally one part of it to set.
type urlEdit struct {
	Href  string  `json:"href"`
	Base  *string `json:"base"`
	Part  string  `json:"part"`
	Value string  `json:"value"`
}

type urlParts struct {
	Href     string `json:"href"`
	Origin   string `json:"origin"`
	Protocol string `json:"protocol"`
	Username string `json:"username"`
	Password string `json:"password"`
	Host     string `json:"host"`
	Hostname string `json:"hostname"`
	Port     string `json:"port"`
	Pathname string `json:"pathname"`
	Search   string `json:"search"`
	Hash     string `json:"hash"`
}

// editURL returns nil for an address that does not parse, which the URL class turns into its TypeError.
func editURL(edit urlEdit) (*urlParts, error) {
	u, err := whatwg.Parse(edit.Href)
	if edit.Base != nil {
		u, err = whatwg.ParseRef(*edit.Base, edit.Href)
	}
	if err != nil {
		return nil, nil //nolint:nilerr // nil is the answer
	}
	setters := map[string]func(string){
		"protocol": u.SetProtocol, "username": u.SetUsername, "password": u.SetPassword,
		"host": u.SetHost, "hostname": u.SetHostname, "port": u.SetPort,
		"pathname": u.SetPathname, "search": u.SetSearch, "hash": u.SetHash,
	}
	if set := setters[edit.Part]; set != nil {
		set(edit.Value)
	}
	origin := "null"
	if u.IsSpecialScheme() && u.Scheme() != "file" {
		origin = u.Protocol() + "//" + u.Host()
	}
	return &urlParts{
		Href: u.Href(false), Origin: origin, Protocol: u.Protocol(),
		Username: u.Username(), Password: u.Password(),
		Host: u.Host(), Hostname: u.Hostname(), Port: u.Port(),
		Pathname: u.Pathname(), Search: u.Search(), Hash: u.Hash(),
	}, nil
}
