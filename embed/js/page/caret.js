// After Chromium inserts text into rich text, it puts the caret one character too far back for each paragraph that it
// inserted, so whatever is typed next would land inside a word. This file moves the caret to where it belongs, and can
// go once Chromium does that itself.

/** How many characters followed the selection before the input. As many must follow the caret after it. */
let lengthAfterCaret = 0;

/**
 * Counts the characters between the selection and the end of the rich text that an element is part of.
 * @param {Element} el
 */
function lengthAfterSelection(el) {
  const host = closest(el, isEditingHost);
  const range = host && selectedRangeIn(host);
  if (!range) return 0;
  const rest = new Range();
  rest.selectNodeContents(host);
  rest.setStart(range.endContainer, range.endOffset);
  return String(rest).length;
}

/** @param {Element} el */
function rememberCaret(el) {
  lengthAfterCaret = lengthAfterSelection(el);
}

/** @param {"forward" | "backward"} direction */
function moveCaret(direction) {
  getSelection()?.modify("move", direction, "character");
}

/**
 * Puts the caret after the text that was inserted since rememberCaret.
 * @param {Element} el
 * @param {string} inserted
 */
function correctCaret(el, inserted) {
  if (isField(el) || hasEditContext(el) || !inserted.includes("\n")) return;
  if (!encloses(closest(el, isEditingHost) ?? el, focusedElement())) return;
  for (let steps = 0; steps < inserted.length && lengthAfterSelection(el) > lengthAfterCaret; steps++) {
    moveCaret("forward");
  }
  // Empty paragraphs at the end have no characters to count. So step over each, and step back if that passed any text.
  for (let i = inserted.length - 1; inserted[i] === "\n"; i--) {
    moveCaret("forward");
    if (lengthAfterSelection(el) < lengthAfterCaret) {
      moveCaret("backward");
      return;
    }
  }
}
