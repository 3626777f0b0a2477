package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// DSH's patch file, cordis.patch.yml, is a YAML list of rows, and a bad one stops DSH from booting. So cuad's row is
// added and removed as text between two marker comments, and all other bytes stay. A row is added only if the file
// then parses as a list with one row more.

const (
	patchRowBegins = "# cuad begins: written by `cuad install`, removed by `cuad uninstall`"
	patchRowEnds   = "# cuad ends"

	// patchEmptyListMark comments out a literal [], which no row can follow. Removing cuad's row brings that back.
	patchEmptyListMark = "# cuad restores: "

	byteOrderMark = "\uFEFF"
)

// patchWith returns the patch file with cuadRow as cuad's row, or with no row of cuad's if cuadRow is empty.
func patchWith(patch, cuadRow string) (string, error) {
	if cuadRow == "" {
		return removePatchRow(patch)
	}
	return setPatchRow(patch, cuadRow)
}

func removePatchRow(patch string) (string, error) {
	before, after := cutPatchRow(patch)
	others := before + after
	rows, _, err := readPatch(others)
	switch {
	case err != nil:
		return "", err
	case rows > 0, others == "", others == patch:
		return others, nil
	case strings.Contains(others, patchEmptyListMark):
		return strings.Replace(others, patchEmptyListMark, "", 1), nil
	}
	// Only comments are left, and DSH does not boot on those alone.
	newline := lineEndingOf(patch)
	return others + newline + "[]" + newline, nil
}

// setPatchRow puts cuadRow where cuad's row was, or else at the end.
func setPatchRow(patch, cuadRow string) (string, error) {
	before, after := cutPatchRow(patch)
	others := before + after
	rows, indent, err := readPatch(others)
	if err != nil {
		return "", err
	}
	cuadID := regexp.MustCompile(`(?m)^[^#\n]*\bid["']?\s*:\s*["']?cuad["']?\s*(?:[,}#]|$)`)
	if cuadID.MatchString(others) {
		return "", errors.New("it has a row of its own with the id cuad")
	}
	if rows == 0 {
		emptyList := regexp.MustCompile(`(?m)^(` + byteOrderMark + `)?([ \t]*\[[ \t]*\])`)
		before = emptyList.ReplaceAllString(before, "${1}"+patchEmptyListMark+"${2}")
	}

	newline := lineEndingOf(patch)
	marked := indent + strings.ReplaceAll(patchRowBegins+"\n"+cuadRow+patchRowEnds, "\n", newline+indent)
	if before == "" || strings.HasSuffix(before, "\n") {
		marked += newline
	} else {
		marked = newline + marked // a file that had no final newline gets none
	}
	edited := before + marked + after
	if rowsAfter, _, err := readPatch(edited); err != nil || rowsAfter != rows+1 {
		return "", errors.New("a row cannot be added to the end of its list")
	}
	return edited, nil
}

func lineEndingOf(patch string) string {
	if strings.Contains(patch, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// cutPatchRow returns what stands before and after cuad's row. If there is no such row, all of it is before.
func cutPatchRow(patch string) (before, after string) {
	marked := regexp.MustCompile(`(?s)[ \t]*` + regexp.QuoteMeta(patchRowBegins) + `.*?` + patchRowEnds + `(\r?\n)?`)
	span := marked.FindStringIndex(patch)
	if span == nil {
		return patch, ""
	}
	start, end := span[0], span[1]
	before = patch[:start]
	if !strings.HasSuffix(patch[start:end], "\n") {
		// A row with no newline after it was given one before it, which goes with it.
		before = strings.TrimSuffix(before, "\n")
		before = strings.TrimSuffix(before, "\r")
	}
	return before, patch[end:]
}

// readPatch returns how many rows a patch file has, and how they are indented.
func readPatch(patch string) (rows int, indent string, err error) {
	if !utf8.ValidString(patch) {
		return 0, "", errors.New("it is not UTF-8")
	}
	file, err := parser.ParseBytes([]byte(strings.TrimPrefix(patch, byteOrderMark)), 0)
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n") // the other lines quote the file
		return 0, "", fmt.Errorf("it is not valid YAML: %s", reason)
	}
	if len(file.Docs) == 0 || (len(file.Docs) == 1 && file.Docs[0].Body == nil) {
		return 0, "", nil
	}
	list, ok := file.Docs[0].Body.(*ast.SequenceNode)
	if !ok || len(file.Docs) > 1 {
		return 0, "", errors.New("it is not one list")
	}
	if !list.IsFlowStyle {
		indent = strings.Repeat(" ", list.Start.Position.Column-1)
	}
	return len(list.Values), indent, nil
}
