// Copying, cutting and pasting with the runtime's own clipboard, which is not the desktop's.

/** @typedef {Record<string, string>} ClipboardTexts The texts of a clipboard, by MIME type. */

/**
 * Sends an event of the clipboard. It says whether the page took the event, and what the clipboard holds afterwards.
 * @param {Element} el
 * @param {"copy" | "cut" | "paste"} type
 * @param {ClipboardTexts} [texts]
 */
function sendClipboardEvent(el, type, texts = {}) {
  const clipboardData = new DataTransfer();
  for (const [mimeType, text] of Object.entries(texts)) clipboardData.setData(mimeType, text);
  const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
  const taken = !builtIns(el).dispatchEvent(event);
  /** @type {ClipboardTexts} */
  const data = Object.fromEntries(clipboardData.types.map((mimeType) => [mimeType, clipboardData.getData(mimeType)]));
  return { taken, data };
}

/**
 * Copies or cuts at the focus. The page's listeners come first, and may do the work themselves.
 * @param {"copy" | "cut"} type
 * @returns {ClipboardTexts} what was copied or cut
 */
function copySelection(type) {
  const el = focusedElement() ?? document.body;
  const copied = sendClipboardEvent(el, type);
  if (copied.taken) return copied.data;
  const selected = isSecret(el) ? "" : String(getSelection());
  if (!selected) return {};
  if (type === "cut") document.execCommand("delete");
  return { "text/plain": selected };
}

/**
 * Pastes at the focus. Rich text gets the HTML, if there is any. If keys have to come first, this leaves the text for
 * Go to insert, and returns the plan for that.
 * @param {ClipboardTexts} data
 */
async function paste(data) {
  if (entry?.kind === "rich") await waitForSelectionToBeNoted();
  const el = focusedElement() ?? document.body;
  const text = data["text/plain"] ?? "";
  const html = isField(el) || isCodeEditor(el) ? "" : data["text/html"];
  const selectedLength = String(getSelection()).length;
  const pasting = entry?.el === el && entry.way === "paste" ? entry : startEntry(el, text, { ways: ["paste"] });
  // A paste that the script did not ask for is only a way to enter text, and another way follows if it is not taken.
  const isOffer = pasting.ways.length > 0;
  const { taken } = sendClipboardEvent(el, "paste", data);
  pasting.html = html;
  pasting.wasPasteTaken = taken;
  if (taken || isOffer) return {};
  const resolved = resolvedFocus(el);
  if (!takesText(el)) throw new Refusal(`${resolved.describe()} takes no pasted text`);
  checkWritable(resolved);
  if (isField(el)) checkTextFits(resolved, text, el.value.length - selectedLength);
  if (!text && !html) return {};
  if (isField(el) && isTerminal(el)) {
    // A terminal may have read the event without cancelling it. It would take inserted text for typing.
    el.setRangeText(text);
    dispatchPasteInput(el, text);
    return {};
  }
  const announced = expectKeys(pasting);
  if (announced) return { way: "insert", announced };
  const inserted = html ? insertHTML(el, html) : document.execCommand("insertText", false, text);
  if (!inserted) throw new Refusal(`${describeTag(el)} did not take the text`);
  return {};
}

/**
 * Inserts HTML in the place of the selection, and reports whether it did.
 * @param {Element} el
 * @param {string} html
 */
function insertHTML(el, html) {
  try {
    return document.execCommand("insertHTML", false, html);
  } catch {
    // The page requires Trusted Types. They allow HTML that the browser has sanitized, as it does for a real paste.
  }
  const holder = /** @type {HTMLElement & {setHTML?: (html: string) => void}} */ (document.createElement("div"));
  const range = selectedRangeIn(el);
  if (!holder.setHTML || !range) {
    throw new Refusal("the page's policy of Trusted Types forbids inserting HTML; paste the text with no format");
  }
  holder.setHTML(html);
  const fragment = new DocumentFragment();
  fragment.append(...holder.childNodes);
  range.deleteContents();
  range.insertNode(fragment);
  getSelection()?.collapse(range.endContainer, range.endOffset);
  dispatchPasteInput(el, null);
  return true;
}

/**
 * Tells the page of a paste that was made without the browser's help.
 * @param {Element} el
 * @param {string | null} data
 */
function dispatchPasteInput(el, data) {
  const event = new InputEvent("input", { inputType: "insertFromPaste", data, bubbles: true, composed: true });
  builtIns(el).dispatchEvent(event);
}
