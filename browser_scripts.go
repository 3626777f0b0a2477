package main

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// Each document gets two scripts before its own: one in the page's world, and one in a world of cuad's.

// mainWorldEntry is the object of embed/js/main-world/entry.js.
const mainWorldEntry = "window.__cuad__"

var mainWorldScript = sync.OnceValue(func() string {
	return fmt.Sprintf(`%s || (() => {"use strict";%s})()`,
		mainWorldEntry, joinScripts("js/main-world/", "natives.js", "entry.js"))
})

var isolatedScript = sync.OnceValue(func() string {
	// As a global, getComputedStyle would be looked up in the window for each element of a walk.
	const wrapper = `globalThis.cuad || ((getComputedStyle) => {"use strict";%s})(getComputedStyle)`
	return fmt.Sprintf(wrapper, joinScripts("js/page/", "dom.js", "requests.js"))
})

// joinScripts joins all the scripts of an embedded folder.
// While it loads, a script may use only what it defines itself and what first does. Only last may use all.
func joinScripts(folder, first, last string) string {
	names := []string{folder + first}
	entries, _ := fs.ReadDir(embedded, "embed/"+strings.TrimSuffix(folder, "/")) // embeddedText reports a missing one
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".js") && !slices.Contains([]string{first, last}, name) {
			names = append(names, folder+name)
		}
	}
	return embeddedText(append(names, folder+last)...)
}
