// Recognising a code editor, and reading what it draws.
//
// A code editor keeps its text in a model, and draws only the lines that are in view. Either those lines are editable
// themselves, or the input goes to a hidden field that follows the caret.

/** A hidden field is at most this many pixels wide or high, unless it lies behind the text. */
const HIDDEN_FIELD_SIZE = 4;

/** @param {Element} el */
function isTiny(el) {
  const { width, height } = boxOf(el);
  return Math.min(width, height) <= HIDDEN_FIELD_SIZE;
}

/** @param {Element} el */
const hasEditContext = (el) => Boolean(Reflect.get(builtIns(el), "editContext"));

/**
 * Returns the box in which an editor draws its text, if the element is the hidden field of one.
 * @param {Element} el
 * @returns {Element | undefined}
 */
function editorViewOf(el) {
  const usesEditContext = hasEditContext(el);
  if (!usesEditContext && !(el instanceof HTMLTextAreaElement)) return undefined;
  const style = styleOf(el);
  const parent = parentOf(el);
  if (!parent || style.visibility !== "visible" || isAriaHidden(el) || !builtIns(el).checkVisibility())
    return undefined;
  const isClipped = () => styleOf(parent).overflowY !== "visible" && isTiny(parent);
  const isHidden = style.position !== "static" && (Number(style.zIndex) < 0 || isTiny(el) || isClipped());
  if (!isHidden) return usesEditContext ? el : undefined;

  const view = closest(parent, (outer) => !isTiny(outer));
  if (!view || view === document.body || view === document.documentElement) return undefined;
  // A field may be hidden for other reasons: as a trap for robots, or to send the text of an editor with its form.
  if (builtIns(view).querySelector("[contenteditable]:not([contenteditable=false])")) return undefined;
  const isForCode = usesEditContext || builtIns(el).getAttribute("spellcheck") === "false";
  return isForCode || linesBoxOf(view) !== view || builtIns(view).querySelector(":scope > pre") ? view : undefined;
}

/**
 * Reports whether an element is the hidden field of a terminal, whose text is no document to select or to replace.
 * @param {Element} el
 */
const isTerminal = (el) => builtIns(el).getAttribute("aria-multiline") === "false" && Boolean(editorViewOf(el));

/**
 * Reports whether an element has plain blocks for its lines, as a code editor does, and keeps their white space.
 * @param {Element} el
 */
const hasLineBlocks = (el) => builtIns(el).firstElementChild instanceof HTMLDivElement && keepsSpace(el);

/** @type {WeakSet<Element>} The code editors that only their behaviour gave away. */
const provenCodeEditors = new WeakSet();
/** @type {WeakSet<Element>} The text boxes that were given more lines than they drew. */
const provenPartial = new WeakSet();

/**
 * Reports whether an element takes the input of a code editor of either kind.
 * @param {Element} el
 */
function isCodeEditor(el) {
  if (!isEditingHost(el)) return Boolean(editorViewOf(el)) && !isTerminal(el);
  if (provenCodeEditors.has(el)) return true;
  if (!hasLineBlocks(el)) return false;
  const isSetAsCode = builtIns(el).matches("[autocorrect=off]") || /mono/i.test(styleOf(el).fontFamily);
  return (isSetAsCode && builtIns(el).matches("[spellcheck=false]")) || hasGap(el);
}

/**
 * Returns a target with the pointer going to the text of its editor, if it is a hidden field.
 * @param {Resolved} resolved
 */
function asDrawn(resolved) {
  const view = editorViewOf(resolved.el);
  return view ? redirected(resolved, view) : resolved;
}

/**
 * Returns the part of an editor's view that has the lines, which is the largest with the cursor for text.
 * @param {Element} view
 */
function linesBoxOf(view) {
  let largest = { el: view, area: 0 };
  traverse(view, true, (node) => {
    if (!isElement(node) || isField(node)) return undefined;
    if (styleOf(node).cursor !== "text") return true;
    const { width, height } = boxOf(node);
    if (width * height > largest.area && !isTiny(node)) largest = { el: node, area: width * height };
    return undefined;
  });
  return largest.el;
}

/**
 * Returns the elements of an editor's lines from top to bottom, which need not be their order in the document.
 * @param {Element} linesBox
 */
function drawnLines(linesBox) {
  const isOwnText = (/** @type {TextPiece} */ piece) => piece !== "\n" && !isField(nearestElement(piece));
  const first = textPieces(linesBox).find((piece) => isOwnText(piece) && withPlainSpaces(dataOf(piece)).trim());
  if (!first || first === "\n") return [];
  let line = closest(first, (el) => el === linesBox || !styleOf(el).display.startsWith("inline")) ?? linesBox;
  if (line === linesBox) return [line];
  const { height } = boxOf(line);
  for (let outer = parentOf(line); outer && outer !== linesBox; outer = parentOf(line)) {
    if (boxOf(outer).height > height * MAX_LINE_PADDING_RATIO) break;
    line = outer;
  }
  const lines = [...builtIns(parentOf(line) ?? linesBox).children].filter(
    (el) => localNameOf(el) === localNameOf(line) && boxOf(el).height > 0 && !isBesideText(el),
  );
  return lines.sort((a, b) => boxOf(a).top - boxOf(b).top);
}

/** An element around a line that is more than this many times as high holds other lines too. */
const MAX_LINE_PADDING_RATIO = 1.5;

/**
 * Returns the text that the editor of a hidden field draws. Tabs may be spaces in it, and a long line may be wrapped.
 * @param {Element} view
 */
const drawnText = (view) => drawnLines(linesBoxOf(view)).map(richText).join("\n").replace(/\n+$/, "");

/** What editors draw in the place of folded lines. */
const FOLD_MARK = /^"?[…⋯↔]"?$/;

/** @param {Element} line */
function hasFoldMark(line) {
  const spans = [...builtIns(line).querySelectorAll("span")];
  if (spans.some((span) => FOLD_MARK.test(span.textContent))) return true;
  return spans.length > 0 && FOLD_MARK.test(getComputedStyle(spans[spans.length - 1], "::after").content);
}

/**
 * Reports whether editable lines have a gap: an empty block in the place of those out of view, or a fold.
 * @param {Element} host
 */
function hasGap(host) {
  if (!hasLineBlocks(host)) return false;
  const fixedParts = builtIns(host).querySelectorAll(":scope > div, :scope > div > span");
  return [...fixedParts].some((part) => {
    if (part.firstChild)
      return part.getAttribute("contenteditable") === "false" && FOLD_MARK.test(part.textContent ?? "");
    return part instanceof HTMLElement && parseFloat(part.style.height || part.style.width) > 0;
  });
}

/**
 * Reports whether editable lines may not be all that the editor has.
 * @param {Element} host
 */
function mayLackLines(host) {
  if (hasGap(host) || provenPartial.has(host)) return true;
  const gutter = gutterBeside(host);
  // An editor of an unknown build may leave out its last lines with no sign of it.
  return Boolean(gutter && (!isCodeEditor(host) || skipsLines([gutter])));
}

/**
 * Reports whether a text box may have more text than it draws.
 * @param {Element} el
 */
function showsOnlyPart(el) {
  const view = editorViewOf(el);
  if (!view) return !isField(el) && mayLackLines(el);
  const linesBox = linesBoxOf(view);
  const lines = drawnLines(linesBox);
  if (!lines.length) return Boolean(builtIns(view).querySelector("canvas")) && linesBox === view;
  if (lines.some(hasFoldMark) || skipsLines(guttersIn(view, lines[0]))) return true;
  // Some box around the lines is as high as all of the text, so that the editor can scroll.
  const around = [];
  for (let outer = parentOf(lines[0]); outer && outer !== view; outer = parentOf(outer)) around.push(boxOf(outer));
  const first = boxOf(lines[0]);
  const last = boxOf(lines[lines.length - 1]);
  const hasRoomAbove = around.some((box) => first.top - box.top >= first.height);
  const hasRoomBelow = around.some((box) => box.bottom - last.bottom >= last.height);
  // Room below the last line is only blank space if it starts in view.
  return hasRoomAbove || (hasRoomBelow && last.bottom + last.height > boxOf(view).bottom);
}

/**
 * Returns what is left of the items in an editor's view once its lines and its gutter are gone, since the value of its
 * text box stands for those.
 * @param {Item[]} items
 * @param {Element} view
 */
function withoutDrawnLines(items, view) {
  const linesBox = linesBoxOf(view);
  const kept = [];
  const pending = items.toReversed();
  for (let item = pending.pop(); item; item = pending.pop()) {
    const isDrawing = closest(item.node, (el) => el === view || el === linesBox || isAriaHidden(el));
    const isPartOfText = isDrawing !== view || linesBox === view;
    if (item.role === "generic" && (!item.sourceText || encloses(nearestElement(item.node), linesBox))) {
      pending.push(...item.children.toReversed());
    } else if (!isPartOfText || (INTERACTIVE_ROLES.has(item.role) && !isAriaHidden(nearestElement(item.node)))) {
      kept.push(item);
    }
  }
  return kept;
}
