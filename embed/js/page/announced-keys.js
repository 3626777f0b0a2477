// A field that listens only to keys would show inserted text, and know nothing of it. So the keys of a short text are
// announced by events, which insert nothing and cost no round trip. If the page takes the first for itself, as a till
// does that fills in its own display, the rest follows by real keys.

/** Nobody builds a longer text from single keys. */
const MAX_ANNOUNCED_KEYS = 64;

/** @param {string} key */
function keyEventInit(key) {
  const upper = key.toUpperCase();
  if (/^\d$/.test(key)) return { key, code: `Digit${key}`, keyCode: key.charCodeAt(0) };
  if (/^[a-z]$/i.test(key)) return { key, code: `Key${upper}`, keyCode: upper.charCodeAt(0), shiftKey: key === upper };
  return { key };
}

/**
 * Announces the keys of an entry. If the page takes them over, it changes the entry's way to keys, and returns how
 * many characters of the text the page has had. Else it returns 0.
 * @param {Entry} entry
 */
function announceKeys(entry) {
  const { el, text, before } = entry;
  if (!(el instanceof HTMLInputElement) || roleOf(el) === "combobox" || text.length > MAX_ANNOUNCED_KEYS) return 0;
  let sent = "";
  for (const key of text) {
    // At such a key, a field for tags would make one of the text that is about to be replaced.
    if (before && /[\s,;]/.test(key)) break;
    const init = keyEventInit(key);
    const charCode = key.codePointAt(0);
    const isCancelled =
      sendKeyEvent(el, "keydown", init) || sendKeyEvent(el, "keypress", { ...init, keyCode: charCode, charCode });
    entry.keysDown.push(init);
    const isFirstOfWord = /[a-z\d]/i.test(key) && !/[a-z\d]/i.test(sent);
    sent += key;
    if ((isCancelled && isFirstOfWord) || el.value !== before || focusedElement() !== el) {
      releaseKeys(entry);
      entry.way = "keys";
      entry.ways = ["insert"];
      return [...sent].length;
    }
  }
  return 0;
}

/**
 * Lets go of the keys that were announced. Some pages read a field only then.
 * @param {Entry} entry
 */
function releaseKeys({ el, keysDown }) {
  for (const init of keysDown.splice(0)) sendKeyEvent(el, "keyup", init);
}
