// The clipboard is the runtime's own, so that no page reads or overwrites the desktop's.

/** @typedef {{mimeType: string, text?: string, base64?: string}} ClipboardEntry */

/** Go's binding takes JSON: a list of entries to write, or null to ask for a read. */
const sendClipboard = takeBinding("cuadClipboard");

/** @type {((entries: ClipboardEntry[] | null) => void)[]} The reads that Go has not answered, the oldest first. */
const pendingReads = [];

/** @param {ClipboardEntry[]} entries */
async function writeClipboard(entries) {
  sendClipboard(serialise(entries));
}

/** @returns {Promise<ClipboardEntry[]>} */
function readClipboard() {
  return new native.Promise((resolve, reject) => {
    pendingReads.push((entries) => {
      if (entries) resolve(entries);
      else reject(new DOMException("Read permission denied.", "NotAllowedError"));
    });
    sendClipboard("null");
  });
}

/**
 * Takes Go's answer to the oldest read.
 * @param {ClipboardEntry[] | null} entries null if the page may not read the clipboard
 */
function deliver(entries) {
  pendingReads.shift()?.(entries);
}

/**
 * Returns a blob as an entry: as text if its type is one of text, and else as bytes.
 * @param {string} mimeType
 * @param {Blob} blob
 * @returns {Promise<ClipboardEntry>}
 */
async function entryOfBlob(mimeType, blob) {
  if (mimeType.startsWith("text/")) return { mimeType, text: await blob.text() };
  const bytes = new Uint8Array(await blob.arrayBuffer());
  const latin1 = Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
  return { mimeType, base64: btoa(latin1) };
}

/** @param {ClipboardEntry} entry */
function blobOfEntry({ mimeType, text, base64 }) {
  const contents = text ?? Uint8Array.from(atob(base64 ?? ""), (character) => character.charCodeAt(0));
  return new Blob([contents], { type: mimeType });
}

// Only a secure context has this interface.
if (window.Clipboard) {
  hook(Clipboard.prototype, "writeText", (_, args) => {
    return writeClipboard([{ mimeType: "text/plain", text: `${args[0]}` }]);
  });
  hook(Clipboard.prototype, "readText", async () => {
    const entries = await readClipboard();
    return entries.find((entry) => entry.mimeType === "text/plain")?.text ?? "";
  });
  hook(Clipboard.prototype, "write", async (_, [items]) => {
    const [item] = items;
    const entries = [];
    for (const mimeType of item.types) entries.push(await entryOfBlob(mimeType, await item.getType(mimeType)));
    await writeClipboard(entries);
  });
  hook(Clipboard.prototype, "read", async () => {
    const entries = await readClipboard();
    if (!entries.length) return [];
    const blobs = Object.fromEntries(entries.map((entry) => [entry.mimeType, blobOfEntry(entry)]));
    return [new ClipboardItem(blobs)];
  });
}

hook(Document.prototype, "execCommand", (original, args) => {
  const command = args[0];
  if (!/^(copy|cut)$/i.test(command)) return original(args);
  const type = command.toLowerCase();
  const clipboardData = new DataTransfer();
  const selected = String(getSelection());
  const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
  const handledByPage = !(document.activeElement ?? document).dispatchEvent(event);
  if (!handledByPage) {
    clipboardData.setData("text/plain", selected);
    if (type === "cut") original(["delete"]);
  }
  writeClipboard(clipboardData.types.map((mimeType) => ({ mimeType, text: clipboardData.getData(mimeType) })));
  return true;
});
