// Frameworks give a row another record and keep its nodes, so "Remove" alone does
// not say what it removes. Such a control keeps its index only while its row
// holds the same record.

/** @param {string} tag @param {string} role */
const isRow = (tag, role) => tag === "tr" || tag === "li" || role === "row" || role === "listitem";

/** @param {Item} item */
const actsOnItsRow = ({ role, states }) => role === "button" || states.includes("x") || states.includes("k");

/** @type {WeakMap<Element, string[]>} what each row held at the last walk */
const records = new WeakMap();
/** @type {string[]} */
const NO_RECORD = [];

/** A list item that is only a button has none, and is part of the row around it. @param {Item} item */
function recordOf(item) {
  if (!item.rowElement) return NO_RECORD;
  if (!INTERACTIVE.has(item.role)) return wordsOf(item);
  return item.node === item.rowElement ? [item.name] : NO_RECORD;
}

/** What a row says, apart from its controls and the rows in it. @param {Item} item @param {string[]} words */
function wordsOf({ items }, words = []) {
  for (const item of items) {
    if (item.rowElement || (INTERACTIVE.has(item.role) && item.role !== "link")) continue;
    if (item.name) words.push(item.name);
    wordsOf(item, words);
  }
  return words;
}

/** Only the start of a row tells records apart. */
const TELLING_WORDS = 6;

/**
 * Text may come or go, as a menu's does, and after the first words small numbers
 * may change, as counts and totals do. Any other change may be another record.
 * @param {string[]} a @param {string[]} b
 */
function isSameRecord(a, b) {
  if (a.every((word, i) => word === b[i])) return true;
  const [was, is] = [a, b].map((words) => words.map((word, i) => (i ? word.replace(/\b\d{1,3}\b/g, "0") : word)));
  /** @param {string[]} some @param {string[]} all */
  const within = (some, all) => some.slice(0, TELLING_WORDS).every((word) => all.includes(word));
  return within(was, is) || within(is, was);
}

/** Says how a control's row has changed since it was observed, if it may be another record's. @param {Item} control */
function changeOfRow(control) {
  const { row } = control;
  if (!row?.rowElement || !actsOnItsRow(control)) return "";
  /** @type {Item[]} */
  const found = [];
  new Walk().element(row.rowElement, found, false, false);
  const [was, is] = [recordOf(row), found.length ? recordOf(found[0]) : NO_RECORD];
  /** @param {string[]} words */
  const quoted = (words) => JSON.stringify(words.join(" ").slice(0, 120));
  return isSameRecord(was, is) ? "" : `its row said ${quoted(was)} and now says ${quoted(is)}`;
}
