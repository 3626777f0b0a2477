// A link to an app, such as zoommtg: or mailto:, opens a dialog of the browser's or the app itself.
// This file keeps a page's own navigations from that. Go does the same for redirects and new tabs.

const BROWSER_SCHEMES = "http https data blob about file filesystem javascript chrome chrome-extension".split(" ");
const BROWSER_ADDRESS = new RegExp(`^(${BROWSER_SCHEMES.join("|")}):`);
const execRegExp = unbound(RegExp.prototype.exec);

/** @type {string | undefined} The address that Go has allowed. */
let allowedAppLink;

Reflect.get(window, "navigation")?.addEventListener("navigate", async (/** @type {any} */ event) => {
  const address = event.destination.url;
  if (execRegExp(BROWSER_ADDRESS, address) || address === allowedAppLink) return;
  event.preventDefault();
  if (!(await mayPrompt("app", address))) return;
  allowedAppLink = address;
  location.href = address;
  allowedAppLink = undefined;
});

// A frame that is made with an app's address has no event for it, and only a policy stops it.
const FRAME_POLICY = `frame-src * ${BROWSER_SCHEMES.join(": ")}:`;
if (document.contentType === "text/html") addPolicy(FRAME_POLICY);
addEventListener("securitypolicyviolation", (event) => {
  if (event.originalPolicy === FRAME_POLICY) mayPrompt("app", "a frame");
});
