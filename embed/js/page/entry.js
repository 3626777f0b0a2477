// The entry of a text: the way in which it goes in, and what has to be known beforehand to read it back.

/** @typedef {"insert" | "paste" | "keys"} Way How text goes in: all at once, by a paste, or a key at a time. */

/**
 * The text that is being entered.
 * @typedef {object} Entry
 * @property {Element} el
 * @property {string} text
 * @property {"field" | "rich" | "code" | "unreadable"} kind
 * @property {boolean} replaces whether the text is to be all that the element holds
 * @property {Way} way
 * @property {Way[]} ways those to try next if that one fails
 * @property {string} before what the element held
 * @property {[string, string]} around what has to stay before the text and after it
 * @property {boolean} wasPartial whether the element showed only a part of its text
 * @property {HTMLInputElement[]} boxes the boxes of a code, from the element on
 * @property {Node[]} added the nodes that the page has added or changed meanwhile
 * @property {MutationObserver} observer
 * @property {Event} [input] the last event that announced input
 * @property {string} [html] what is pasted in the place of the text
 * @property {string} [model] all the text that a code editor held, if it is being replaced
 * @property {boolean} [wasPasteTaken]
 * @property {Announcement} [announcement]
 */

/** @type {Entry | undefined} */
let entry;

/** @param {Element} el */
function kindOfTextBox(el) {
  if (isCodeEditor(el)) return "code";
  if (!takesText(el) || isTerminal(el)) return "unreadable";
  return isField(el) ? "field" : "rich";
}

/** A box of a code is at most this many pixels wide, or takes at most this many characters. */
const CODE_BOX = { width: 72, characters: 6 };
/** The boxes of a code are at most this many levels below the element that has them all. */
const CODE_BOX_DEPTH = 3;

/** @param {HTMLInputElement} input */
function isSmallBox(input) {
  if (input.maxLength > 0) return input.maxLength <= CODE_BOX.characters;
  return input.offsetWidth > 0 && input.offsetWidth <= CODE_BOX.width;
}

/**
 * Returns a small field and those like it that follow, over which a page may spread a code.
 * @param {Element} el
 */
function codeBoxesFrom(el) {
  if (!(el instanceof HTMLInputElement) || !isSmallBox(el)) return [];
  let outer = parentOf(el);
  for (let level = 0; outer && level < CODE_BOX_DEPTH; level++, outer = parentOf(outer)) {
    const inputs = [...builtIns(outer).querySelectorAll("input")].filter(takesText);
    if (inputs.length < 2) continue;
    const following = inputs.slice(inputs.indexOf(el));
    const end = following.findIndex((input) => !isSmallBox(input));
    return end < 0 ? following : following.slice(0, end);
  }
  return [el];
}

/**
 * Reports whether a text may be a code that has a box for each character. Such boxes pass the focus on at each key.
 * @param {Element} el
 * @param {string} text
 */
function isSpreadCode(el, text) {
  if (!(el instanceof HTMLInputElement) || el.maxLength > 1 || !/^\w{2,}$/.test(text)) return false;
  return codeBoxesFrom(el).length >= text.length;
}

/**
 * Returns the ways to put a text into an element, the best first. A code editor adds indents and brackets to what is
 * typed, and takes a paste as it is. Rich text is the other way round: it drops blank lines from a paste.
 * @param {Element} el
 * @param {string} text
 * @returns {Way[]}
 */
function waysToEnter(el, text) {
  const kind = kindOfTextBox(el);
  if (!text) return ["insert"];
  if (kind === "code") return ["paste", "insert"];
  // An editor that keeps a model of its lines, or of one block, loses track of the lines that the browser inserts.
  if (kind === "rich" && (hasLineBlocks(el) || isOneBlock(el)) && text.includes("\n")) return ["paste", "insert"];
  if (kind === "rich") return ["insert", "paste"];
  // A terminal drops a line break that is no Enter key.
  if (isTerminal(el) || isSpreadCode(el, text)) return ["keys"];
  return needsEveryKey(el, text) ? ["keys", "insert"] : ["insert"];
}

/**
 * Returns what an element holds before its selection and after it.
 * @param {Element} el
 * @returns {[string, string]}
 */
function keptText(el) {
  if (!isField(el)) return textAroundSelection(el);
  if (el.selectionStart === null) return [el.value.replace(String(getSelection()), ""), ""];
  return [el.value.slice(0, el.selectionStart), el.value.slice(el.selectionEnd ?? 0)];
}

/** @param {Event} event */
function handleBeforeInput(event) {
  if (!entry) return;
  if (event.isTrusted && isSurplusInput(entry)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else {
    entry.input = event;
  }
}

/** An entry that failed is never read back, so a page that keeps changing is watched only for this many nodes. */
const MAX_ADDED_NODES = 10000;

/** @type {Promise<unknown> | undefined} A page may be busy with a text until its next frame, and lose a key before. */
let frameAfterEntry;

function endEntry() {
  if (entry && hasAwaitedTimers) frameAfterEntry = nextAnimationFrame();
  entry?.observer.disconnect();
  entry = undefined;
}

/**
 * Starts the entry of a text into the focused element.
 * @param {Element} el
 * @param {string} text
 * @param {{ways: Way[], replaces?: boolean}} how
 */
function startEntry(el, text, { ways: [way, ...ways], replaces = false }) {
  endEntry();
  const kind = kindOfTextBox(el);
  /** @type {Node[]} */
  const added = [];
  const observer = new MutationObserver((records) => {
    for (const { type, target, addedNodes } of records) {
      for (const node of type === "childList" ? addedNodes : [target]) added.push(node);
    }
    if (added.length > MAX_ADDED_NODES) observer.disconnect();
  });
  for (const root of [document, rootOf(el)]) {
    observer.observe(root, { subtree: true, childList: true, characterData: true });
  }
  const isReadable = kind !== "unreadable";
  entry = {
    el,
    text: text.replace(/\r\n?/g, "\n"),
    kind,
    replaces,
    way,
    ways,
    before: isReadable || isPicker(el) ? enteredText(el) : "",
    around: replaces || kind === "code" || !isReadable ? ["", ""] : keptText(el),
    wasPartial: kind === "code" && showsOnlyPart(el),
    boxes: codeBoxesFrom(el),
    added,
    observer,
  };
  addEventListener("beforeinput", handleBeforeInput, true);
  rememberCaret(el);
  expectRename(el);
  return entry;
}

/**
 * Says how Go is to enter the text.
 * @param {Entry} entry
 */
const firstWay = (entry) => ({ way: entry.way, announced: entry.way === "insert" ? expectKeys(entry) : 0 });
