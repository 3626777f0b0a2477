package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/quickjs"
)

// Scripts may import local JavaScript and a few of Node's modules. None of them
// reads other files, writes one, starts a program or opens a connection.

const kernelModule = "cuad:kernel"

// nodeModules lists what each offered module exports; embed/js/session/node.js has the code.
var nodeModules = map[string]string{
	"assert":          assertExports,
	"assert/strict":   assertExports,
	"buffer":          "Buffer",
	"crypto":          "randomUUID, randomBytes, getRandomValues",
	"path":            "sep, join, resolve, normalize, dirname, basename, extname, isAbsolute, relative",
	"timers/promises": "setTimeout",
	"url":             "URL, URLSearchParams, fileURLToPath, pathToFileURL",
	"util":            "inspect, format, isDeepStrictEqual, TextEncoder, TextDecoder",
}

const assertExports = "ok, equal, notEqual, strictEqual, notStrictEqual, deepEqual, deepStrictEqual, notDeepStrictEqual, match, doesNotMatch, throws, rejects, fail, strict, AssertionError"

// insteadOf says what to use for each Node module that is not offered.
func insteadOf(module string) (advice string, isNode bool) {
	switch name, _, _ := strings.Cut(module, "/"); name {
	case "fs":
		return "print data with nodeRepl.write and images with nodeRepl.emitImage, and keep them with the shell or --out; to read data, import a .js or .mjs file", true
	case "child_process", "worker_threads", "cluster":
		return "run programs from the shell", true
	case "http", "https", "http2", "net", "tls", "dns", "dgram":
		return "reach the network through a page: tab.playwright.evaluate(() => fetch(…))", true
	case "process", "os":
		return "use nodeRepl.cwd, nodeRepl.homeDir and nodeRepl.tmpDir", true
	case "events", "stream", "zlib", "vm", "module", "readline", "querystring", "perf_hooks":
	default:
		return "use plain JavaScript, or do it from the shell", false
	}
	return "use plain JavaScript, or do it from the shell", true
}

// resolveModule appends the job's number to a file's name, so that an edited
// module is read again in the next call.
func (v *vm) resolveModule(_ *quickjs.VM, importer, name string) (string, error) {
	bare, prefixed := strings.CutPrefix(name, "node:")
	if advice, isNode := insteadOf(bare); nodeModules[bare] != "" {
		return "node:" + bare, nil
	} else if prefixed || isNode {
		return "", fmt.Errorf("node:%s is not offered on the built-in runtime; %s", bare, advice)
	} else if strings.HasPrefix(name, "cuad:") {
		return name, nil
	}
	folder := v.b.resolve(".")
	if filepath.IsAbs(importer) {
		folder = filepath.Dir(importer)
	}
	path, _, _ := strings.Cut(name, "?")
	switch {
	case strings.HasPrefix(path, "."):
		path = filepath.Join(folder, path)
	case filepath.IsAbs(path), strings.HasPrefix(path, "file:"):
		path = v.b.resolve(path)
	default:
		path = v.b.findPackage(folder, path)
	}
	if !exists(path) {
		return "", fmt.Errorf("Module not found: %s", name) //nolint:staticcheck // the vendor's wording
	} else if ext := filepath.Ext(realPath(path)); ext != ".js" && ext != ".mjs" {
		return "", fmt.Errorf("cannot import %s: only .js and .mjs files can be imported", name)
	}
	return fmt.Sprintf("%s?%d", path, v.job), nil
}

func (v *vm) loadModule(_ *quickjs.VM, name string) (string, error) {
	if name == kernelModule {
		return embeddedText(sessionScripts...) + ";__cuadHelpers()", nil
	} else if name == "cuad:node" {
		return embeddedText("js/session/node.js") + ";export default nodeModules", nil
	} else if bare, ok := strings.CutPrefix(name, "node:"); ok {
		return fmt.Sprintf(`import all from "cuad:node"; const m = all[%q]; export default m; export const {%s} = m`, bare, nodeModules[bare]), nil
	}
	data, err := readFileUpTo(name[:max(0, strings.LastIndexByte(name, '?'))], maxScript)
	if err != nil {
		return "", err
	}
	return readText(bytes.NewReader(data))
}

// findPackage returns the file that an ES module package means by name.
func (b *builtin) findPackage(folder, name string) string {
	b.mu.Lock()
	roots := slices.Clone(b.modules)
	b.mu.Unlock()
	for ; folder != "/"; folder = filepath.Dir(folder) {
		roots = append(roots, filepath.Join(folder, "node_modules"))
	}
	for _, root := range roots {
		path := filepath.Join(root, name)
		var manifest struct {
			Exports      json.RawMessage
			Module, Main string
		}
		if data, err := readFileUpTo(filepath.Join(path, "package.json"), maxScript); err == nil && json.Unmarshal(data, &manifest) == nil {
			return filepath.Join(path, cmp.Or(exportedEntry(manifest.Exports), manifest.Module, manifest.Main, "index.js"))
		} else if exists(path) {
			return path
		}
	}
	return ""
}

func exportedEntry(exports json.RawMessage) (entry string) {
	var conditions map[string]json.RawMessage
	if json.Unmarshal(exports, &entry) != nil && json.Unmarshal(exports, &conditions) == nil {
		return cmp.Or(exportedEntry(conditions["."]), exportedEntry(conditions["import"]), exportedEntry(conditions["default"]))
	}
	return entry
}
