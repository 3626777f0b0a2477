// The text of an element as lines. innerText will not do: it has a blank line after each paragraph, it takes a
// placeholder for text, and it does not say which node a character is in.

/** @typedef {Text | "\n"} TextPiece A text node, or a line break that an element makes. */

/**
 * Reports whether an element inside a text is no part of it, as a gutter, a placeholder or a drawn caret is not.
 * @param {Element} el
 */
function isBesideText(el) {
  const style = styleOf(el);
  if (NEVER_DRAWN.has(localNameOf(el)) || style.display === "none" || style.visibility !== "visible") return true;
  if (builtIns(el).getAttribute("contenteditable") === "false" && style.pointerEvents === "none") return true;
  if (style.position === "absolute" && builtIns(el).innerHTML === "&nbsp;") return true;
  return isAriaHidden(el) && (style.position === "absolute" || style.userSelect === "none");
}

/**
 * Returns the text nodes in an element, with the line breaks between them.
 * @param {Element} root
 */
function textPieces(root) {
  /** @type {TextPiece[]} */
  const pieces = [];
  let isLineOpen = false;
  const endLine = () => {
    if (isLineOpen) pieces.push("\n");
    isLineOpen = false;
  };
  /** @param {Node} node */
  const enter = (node) => {
    if (isText(node)) {
      if (!isLineOpen && !/[^ \t\r\n]/.test(node.data) && collapsesSpace(node)) return undefined;
      pieces.push(node);
      if (node.data) isLineOpen = !node.data.endsWith("\n") || collapsesSpace(node);
      return undefined;
    }
    if (!isElement(node) || isBesideText(node)) return undefined;
    if (localNameOf(node) === "br") {
      isLineOpen = true;
      endLine();
      return undefined;
    }
    const isBlock = !/^(inline|contents|ruby|math)/.test(styleOf(node).display);
    if (isBlock) endLine();
    return isBlock;
  };
  traverse(root, true, enter, (isBlock) => isBlock && endLine());
  return pieces;
}

/** @param {Element} el */
const keepsSpace = (el) => styleOf(el).getPropertyValue("white-space-collapse") !== "collapse";

/** @param {Text} node */
const collapsesSpace = (node) => !keepsSpace(nearestElement(node));

/** @param {TextPiece} piece */
const dataOf = (piece) => (piece === "\n" ? piece : piece.data);

/**
 * Undoes what editors do to draw a text: they keep spaces apart as no-break ones, and hold empty lines open with
 * characters of no width.
 * @param {string} text
 */
const withPlainSpaces = (text) => text.replaceAll("\u00a0", " ").replace(/[\u200b\ufeff]/g, "");

/**
 * Returns the text that an element shows, with one line break for each line or paragraph.
 * @param {Element} el
 */
function richText(el) {
  // Until the end, a run of white space that is drawn as one space or as none is a NUL, which no page's text has.
  const marked = textPieces(el).map((piece) =>
    piece !== "\n" && collapsesSpace(piece) ? piece.data.replace(/[ \t\r\n]+/g, "\0") : dataOf(piece),
  );
  const text = marked.join("").replace(/^\0+|\0+$/gm, "");
  return withPlainSpaces(text.replace(/\0+/g, " ")).replace(/\n$/, "");
}

/**
 * Returns the selection, if it is inside an element.
 * @param {Element} el
 */
function selectedRangeIn(el) {
  const selection = /** @type {Document} */ (rootOf(el)).getSelection();
  const range = selection?.rangeCount ? selection.getRangeAt(0) : undefined;
  return range && builtIns(el).contains(range.commonAncestorContainer) ? range : undefined;
}

/**
 * Returns the text of an element before the selection and after it. Each run of white space is one space,
 * and the breaks between its blocks are left out.
 * @param {Element} el
 * @returns {[before: string, after: string]}
 */
function textAroundSelection(el) {
  const range = selectedRangeIn(el);
  let before = "";
  let after = "";
  for (const piece of textPieces(el)) {
    if (piece === "\n") continue;
    if (!range || rootOf(piece) !== rootOf(el)) {
      before += piece.data;
      continue;
    }
    if (piece === range.startContainer) before += piece.data.slice(0, range.startOffset);
    else if (range.comparePoint(piece, 0) < 0) before += piece.data;
    if (piece === range.endContainer) after += piece.data.slice(range.endOffset);
    else if (range.comparePoint(piece, 0) > 0) after += piece.data;
  }
  return [withPlainSpaces(before).replace(/\s+/g, " "), withPlainSpaces(after).replace(/\s+/g, " ")];
}
