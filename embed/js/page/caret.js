// Having inserted text into rich text, Chromium puts the caret a character too
// far back for each paragraph, so whatever is typed next would land inside a word.

/** How much text followed the selection before the input. */
let following = 0;

/** @param {Element} el */
function textAfterSelection(el) {
  const host = closest(el, isEditingHost);
  const selection = /** @type {Document} */ (rootOf(el)).getSelection();
  if (!host || !selection?.rangeCount) return 0;
  const { endContainer, endOffset } = selection.getRangeAt(0);
  if (!host.contains(endContainer)) return 0;
  const rest = new Range();
  rest.selectNodeContents(host);
  rest.setStart(endContainer, endOffset);
  return String(rest).length;
}

/** @param {Element} el */
const noteCaret = (el) => void (following = textAfterSelection(el));

/** @param {Element} el @param {string} text what was inserted */
function mendCaret(el, text) {
  if (isField(el) || !text.includes("\n") || !encloses(closest(el, isEditingHost) ?? el, focusedElement())) return;
  /** @param {string} direction */
  const step = (direction) => getSelection()?.modify("move", direction, "character");
  for (let left = text.length; left-- && textAfterSelection(el) > following; ) step("forward");
  for (let end = text.length; text[--end] === "\n"; ) {
    step("forward");
    if (textAfterSelection(el) < following) return step("backward");
  }
}
