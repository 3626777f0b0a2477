// The browser's own dialogs cannot be seen or answered from outside, and most keep all input from the page while they
// are open. So a call that would open one is put to Go first. If Go refuses, it ends as if a person had cancelled.

/** Go's binding takes the JSON of a prompt's name, and of the id with which to answer it. */
const sendPrompt = takeBinding("cuadPrompt");

/** @type {Record<number, (allowed: boolean) => void>} */
const pendingPrompts = Object.create(null);
let lastPromptId = 0;

/**
 * Asks whether the browser may show a dialog.
 * @param {string} name
 * @param {string} [address] of the app that would be opened
 * @returns {Promise<boolean>}
 */
function mayPrompt(name, address) {
  return new native.Promise((resolve) => {
    pendingPrompts[++lastPromptId] = resolve;
    sendPrompt(serialise({ id: lastPromptId, name, address }));
  });
}

/**
 * Takes Go's answer.
 * @param {{id: number, allowed: boolean}} answer
 */
function answerPrompt({ id, allowed }) {
  pendingPrompts[id]?.(allowed);
  delete pendingPrompts[id];
}

/**
 * Hooks a method that opens a dialog, and whose promise is rejected if a person cancels that.
 * @param {string} className
 * @param {string} method
 * @param {string} cancelledAs the name of the error
 * @param {(args: any[]) => string | undefined} promptOf names the dialog that a call opens, if it opens one
 */
function hookPrompt(className, method, cancelledAs, promptOf) {
  hook(Reflect.get(window, className)?.prototype, method, (original, args) => {
    const name = promptOf(args);
    if (!name) return original(args);
    const ask = async () => {
      if (await mayPrompt(name)) return await original(args);
      throw new native.DOMException("The request was cancelled.", cancelledAs);
    };
    return ask();
  });
}

/** @param {any[]} args */
function credentialPromptOf(args) {
  const options = args[0];
  // A conditional request only offers passkeys in a field's autofill, and a silent one shows nothing.
  if (options?.mediation === "conditional" || options?.mediation === "silent") return undefined;
  if (options?.publicKey) return "passkey";
  return options?.digital || options?.identity?.mode === "active" ? "account" : undefined;
}

hookPrompt("CredentialsContainer", "get", "NotAllowedError", credentialPromptOf);
hookPrompt("CredentialsContainer", "create", "NotAllowedError", credentialPromptOf);
hookPrompt("PaymentRequest", "show", "AbortError", () => "payment");
hookPrompt("Navigator", "share", "AbortError", () => "share");
hookPrompt("EyeDropper", "open", "AbortError", () => "screen");
hookPrompt("MediaDevices", "getDisplayMedia", "NotAllowedError", () => "screen");
hookPrompt("Serial", "requestPort", "NotFoundError", () => "device");
for (const className of ["USB", "HID", "Bluetooth"]) {
  hookPrompt(className, "requestDevice", "NotFoundError", () => "device");
}

const tellWindow = dispatchEvent.bind(window);

// A page prepares for printing, and tidies up afterwards, also if the person cancels.
hook(window, "print", (original, args) => {
  const ask = async () => {
    if (await mayPrompt("print")) return original(args);
    tellWindow(new native.CustomEvent("beforeprint"));
    tellWindow(new native.CustomEvent("afterprint"));
  };
  ask();
});

// A permission prompt leaves the page its input, and a browser with no window refuses it by itself.
// So these calls go through as they are, and Go is only told.

const queryPermission = navigator.permissions?.query.bind(navigator.permissions);

/**
 * @param {any} owner
 * @param {string} method
 * @param {(args: any[]) => string} permissionOf
 */
function hookPermission(owner, method, permissionOf) {
  hook(owner, method, (original, args) => {
    const name = /** @type {PermissionName} */ (permissionOf(args));
    const tell = async () => {
      try {
        if ((await queryPermission({ name })).state !== "granted") mayPrompt(name);
      } catch {
        // This context has no such permission, so the call fails with no prompt.
      }
    };
    tell();
    return original(args);
  });
}

hookPermission(window.Notification, "requestPermission", () => "notifications");
hookPermission(window.PushManager?.prototype, "subscribe", () => "notifications");
hookPermission(window.Geolocation?.prototype, "getCurrentPosition", () => "geolocation");
hookPermission(window.Geolocation?.prototype, "watchPosition", () => "geolocation");
hookPermission(window.MediaDevices?.prototype, "getUserMedia", (args) => (args[0]?.video ? "camera" : "microphone"));
hookPermission(window, "queryLocalFonts", () => "local-fonts");
hookPermission(Navigator.prototype, "requestMIDIAccess", () => "midi");
