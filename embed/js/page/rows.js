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

/** How much of a row's start is compared loosely. */
const TELLING_WORDS = 6;

/** After the first words, small numbers are usually counts and totals. @param {string[]} words */
const blurred = (words) => words.map((word, i) => (i ? word.replace(/\b\d{1,3}\b/g, "0") : word));

/** @param {string[]} words */
const gistOf = (words) => blurred(words.slice(0, TELLING_WORDS)).join("\n");

/** @type {WeakMap<Item[], Map<string, Item[]>>} an observation's rows by their gist, made when first needed */
const rowsByGist = new WeakMap();

/** Whether another row, as last observed, could pass for one with these words. @param {Element} row @param {string[]} words */
function hasLookalike(row, words) {
  const rows = rowsByGist.get(indexed) ?? Map.groupBy(indexed.filter((item) => item.rowElement), (item) => gistOf(recordOf(item)));
  rowsByGist.set(indexed, rows);
  return words.length > 0 && Boolean(rows.get(gistOf(words))?.some((item) => item.rowElement !== row));
}

/**
 * Text may come or go, as a menu's does, and small numbers may change, unless
 * that is all that tells it from another row. Any other change may be another record.
 * @param {Element} row @param {string[]} was @param {string[]} is
 */
function isSameRecord(row, was, is) {
  if (was.length === is.length && was.every((word, i) => word === is[i])) return true;
  const [a, b] = [was, is].map(blurred);
  /** @param {string[]} some @param {string[]} all */
  const within = (some, all) => some.slice(0, TELLING_WORDS).every((word) => all.includes(word));
  return (within(a, b) || within(b, a)) && !hasLookalike(row, was) && !hasLookalike(row, is);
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
  return isSameRecord(row.rowElement, was, is) ? "" : `its row said ${quoted(was)} and now says ${quoted(is)}`;
}
