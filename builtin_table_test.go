package main

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const apiPageFile = "embed/skill/references/api.md"

// signaturesOnAPIPage returns the methods that the API page lists, each as "kind.signature".
//
// A heading of the third level names kinds of object. Each list item below it starts with signatures in code spans,
// which are of those kinds, unless a signature starts with a kind of its own. Prose may follow after a colon.
func signaturesOnAPIPage(t *testing.T) []string {
	codeSpan := regexp.MustCompile("`([^`]+)`")
	listItem := regexp.MustCompile("^- ((?:`[^`]+`†?(?:, )?)+)(?:: .+)?$")
	var kinds [][]string
	var listed []string
	for line := range strings.SplitSeq(readFile(t, apiPageFile), "\n") {
		switch {
		case strings.HasPrefix(line, "### "):
			kinds = codeSpan.FindAllStringSubmatch(line, -1)
		case strings.HasPrefix(line, "## "):
			kinds = nil
		case strings.HasPrefix(line, "- ") && kinds != nil:
			item := listItem.FindStringSubmatch(line)
			if item == nil {
				t.Fatalf("this line of %s is not signatures, then a colon and prose:\n%s", apiPageFile, line)
			}
			for _, span := range codeSpan.FindAllStringSubmatch(item[1], -1) {
				if strings.Contains(span[1], ".") {
					listed = append(listed, span[1])
					continue
				}
				for _, kind := range kinds {
					listed = append(listed, kind[1]+"."+span[1])
				}
			}
		}
	}
	return listed
}

func TestAPIPageListsExactlyTheTable(t *testing.T) {
	unmatched := signaturesOnAPIPage(t)
	for _, op := range compileOperations(operationTable()) {
		if op.isInternal() {
			continue
		}
		wanted := string(op.kind) + "." + op.signature.text
		at := slices.Index(unmatched, wanted)
		if at < 0 {
			t.Errorf("%s lacks %s", apiPageFile, wanted)
			continue
		}
		unmatched = slices.Delete(unmatched, at, at+1)
	}
	for _, extra := range unmatched {
		t.Errorf("%s has %s, which is no row of the table or is listed twice", apiPageFile, extra)
	}
}

func TestEveryNameInASignatureIsDecoded(t *testing.T) {
	common := fieldsOf(reflect.TypeFor[commonArguments]())
	for _, op := range compileOperations(operationTable()) {
		own := fieldsOf(op.function.arguments)
		for _, name := range namesInSignature(op.signature) {
			_, isOwn := own[name]
			_, isCommon := common[name]
			if !isOwn && !isCommon {
				t.Errorf("%s takes %q, but %v has no field with that json tag", op, name, op.function.arguments)
			}
		}
	}
}

func namesInSignature(s signature) []string {
	var names []string
	for _, p := range s.parameters {
		if p.name != "" {
			names = append(names, p.name)
		}
		names = append(names, p.options...)
	}
	return names
}

func TestNoTwoRowsHaveOneKindAndName(t *testing.T) {
	seen := map[string]bool{}
	for _, op := range compileOperations(operationTable()) {
		if seen[op.String()] {
			t.Errorf("%s has two rows", op)
		}
		seen[op.String()] = true
	}
}
