package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// A standInMac is a healthy Mac, as far as doctor can see.
type standInMac struct {
	t       *testing.T
	machine machine
	app     codexApp
	running []vendorProcess
}

const chromeFolder = "Library/Application Support/Google/Chrome"

const standInCodesign = `#!/bin/sh
echo "Identifier=com.openai.codex
Identifier=` + skyID + `
TeamIdentifier=` + vendorTeam + `" >&2`

func newStandInMac(t *testing.T) *standInMac {
	root := t.TempDir()
	home := root + "/Users/ada"
	vendorApp, err := layOutCodexApp(root+"/Applications/ChatGPT.app", "26.1013.5", "")
	must(t, err)
	m := &standInMac{
		t:       t,
		machine: machine{os: "darwin", arch: "arm64", root: root, home: home, codexHome: home + "/.codex"},
		app:     vendorApp,
	}
	m.put(vendorApp.manifest(), `{"platform":"darwin","arch":"arm64"}`)
	m.put(vendorApp.sky()+"/Contents/Info.plist", `{CFBundleIdentifier = "`+skyID+`";}`)
	m.put(vendorApp.modules()+"/@oai/browser-desktop/package.json", "{}")
	m.put(root+"/usr/bin/codesign", standInCodesign)
	m.put(m.chrome("1/host"), "")
	must(t, os.Symlink("1", m.chrome("latest")))
	m.put(m.machine.codexHome+"/auth.json", "{}")
	m.put(m.inHome(chromeFolder, "Default/Extensions/hehggadaopoacecdllhhajmbjkdcmajg/1"), "")
	m.nativeHost(m.chrome("latest/host"))
	m.alwaysAllow("com.apple.TextEdit")
	service := vendorApp.sky() + "/Contents/MacOS/SkyComputerUseService"
	m.put(service, "")
	m.running = []vendorProcess{
		{pid: 7, path: service, started: time.Now().Add(time.Minute)},
		{pid: 8, path: "/x/ChatGPT for Chrome", started: time.Now()},
	}
	return m
}

func (m *standInMac) put(path, content string) { must(m.t, writeAtomic(path, []byte(content), 0o755)) }
func (m *standInMac) drop(path string)         { must(m.t, os.RemoveAll(path)) }

func (m *standInMac) inHome(parts ...string) string {
	return filepath.Join(m.machine.home, filepath.Join(parts...))
}

func (m *standInMac) chrome(name string) string {
	return m.machine.codexHome + "/plugins/cache/openai-bundled/chrome/" + name
}

func (m *standInMac) nativeHost(path string) {
	m.put(m.inHome(chromeFolder, "NativeMessagingHosts/com.openai.codexextension.json"), `{"path":"`+path+`"}`)
}

func (m *standInMac) alwaysAllow(id string) {
	list := m.inHome(skyContainer, "Library/Application Support/Software/ComputerUseAppApprovals.json")
	m.put(list, `{"approvedBundleIdentifiers":["`+id+`"]}`)
}

func (m *standInMac) findings() []finding {
	d := &doctor{machine: m.machine, runtime: runtimeCodex, config: config{Codex: codexConfig{Chrome: true}}}
	d.examineCodex(m.running)
	return d.findings
}

func TestDoctorOnAMac(t *testing.T) {
	for _, f := range newStandInMac(t).findings() {
		// The permissions cannot be read, so they are always a warning.
		if f.Status != healthOK && f.Check != "permissions" {
			t.Errorf("a healthy Mac has %+v", f)
		}
	}
	type mac = *standInMac
	for _, c := range []struct {
		check  string
		want   health
		saying string
		breaks func(mac)
	}{
		{"codex-files", healthFail, "no ChatGPT or Codex app", func(m mac) { m.drop(m.app.bundle()) }},
		{"codex-version", healthSkip, "because of codex-files", func(m mac) { m.drop(m.app.nodeRepl()) }},
		{"codex-files", healthFail, "not supported", func(m mac) { m.drop(m.app.launcher()) }},
		{"codex-files", healthFail, "darwin/x64", func(m mac) {
			m.put(m.app.manifest(), `{"platform":"darwin","arch":"x64"}`)
		}},
		{"codex-version", healthOK, "26.930", func(m mac) {
			m.put(m.app.infoPlist(), `{CFBundleShortVersionString = "26.930.2";}`)
		}},
		{"codex-version", healthWarn, "outside", func(m mac) {
			m.put(m.app.infoPlist(), `{CFBundleShortVersionString = "26.1117.1";}`)
		}},
		{"codex-version", healthWarn, "browser surface", func(m mac) {
			m.put(m.chrome("../unified-computer-use/26.1.1/.mcp.json"), "--require-browser-access")
		}},
		{"codex-signature", healthFail, "not signed", func(m mac) {
			m.put(m.machine.root+"/usr/bin/codesign", "#!/bin/sh\necho TeamIdentifier=OTHER >&2")
		}},
		{"codex-signature", healthWarn, "did not answer in time", func(m mac) {
			m.put(m.machine.root+"/usr/bin/codesign", hangingProgram)
		}},
		{"codex-sandbox", healthFail, "no Codex CLI", func(m mac) { m.drop(m.app.cli()) }},
		{"codex-policy", healthWarn, "requirements.toml", func(m mac) {
			m.put(m.machine.root+"/etc/codex/requirements.toml", "")
		}},
		{"sky-bundle", healthFail, "missing", func(m mac) { m.drop(m.app.sky()) }},
		{"sky-socket", healthOK, "", func(m mac) { m.machine.home = m.machine.root + "/Users/thirteenchars" }},
		{"sky-socket", healthFail, "104 bytes", func(m mac) {
			m.machine.home = m.machine.root + "/Users/fourteen-chars"
		}},
		{"sky-process", healthOK, "not running", func(m mac) { m.running = nil }},
		{"sky-process", healthFail, "before the app's update", func(m mac) {
			m.running[0].started = time.Now().Add(-time.Hour)
		}},
		{"always-list", healthFail, "com.mitchellh.ghostty", func(m mac) { m.alwaysAllow("com.mitchellh.ghostty") }},
		{"browser-service", healthWarn, "missing", func(m mac) { m.drop(m.app.modules() + "/@oai/browser-desktop") }},
		{"browser-service", healthFail, "browser-service.mjs", func(m mac) { m.machine.serviceDir = m.machine.root }},
		{"chrome-plugin", healthFail, "which is gone", func(m mac) { m.drop(m.chrome("1")) }},
		{"chrome-plugin", healthWarn, "missing", func(m mac) { m.drop(m.chrome("latest")) }},
		{"extension", healthWarn, "no browser has", func(m mac) { m.drop(m.inHome(chromeFolder, "Default")) }},
		{"native-messaging", healthWarn, "no browser has", func(m mac) {
			m.drop(m.inHome(chromeFolder, "NativeMessagingHosts"))
		}},
		{"native-messaging", healthWarn, "no program", func(m mac) { m.nativeHost("/nowhere") }},
		{"native-messaging", healthWarn, "lcu", func(m mac) {
			m.put(m.machine.root+"/lcu-native-host", "")
			m.nativeHost(m.machine.root + "/lcu-native-host")
		}},
		{"chrome-host", healthWarn, "not running", func(m mac) { m.running = nil }},
		{"sign-in", healthWarn, "no sign-in", func(m mac) { m.drop(m.machine.codexHome + "/auth.json") }},
	} {
		m := newStandInMac(t)
		c.breaks(m)
		findings := m.findings()
		f := findings[slices.IndexFunc(findings, func(f finding) bool { return f.Check == c.check })]
		lacksFix := f.Fix == "" && (c.want == healthFail || c.want == healthWarn)
		if f.Status != c.want || !strings.Contains(f.Detail, c.saying) || lacksFix {
			t.Errorf("got %+v, want %s saying %q, with a fix", f, c.want, c.saying)
		}
	}
}
