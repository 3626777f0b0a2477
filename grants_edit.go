package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/sys/unix"
)

// People edit approvals.toml too, so cuad writes again only the keys that change, and every comment stays.

// grantsLockTimeout is far longer than an edit takes. Whoever holds the lock for so long is stuck or suspended.
const grantsLockTimeout = 3 * time.Second

// editGrants has apply change approvals.toml. A lock on the folder keeps two editors from undoing each other's work.
func editGrants(apply func(*grants)) (changed bool, err error) {
	if err := os.MkdirAll(configDir(), 0o700); err != nil {
		return false, err
	}
	lock, err := lockFolderWithin(grantsLockTimeout, configDir())
	if err != nil {
		return false, err
	}
	defer lock.Close()
	before, err := loadGrants()
	if err != nil {
		return false, fmt.Errorf("%w\nmend the file first; nothing was changed", err)
	}
	after := before
	apply(&after)
	content, err := rewriteChangedKeys(before, after)
	if err != nil || content == before.file.text {
		return false, err
	}
	return true, writeAtomic(grantsFile(), []byte(content), 0o600)
}

// lockFolderWithin tries again and again, because a flock that waits has no time limit and cannot be cancelled.
func lockFolderWithin(limit time.Duration, dir string) (*os.File, error) {
	deadline := time.Now().Add(limit)
	for {
		lock, err := flock(dir, os.O_RDONLY, unix.LOCK_EX|unix.LOCK_NB)
		if !errors.Is(err, errLocked) {
			return lock, err
		}
		if time.Now().After(deadline) {
			cause := fmt.Errorf("gave up on %s after %v: %w by another process, so nothing was changed",
				dir, limit, err)
			return nil, withFix(cause, "resume or end any suspended cuad command, and try again")
		}
		time.Sleep(retryInterval)
	}
}

// set adds a grant, or with false removes it. It replaces a list and never changes one in place,
// so that editGrants can compare the result with its earlier copy.
func (g *grants) set(entry grant, wanted bool) {
	isSameOrigin := func(stored string) bool {
		// A revocation also takes the origin that it was probably meant for.
		return stored == entry.value || !wanted && stored == guessOrigin(entry.value)
	}
	switch entry.key {
	case keyLocalhost:
		g.Localhost = wanted
	case keyPublicWeb:
		g.PublicWeb = wanted
	case keyApps:
		g.Apps = setMembership(g.Apps, entry.value, wanted, func(stored string) bool {
			return strings.EqualFold(stored, entry.value)
		})
	case keyFolders:
		g.Folders = setMembership(g.Folders, entry.value, wanted, func(stored string) bool {
			return filepath.Clean(expandHome(stored)) == entry.value
		})
	case keyOrigins:
		g.Origins = setMembership(g.Origins, entry.value, wanted, isSameOrigin)
	case keyDownloads:
		g.Downloads = setMembership(g.Downloads, entry.value, wanted, isSameOrigin)
	}
}

// setMembership returns list with value in it, or with false, without any entry that isSame as value.
func setMembership(list []string, value string, wanted bool, isSame func(string) bool) []string {
	if !wanted {
		return slices.DeleteFunc(slices.Clone(list), isSame)
	}
	if slices.ContainsFunc(list, isSame) {
		return list
	}
	return append(slices.Clone(list), value)
}

// rewriteChangedKeys returns the text of before's file, with the values in which after differs.
func rewriteChangedKeys(before, after grants) (string, error) {
	content := before.file.text
	for member, newValue := range reflect.ValueOf(after).Fields() {
		oldValue := reflect.ValueOf(before).FieldByIndex(member.Index)
		if !member.IsExported() || reflect.DeepEqual(oldValue.Interface(), newValue.Interface()) {
			continue
		}
		var err error
		if content, err = setTOMLKey(content, member.Tag.Get("toml"), newValue.Interface()); err != nil {
			return "", err
		}
	}
	return content, nil
}

// setTOMLKey replaces or adds a top-level key. Comments from inside its old value move to the lines above it.
func setTOMLKey(content, name string, value any) (string, error) {
	encoded, err := toml.Marshal(map[string]any{name: value})
	if err != nil {
		return "", err
	}
	assignment := strings.TrimSuffix(string(encoded), "\n")
	newline := "\n"
	if strings.Contains(content, "\r\n") {
		newline = "\r\n"
	}
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(content))
	for parser.NextExpression() {
		expression := parser.Expression()
		if !assignsTOMLKey(expression, name) {
			continue
		}
		lines := append(tomlCommentsIn(expression.Value()), assignment)
		start := expression.Raw.Offset
		end := start + expression.Raw.Length
		return content[:start] + strings.Join(lines, newline) + content[end:], nil
	}
	if content != "" && !strings.HasSuffix(content, "\n") {
		content += newline
	}
	return content + assignment + newline, parser.Error()
}

func assignsTOMLKey(expression *unstable.Node, name string) bool {
	if expression.Kind != unstable.KeyValue {
		return false
	}
	keyParts := expression.Key()
	return keyParts.Next() && strings.EqualFold(string(keyParts.Node().Data), name)
}

func tomlCommentsIn(value *unstable.Node) []string {
	var comments []string
	if value.Kind == unstable.Comment {
		comments = append(comments, strings.TrimRight(string(value.Data), "\r"))
	}
	children := value.Children()
	for children.Next() {
		comments = append(comments, tomlCommentsIn(children.Node())...)
	}
	return comments
}
