// Reading back the text that was entered. Where it is not as it was given, Go judges whether it was only reformatted.

/**
 * What became of an entry. With no fields, the text has arrived.
 * @typedef {object} Reading
 * @property {Way} [way] how Go is to try again
 * @property {string} [note]
 * @property {string} [expected] what the element should hold
 * @property {string} [held] what it holds instead
 */

/** An editor may apply or draw an edit some time after the event. This is waited out only for text that is missing. */
const LATE_EDIT_MS = 1000;

/** @param {string} text */
const withoutSpace = (text) => text.replace(/\s+/g, "");

/** @param {string} text */
const withoutLineEnds = (text) =>
  withPlainSpaces(text)
    .replace(/[ \t]+$/gm, "")
    .replace(/\n+$/, "");

/** @type {(text: string, count: number) => string} */
const lastLines = (text, count) => text.split("\n").slice(-count).join("\n");

/** @param {Entry} entry */
const expectedText = ({ around, text }) => around[0] + text + around[1];

/**
 * Reports whether a field holds the text.
 * @param {Entry} entry
 * @param {Field} field
 */
function isInField(entry, field) {
  const { text, around, boxes } = entry;
  const { value, selectionStart, selectionEnd } = field;
  const expected = expectedText(entry).toWellFormed();
  if (value.toWellFormed() === expected) return true;
  // A code may take the place of the one that the boxes held.
  if (boxes.length > 1 && (isSpreadOver(boxes, expected) || (text.length > 1 && isSpreadOver(boxes, text))))
    return true;
  if (entry.replaces) return false;
  // Such a field does not tell where its caret is, and trims its value.
  if (selectionStart === null)
    return value.includes(text.trim()) && value.length >= around[0].length + text.trim().length;
  // The page has suggested how the text goes on, and the next key would replace that.
  const isCompleted = selectionStart === expected.length && selectionEnd === value.length;
  return isCompleted && value.toLowerCase().startsWith(expected.toLowerCase());
}

/**
 * Reports whether the first few boxes of a code hold it between them.
 * @param {HTMLInputElement[]} boxes
 * @param {string} code
 */
function isSpreadOver(boxes, code) {
  const wanted = code.replace(/[\s-]/g, "").toLowerCase();
  let held = "";
  return boxes.some((box) => box.value && (held += box.value.toLowerCase()) === wanted);
}

/**
 * Reports whether rich text holds the text.
 * @param {Entry} entry
 * @param {string} held
 */
function isInRichText(entry, held) {
  const { text, html, replaces, before, added } = entry;
  if (html) return hasTextOfHTML(entry, html, held);
  if (replaces) return withoutLineEnds(held) === withoutLineEnds(text);
  if (!text.trim() && held === before && !added.length) return false;
  const hasLines = withoutLineEnds(held).includes(withoutLineEnds(text).trim());
  const hasAll = withoutSpace(held) === withoutSpace(withPlainSpaces(expectedText(entry)));
  return hasLines && hasAll && keepsOuterSpaces(entry, held);
}

/**
 * Reports whether the spaces at the ends of a text still part it from its neighbours. An editor may trim a paste.
 * @param {Entry} entry
 * @param {string} held
 */
function keepsOuterSpaces({ text, around }, held) {
  const before = /^\s/.test(text) ? around[0].trimEnd().slice(-1) : "";
  const after = /\s$/.test(text) ? around[1].trimStart().slice(0, 1) : "";
  return collapseSpace(held).includes(collapseSpace(withPlainSpaces(before + text + after)));
}

/**
 * Reports whether rich text has the words of pasted HTML. What becomes of the markup is the editor's choice.
 * @param {Entry} entry
 * @param {string} html
 * @param {string} held
 */
function hasTextOfHTML({ around, added }, html, held) {
  const markup = /<(script|style|title)\b.*?<\/\1>|<!--.*?-->|<(?:"[^"]*"|'[^']*'|[^>])*>|&#?\w+;/gis;
  const words = html.replace(markup, " ").split(/\s+/).filter(Boolean);
  const inserted = withoutSpace(held).slice(withoutSpace(around[0]).length);
  return added.length > 0 && words.every((word) => inserted.includes(word));
}

/**
 * Reports whether the lines that a code editor draws have gained the text. Reading those leaves its caret and its
 * suggestions alone.
 * @param {Entry} entry
 * @param {string} drawn
 */
function isInDrawnLines(entry, drawn) {
  const { text, before } = entry;
  if (drawn === before) return false;
  return `${drawn}\n`.includes(text.replace(/\n+$/, "\n")) && !hasGainedMore(entry, drawn);
}

/**
 * Reports whether a code editor has added something of its own to what was typed, such as a closing bracket.
 * @param {Entry} entry
 * @param {string} drawn
 */
function hasGainedMore({ text, before, wasPartial, wasPasteTaken }, drawn) {
  const hasScrolled = wasPartial && (countLines(drawn) !== countLines(before) || changedLines(before, drawn) > 1);
  if (wasPasteTaken || hasScrolled) return false;
  return withoutSpace(drawn).length > withoutSpace(before).length + withoutSpace(text).length;
}

/**
 * Counts the lines in which two texts differ.
 * @param {string} a
 * @param {string} b
 */
function changedLines(a, b) {
  const others = b.split("\n");
  return a.split("\n").filter((line, i) => line !== others[i]).length;
}

/**
 * Reports whether the text has arrived, as far as that shows without asking an editor for its model.
 * @param {Entry} entry
 */
function hasArrived(entry) {
  const { el, kind } = entry;
  if (kind === "code") return isInDrawnLines(entry, enteredText(el));
  if (isField(el)) return isInField(entry, el);
  return isInRichText(entry, enteredText(el)) || isInRichText(entry, textWithNewBlocks(entry));
}

/**
 * Reports whether the page has taken text out of the element for a reason: the Enter key sent it, or it now stands
 * elsewhere, as a message, a tag or a terminal's echo does. The element then holds only what came after that.
 * @param {Entry} entry
 */
function wasTakenOut(entry) {
  const { el, way, input, boxes } = entry;
  // A tag begins with what its field held already.
  const text = isField(el) ? entry.around[0] + entry.text : entry.text;
  const held = (isField(el) ? el.value : enteredText(el)).trim();
  if (entry.kind === "code" || !text.trimEnd().endsWith(held) || held === text.trim()) return false;
  const gone = text.slice(0, text.lastIndexOf(held));
  if (way === "keys" && /\n\s*$/.test(gone) && input) return true;
  if (!held && input && isField(el) && isTiny(el) && !boxes.length) return true;
  if (held && !/[\s,;]$/.test(gone)) return false;
  const elsewhere = addedElsewhere(entry);
  if (isAriaSet(el, "aria-invalid") || elsewhere.some((node) => closest(node, isAlert))) return false;
  const pieces = elsewhere.flatMap((node) => (isElement(node) ? textPieces(node) : isText(node) ? [node] : []));
  const shown = new Set(wordsIn(pieces.map(dataOf).join(" ")));
  return wordsIn(gone).length > 0 && wordsIn(gone).every((word) => shown.has(word));
}

/** @param {string} text */
const wordsIn = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+|\p{S}/gu) ?? [];

/** @param {Entry} entry */
const addedElsewhere = ({ el, added }) => added.filter((node) => builtIns(node).isConnected && !encloses(el, node));

/** @param {Element} el */
const isAlert = (el) => roleOf(el) === "alert";

/**
 * Waits until a test passes, or until an edit cannot be late any more.
 * @param {() => unknown} test
 */
async function waitForEdit(test) {
  const deadline = performance.now() + LATE_EDIT_MS;
  while (!test() && performance.now() < deadline) await nextAnimationFrame();
}

/**
 * Reads back a code editor whose text was replaced.
 * @param {Entry} entry
 * @returns {Promise<Reading>}
 */
async function readReplacedCode(entry) {
  const { el, text, model } = entry;
  // To move the selection would cancel a paste that is still under way.
  await waitForEdit(() => (model ? copiedText(el) !== model : enteredText(el) !== entry.before));
  const whole = wholeText(el);
  if (whole === text.toWellFormed() || (whole === "" && text === "\n")) return {};
  // Rich text may pass for a code editor, and copies its paragraphs in its own way.
  const drawsAll = isEditingHost(el) && !showsOnlyPart(el);
  if (drawsAll && enteredText(el) === text) return {};
  if (whole !== undefined) return { expected: text, held: whole };
  await waitForEdit(() => withoutLineEnds(enteredText(el)) === withoutLineEnds(text));
  return readDrawnEnd(entry);
}

/**
 * Reads back an element that tells no more than it draws, which of a long text may be only the last lines.
 * @param {Entry} entry
 * @returns {Reading}
 */
function readDrawnEnd({ el, text, input, wasPasteTaken }) {
  const held = enteredText(el);
  const [shown, given] = [held, text].map(withoutLineEnds);
  if (shown === given) return {};
  const keepsModel = wasPasteTaken || input?.defaultPrevented || editorViewOf(el);
  if (!keepsModel || countLines(shown) < 2 || !given.endsWith(`\n${shown}`)) return { expected: text, held };
  if (isEditingHost(el)) provenPartial.add(el);
  const lines = `the last ${countLines(shown)} of ${countLines(given)} lines`;
  return { note: `${describeElement(el)} shows only ${lines}; those are right, and the rest cannot be read back` };
}

/**
 * Reads back a code editor whose drawn lines do not show the text. They may be too few, or wrapped.
 * @param {Entry} entry
 * @returns {Reading}
 */
function readInsertedCode(entry) {
  const { el, text, before, input } = entry;
  const drawn = enteredText(el);
  if (hasGainedMore(entry, drawn)) return { expected: text, held: drawn };
  const model = textBeforeCaret(el);
  if (model?.endsWith(text.toWellFormed())) return {};
  if (model !== undefined) return { expected: text, held: lastLines(model, countLines(text)) };
  if (drawn !== before) {
    const isLaidOutAnew = withoutSpace(drawn).includes(withoutSpace(text)) && !/\n./.test(text);
    return isLaidOutAnew ? {} : readDrawnEnd(entry);
  }
  const wasCleared = input && isField(el) && !el.value;
  if (!wasCleared) return { expected: text, held: drawn };
  return { note: `${describeElement(el)} took the text, but does not show it, so it cannot be read back` };
}

/** @param {string} text */
const countBlankLinesAtEnd = (text) => countLines(text.slice(text.trimEnd().length)) - 1;

/**
 * Reads back the end of rich text that has all the words. Editors drop a blank line there, or add one for the caret.
 * @param {Entry} entry
 * @returns {Reading}
 */
function readBlankLinesAtEnd({ el, text, html, replaces, around }) {
  if (html || around[1] || !text.trim()) return {};
  const [shown, given] = [enteredText(el), text].map(countBlankLinesAtEnd);
  // Text that is typed may have blank lines after it that were there before.
  if (replaces ? shown === given : shown >= given) return {};
  const lines = `${shown} blank ${shown === 1 ? "line" : "lines"}`;
  return { note: `the value was reformatted: ${describeElement(el)} ends with ${lines}, not ${given}` };
}

/**
 * Reads back an entry that was made in one way.
 * @param {Entry} entry
 * @returns {Promise<Reading>}
 */
async function readEntry(entry) {
  const { el, kind, replaces, before } = entry;
  if (kind === "code" && replaces) return readReplacedCode(entry);
  const isSettled = () => {
    if (!builtIns(el).isConnected || hasArrived(entry) || wasTakenOut(entry)) return true;
    const held = textWithNewBlocks(entry);
    return held !== before && held !== "" && (kind !== "field" || entry.boxes.length < 2);
  };
  await waitForEdit(isSettled);
  if (kind === "rich" && !hasArrived(entry)) await nextAnimationFrame(); // The editor may still put it right.
  if (!builtIns(el).isConnected) return {};
  if (hasArrived(entry)) return kind === "rich" ? readBlankLinesAtEnd(entry) : {};
  if (wasTakenOut(entry)) return {};
  if (kind === "code") return readInsertedCode(entry);
  if (kind === "rich" && replaces) {
    if (newBlocks(entry).length) return { expected: entry.text, held: textWithNewBlocks(entry) };
    if (!actsAsCodeEditor(el)) return readDrawnEnd(entry);
    entry.kind = "code";
    return readReplacedCode(entry);
  }
  const spread = entry.boxes.length > 1 && entry.way === "keys" ? entry.boxes.map((box) => box.value).join("") : "";
  return { expected: expectedText(entry), held: spread || textWithNewBlocks(entry) };
}

/**
 * Gets ready for the next way of an entry, if there is one that cannot enter the text twice.
 * @param {Entry} entry
 */
function nextWay(entry) {
  const { el, kind, replaces, before, ways } = entry;
  // A page that has changed elsewhere may have taken the text out, and an editor's paste may still be under way.
  const mayBeTaken = kind === "code" ? !replaces : kind === "rich" && addedElsewhere(entry).length > 0;
  const leftNoTrace = enteredText(el) === before && !mayBeTaken;
  const isAllInElement = kind === "rich" && !newBlocks(entry).length;
  const mayRepeat = leftNoTrace || (replaces && (isAllInElement || (kind === "code" && entry.way === "insert")));
  const wasIgnored = entry.way === "paste" && !entry.wasPasteTaken;
  if (!ways.length || !(mayRepeat || wasIgnored) || !encloses(el, focusedElement())) return undefined;
  if (replaces && !wasIgnored) {
    if (kind === "code") entry.model = selectAndCopyAll(el);
    else selectAllText(el);
  }
  entry.wasPasteTaken = false;
  [entry.way, ...entry.ways] = ways;
  return entry.way;
}

/**
 * Refuses an entry that left no trace, or that was cut short.
 * @param {Entry} entry
 */
function checkNotBlocked(entry) {
  const { el, kind, text, way, before, replaces, input, wasPasteTaken } = entry;
  const held = textWithNewBlocks(entry);
  const name = describeElement(el);
  if (isField(el) && held.length === el.maxLength && text.length > held.length - before.length && !replaces) {
    const shown = isSecret(el) ? "something else" : quote(truncate(held, QUOTED_VALUE_LIMIT));
    throw new Refusal(`the text was cut at ${held.length} characters: ${name} now holds ${shown}`);
  }
  if (held !== before || replaces || (input && !input.defaultPrevented && kind !== "code")) return;
  if (kind === "code") throw new Refusal(`${name} did not take the text; the editor may be read-only`);
  const advice = wasPasteTaken ? "refuses a paste; use typeText" : "blocked it";
  const keysAdvice = way === "insert" ? "; pressSequentially sends a key for each character" : "";
  throw new Refusal(`${name} did not take the text: the page ${advice}${keysAdvice}`);
}

/** Reads back the entry under way, and ends it unless there is another way to try. */
async function readBack() {
  const current = entry;
  if (!current) return {};
  const { el, kind, text, way } = current;
  let next;
  try {
    if (!builtIns(el).isConnected || (!text && !current.replaces && !current.html)) return {};
    if (kind === "unreadable") {
      if (isPicker(el)) checkNotBlocked(current);
      return {};
    }
    const restByKeys = endAnnouncement(current);
    if (restByKeys) next = restByKeys.way;
    else if (way === "paste" && !current.wasPasteTaken) next = nextWay(current);
    if (next) return restByKeys ?? { way: next };
    if (way !== "keys" && !current.wasPasteTaken) correctCaret(el, text);
    const { expected, held, note } = await readEntry(current);
    if (expected === undefined || held === undefined) return { note };
    next = nextWay(current);
    if (next) return { way: next };
    checkNotBlocked(current);
    const difference = { name: describeElement(el), expected: expected.toWellFormed(), held: held.toWellFormed() };
    return { difference: { ...difference, kind: current.kind, way, secret: isSecret(el) } };
  } finally {
    if (!next) endEntry();
    adoptRename();
  }
}
