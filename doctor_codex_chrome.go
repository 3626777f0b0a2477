package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The vendor's runtime reaches the user's browser through a chain: its browser service talks to a native-messaging
// host, which the browser starts for the vendor's extension. These are the checks of each link.

const enableChromePlugin = "enable the Chrome plugin in the app once, then restart the browser"

// vendorExtensionIDs are the ids under which the vendor publishes its extension.
var vendorExtensionIDs = []string{"hehggadaopoacecdllhhajmbjkdcmajg", "odlomjlbamekndcpllcnffbgeohgkmjh"}

// browserSettingsGlobs match the browsers' folders among the user's settings, on both systems.
var browserSettingsGlobs = []string{
	"Google/*", "BraveSoftware/*", "[Cc]hromium", "google-chrome*", "Microsoft Edge", "microsoft-edge*",
	"com.operasoftware.Opera", "[Vv]ivaldi",
}

func (c *codexDoctor) examineChrome(onFailure health) {
	c.doctor.examine(onFailure,
		diagnostic{name: "browser-service", needs: "codex-files", run: c.checkBrowserService},
		diagnostic{name: "chrome-plugin", run: c.checkChromePlugin},
	)
	// Native apps work without these.
	c.doctor.examine(healthWarn,
		diagnostic{name: "extension", run: c.checkExtension},
		diagnostic{name: "native-messaging", needs: "extension", run: c.checkNativeMessaging},
		diagnostic{name: "chrome-host", needs: "native-messaging", run: c.checkChromeHost},
		diagnostic{name: "sign-in", run: c.checkSignIn},
	)
}

func (c *codexDoctor) checkBrowserService() finding {
	if c.machine.serviceDir != "" {
		if script := c.machine.browserServiceScript(); !exists(script) {
			return failFinding("CUA_BROWSER_SERVICE_DIR has no "+script, unsetServiceDir)
		}
		return okFinding(absolutePath(c.machine.serviceDir))
	}
	dir := filepath.Join(c.app.modules(), "@oai/browser-desktop")
	if !exists(dir) {
		return warnFinding(dir+" is missing, so Chrome cannot be driven",
			"reinstall the app, set CUA_BROWSER_SERVICE_DIR, or use --runtime builtin")
	}
	return okFinding(dir)
}

func (c *codexDoctor) checkChromePlugin() finding {
	link := filepath.Join(c.machine.pluginCache(), "chrome/latest")
	if exists(link) {
		return okFinding(link)
	}
	if destination, err := os.Readlink(link); err == nil {
		return failFinding(link+" points at "+destination+", which is gone",
			"open the app so that it mends the link, or "+enableChromePlugin)
	}
	return warnFinding(link+" is missing", enableChromePlugin)
}

func (c *codexDoctor) checkExtension() finding {
	for _, id := range vendorExtensionIDs {
		if found := c.globInBrowsers("*/Extensions/" + id); len(found) > 0 {
			return okFinding(found[0])
		}
	}
	return failFinding("no browser has the vendor's extension",
		"install and enable it, or use --runtime builtin for web pages")
}

func (c *codexDoctor) checkNativeMessaging() finding {
	manifests := c.globInBrowsers("NativeMessagingHosts/com.openai.codexextension.json")
	if len(manifests) == 0 {
		return failFinding("no browser has the extension's native-messaging manifest", enableChromePlugin)
	}
	for _, path := range manifests {
		var manifest struct {
			Program string `json:"path"`
		}
		if err := readVendorJSON(path, &manifest); err != nil {
			return failFinding(fmt.Sprintf("%s cannot be read: %v", path, err), enableChromePlugin)
		}
		if !exists(manifest.Program) {
			return failFinding(path+" names no program that exists", enableChromePlugin)
		}
		if strings.HasSuffix(manifest.Program, "lcu-native-host") {
			return warnFinding("lcu has taken over "+path, "to use the vendor's own host, "+enableChromePlugin)
		}
	}
	return okFinding(manifests[0])
}

func (c *codexDoctor) checkChromeHost() finding {
	host, found := c.findRunning(macChromeHostPrefix, linuxChromeHostPrefix)
	if !found {
		return failFinding("the extension's host is not running", "start the browser, or turn the extension off and on")
	}
	return okFinding(fmt.Sprintf("running as process %d", host.pid))
}

func (c *codexDoctor) checkSignIn() finding {
	if !exists(filepath.Join(c.machine.codexHome, "auth.json")) {
		return warnFinding("no sign-in is on file in "+c.machine.codexHome,
			"Chrome needs a ChatGPT sign-in there, which only --live can prove")
	}
	return okFinding("on file, though only --live can prove it")
}

// globInBrowsers returns the paths that match glob in any browser's settings folder.
func (c *codexDoctor) globInBrowsers(glob string) []string {
	root := c.browserSettingsRoot()
	var found []string
	for _, folder := range browserSettingsGlobs {
		// The root stays out of the glob, as a home folder's name may have brackets. The globs are all well formed.
		matches, _ := fs.Glob(os.DirFS(root), folder+"/"+glob)
		for _, match := range matches {
			found = append(found, filepath.Join(root, match))
		}
	}
	return found
}

func (c *codexDoctor) browserSettingsRoot() string {
	if c.machine.os == "darwin" {
		return filepath.Join(c.machine.home, "Library/Application Support")
	}
	if chosen := firstEnv("CHROME_CONFIG_HOME", "XDG_CONFIG_HOME"); chosen != "" {
		return chosen
	}
	return filepath.Join(c.machine.home, ".config")
}
