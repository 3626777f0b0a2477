package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/quickjs"
)

// Scripts may import local JavaScript and a few of Node's modules. None of those modules reads or writes a file,
// starts a program or opens a connection.

const (
	// kernelModule is the name under which the session scripts are loaded, joined into one module.
	kernelModule = "cuad:kernel"
	// nodeModulePrefix starts the resolved name of each of Node's modules. A script may leave it out.
	nodeModulePrefix = "node:"
)

// resolveModule turns the name in an import into the one under which the engine caches the module, and which
// loadModule is given. The name of a file ends in the job's number, so that an edited file is read again by the next
// job.
func (v *vm) resolveModule(_ *quickjs.VM, importer, name string) (string, error) {
	if name == kernelModule {
		return name, nil
	}
	bareName, hasPrefix := strings.CutPrefix(name, nodeModulePrefix)
	if offersNodeModule(bareName) {
		return nodeModulePrefix + bareName, nil
	}
	advice, isNodeModule := nodeModuleAdvice(bareName)
	if hasPrefix || isNodeModule {
		return "", fmt.Errorf("node:%s is not offered on the built-in runtime; %s", bareName, advice)
	}

	path, err := v.modulePath(importer, name)
	if err == nil && path != "" {
		_, err = v.allowRead(path)
	}
	if err != nil {
		return "", fmt.Errorf("cannot import %s: %w", name, err)
	}
	if !exists(path) {
		return "", fmt.Errorf("Module not found: %s", name) //nolint:staticcheck // This is the vendor's wording.
	}
	extension := filepath.Ext(realPath(path))
	if extension != ".js" && extension != ".mjs" {
		return "", fmt.Errorf("cannot import %s: only .js and .mjs files can be imported", name)
	}
	return fmt.Sprintf("%s?%d", path, v.scriptsRun), nil
}

// loadModule returns the source of a module, given the name that resolveModule made for it.
func (v *vm) loadModule(_ *quickjs.VM, name string) (string, error) {
	if name == kernelModule {
		return embeddedText(sessionScripts...) + ";__cuadHelpers()", nil
	}
	if bareName, ok := strings.CutPrefix(name, nodeModulePrefix); ok {
		return embeddedText(nodeModuleFile(bareName)), nil
	}
	path := name
	if jobSuffix := strings.LastIndexByte(name, '?'); jobSuffix >= 0 {
		path = name[:jobSuffix]
	}
	data, err := v.readFile(path, maxScript)
	if err != nil {
		return "", err
	}
	source, err := readText(bytes.NewReader(data))
	v.rememberSource(source)
	return source, err
}

// nodeModuleFile returns where in embed/ one of Node's modules is, if it is offered.
func nodeModuleFile(bareName string) string {
	return "js/node/" + bareName + ".js"
}

// offersNodeModule reports whether a module is embedded. No name can lead out of the modules' folder, because an
// embedded file system has no path with ".." in it.
func offersNodeModule(bareName string) bool {
	_, err := fs.Stat(embedded, "embed/"+nodeModuleFile(bareName))
	return err == nil
}

// nodeModuleAdvice says what to use in place of a module that is not offered, and whether the name is known to be one
// of Node's. Any other name may be a package's.
func nodeModuleAdvice(bareName string) (advice string, isNodeModule bool) {
	const generalAdvice = "use plain JavaScript, or do it from the shell"
	family, _, _ := strings.Cut(bareName, "/")
	switch family {
	case "fs":
		return "print data with nodeRepl.write and images with nodeRepl.emitImage, " +
			"and keep them with the shell or --out; to read data, import a .js or .mjs file", true
	case "child_process", "worker_threads", "cluster":
		return "run programs from the shell", true
	case "http", "https", "http2", "net", "tls", "dns", "dgram":
		return "reach the network through a page: tab.playwright.evaluate(() => fetch(…))", true
	case "process", "os":
		return "use nodeRepl.cwd, nodeRepl.homeDir and nodeRepl.tmpDir", true
	case "events", "stream", "zlib", "vm", "module", "readline", "querystring", "perf_hooks":
		return generalAdvice, true
	default:
		return generalAdvice, false
	}
}

// modulePath returns the file that an import means. A relative name or a package is looked for from the importing
// file's folder, or from the working directory if the importer is the script itself.
func (v *vm) modulePath(importer, name string) (string, error) {
	folder := v.runtime.resolvePath(".")
	if filepath.IsAbs(importer) {
		folder = filepath.Dir(importer)
	}
	path, _, _ := strings.Cut(name, "?")
	switch {
	case strings.HasPrefix(path, "."):
		return filepath.Join(folder, path), nil
	case filepath.IsAbs(path), strings.HasPrefix(path, "file:"):
		return v.runtime.resolvePath(path), nil
	default:
		return v.findPackage(folder, path)
	}
}

// findPackage returns the file that a package's name stands for, or "" if there is no such package. It looks first in
// the folders that may be read already. In any other it looks only once a person has allowed the package there.
func (v *vm) findPackage(folder, name string) (string, error) {
	name = filepath.Clean(name)
	if !filepath.IsLocal(name) {
		return "", nil
	}
	var unapproved []string
	for _, root := range v.runtime.packageRoots(folder) {
		if v.allowReadBelow(root, true) != nil {
			unapproved = append(unapproved, root)
		} else if path, err := v.findPackageIn(root, name); path != "" || err != nil {
			return path, err
		}
	}
	var refusal error
	for _, root := range unapproved {
		path, err := v.findPackageIn(root, name)
		if path != "" {
			return path, nil
		}
		refusal = cmp.Or(refusal, err)
	}
	return "", refusal
}

// packageRoots returns the folders that were added to the session, and then each node_modules from folder upwards.
func (b *builtin) packageRoots(folder string) []string {
	b.mu.Lock()
	roots := slices.Clone(b.moduleDirs)
	b.mu.Unlock()
	for ; folder != "/"; folder = filepath.Dir(folder) {
		if root := filepath.Join(folder, "node_modules"); isFolder(root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// findPackageIn asks for a package as a whole, so that a person need not allow each of its files.
func (v *vm) findPackageIn(root, name string) (string, error) {
	if err := v.allowReadBelow(filepath.Join(root, packageName(name)), false); err != nil {
		return "", err
	}
	path := filepath.Join(root, name)
	if _, err := v.allowRead(path + "/package.json"); err != nil {
		return "", err
	}
	if entry, ok := v.packageEntry(path); ok {
		return filepath.Join(path, entry), nil
	}
	if exists(path) { // The name is that of a file inside a package.
		return path, nil
	}
	return "", nil
}

// packageName returns the package that an import names, with its scope and without a path inside it.
func packageName(name string) string {
	parts := strings.Split(name, "/")
	if strings.HasPrefix(name, "@") && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}

// A packageManifest is the part of a package.json that says which file an import of the package loads.
type packageManifest struct {
	Exports json.RawMessage `json:"exports"`
	Module  string          `json:"module"`
	Main    string          `json:"main"`
}

// packageEntry returns a package's main file, relative to its folder. It returns false if the folder has no
// package.json that can be read.
func (v *vm) packageEntry(folder string) (string, bool) {
	data, err := v.readFile(filepath.Join(folder, "package.json"), maxScript)
	if err != nil {
		return "", false
	}
	var manifest packageManifest
	if err := json.Unmarshal(data, &manifest); err != nil {
		return "", false
	}
	return cmp.Or(exportedEntry(manifest.Exports), manifest.Module, manifest.Main, "index.js"), true
}

// exportedEntry returns the file that a package's "exports" gives for an import of the package itself, or "" if it
// gives none. The field is either a path, or an object of subpaths or conditions whose values are again of this form.
func exportedEntry(exports json.RawMessage) string {
	var path string
	if err := json.Unmarshal(exports, &path); err == nil {
		return path
	}
	var choices map[string]json.RawMessage
	if err := json.Unmarshal(exports, &choices); err != nil {
		return ""
	}
	for _, key := range []string{".", "import", "default"} {
		if entry := exportedEntry(choices[key]); entry != "" {
			return entry
		}
	}
	return ""
}
