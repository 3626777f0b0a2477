package main

import "strings"

// The vendor's runtime reports its errors only as text, so text is all that they can be known by.

// A knownError is a way in which another program fails, with what to do about it.
type knownError struct {
	sign   string // a part of what the program says
	remedy string
}

// findKnownError returns the first entry of known whose sign is in said.
func findKnownError(said string, known []knownError) (knownError, bool) {
	for _, entry := range known {
		if strings.Contains(said, entry.sign) {
			return entry, true
		}
	}
	return knownError{}, false
}

// vendorRemedy returns one line of advice if the runtime's output has a known error, or else "".
func vendorRemedy(output string) string {
	found, _ := findKnownError(output, vendorErrors)
	return found.remedy
}

// Each of these remedies serves for more than one error.
const (
	remedyNoWindow      = "the app has no window to capture; show one, and act by index"
	remedyForbiddenApp  = "the vendor forbids this app, and no approval changes that"
	remedyVersionSkew   = "the runtime and its service differ in version; the user relaunches the app, then: cuad stop"
	remedyManagedPolicy = "a managed policy forbids this; the user asks their administrator"
	remedyBrowserOff    = "this runtime's browser surface is off; for web pages use --runtime builtin"
	remedyReadOnly      = "scripts cannot write files; print the data or emit the image instead"
)

// The order of vendorErrors matters, since the first match wins.
var vendorErrors = []knownError{
	{
		"CUA REPL could not start",
		"the launcher refused its settings, so this build may be unsupported; see: cuad doctor",
	},
	{"expect initialized request", "the runtime got a message before the handshake; please report this"},
	{
		"Trusted RPC package must resolve",
		"the runtime cannot find its modules; check CUA_RUNTIME_DIR with: cuad doctor",
	},
	{
		"Trusted RPC dependency must resolve",
		"the runtime distrusts a service's folder; unset CUA_BROWSER_SERVICE_DIR, then: cuad stop --all",
	},
	{
		"sandbox_apply",
		"the daemon was started inside a sandbox; in an ordinary terminal run: cuad stop --all; cuad start",
	},
	{
		"does not support form elicitation",
		"the runtime did not take cuad's offer to ask for approvals; please report this",
	},
	{"Missing required Codex turn metadata", "the runtime did not take cuad's turn metadata; please report this"},
	{"js execution timed out", "bind the tab or app again and observe; give a slow script a larger --ms"},
	{"js sandbox changed", "the sandbox profile changed between calls; bind the tab or app again"},
	{"js execution reset", "a reset hit the running script; bind again and observe"},
	{
		"trusted Node process exited unexpectedly",
		"the runtime's worker restarts at the next call; observe before you act",
	},
	{"turn-ended handlers timed out", "the last turn's cleanup was slow; the session goes on with a new turn"},
	{
		"native pipe startup failed",
		"the Computer Use service is restarting or stale; repeat a read-only call once, then see: cuad doctor",
	},
	{
		"service startup request failed",
		"launchd holds an old Computer Use job; " +
			"the user finds it with `launchctl list` and removes it with `launchctl remove`",
	},
	{
		"Sender process is not authenticated",
		"the Computer Use service rejects this launch, which cuad does not work around; " +
			"for web pages use --runtime builtin",
	},
	{"timeoutReached", "the app or the service hangs; the user restarts that app, then ChatGPT"},
	{"noWindowsAvailable", remedyNoWindow},
	{"cgWindowNotFound", remedyNoWindow},
	{"error -10006", remedyForbiddenApp},
	{"for safety reasons", remedyForbiddenApp},
	{"error -10009", "macOS has not granted Accessibility and Screen Recording; `cuad doctor` says to which app"},
	{"error -10014", "a macOS permission is being granted; call again when the user is done"},
	{"Computer Use is not active for", "read the app's state before you act on it"},
	{
		"explicitly stopped by the user",
		"the user pressed Stop: stop, and tell them; if it outlasts the turn, they relaunch ChatGPT",
	},
	{"error -10013", remedyVersionSkew},
	{"API version mismatch", remedyVersionSkew},
	{"not allowed on the current browser URL", "the vendor blocks this address, and no approval changes that"},
	{"error -10016", "the user touched the mouse or the keyboard; observe again"},
	{"Ambiguous app identifier", "two apps share that id; pass the app's path"},
	{"error -10020", "the screen is locked; the user unlocks it"},
	{"the current turn ended", "the runtime takes this turn for ended; run: cuad end-turn"},
	{"Computer Use was not approved to", "only a person can approve an app; `cuad log` shows the decision"},
	{"by your organization's policy", remedyManagedPolicy},
	{"enterprise network policy", remedyManagedPolicy},
	{"disabled by your configuration", "the app's own settings forbid this"},
	{"should not be used", "this site was refused; only the user can allow it, in cuad or in the app's own settings"},
	{
		"Codex auth token is unavailable",
		"Chrome needs a ChatGPT sign-in under CODEX_HOME; sign in, or use --runtime builtin",
	},
	{
		"unsupported Codex auth method",
		"Chrome needs a ChatGPT sign-in, not an API key; sign in, or use --runtime builtin",
	},
	{
		"requires caller identity",
		"the runtime's account look-up is off, as lcu leaves it; use --runtime codex or --runtime builtin",
	},
	{"The browser access host is unavailable", browserGated},
	{"cua.getBrowser is not a function", remedyBrowserOff},
	{"cua.createBrowserTab is not a function", remedyBrowserOff},
	{
		"nodeRepl.fetch request failed",
		"the runtime cannot go online; behind a proxy, start the daemon with HTTPS_PROXY set",
	},
	{"Debugger unattached", "Chrome dropped its link to the page; observe again, and tell the user if it lasts"},
	{
		"Could not connect to X11",
		"the vendor's Linux sandbox blocks the display; " +
			"use --runtime builtin, or set `unsandboxed = true` under [codex]",
	},
	{
		"node_repl is unavailable for this model",
		"the vendor has closed its runtime to this use; for web pages use --runtime builtin",
	},
	{"EPERM", remedyReadOnly},
	{"EROFS", remedyReadOnly},
}
