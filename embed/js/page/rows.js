// Whether an index still means what it meant when it was observed.
//
// For most nodes it is enough that they say the same. But frameworks give a row another record and keep its nodes, so
// "Remove" alone does not say what it removes. Such a control keeps its index only while its row holds the same record.
// A record is the list of the texts in a row.

/**
 * Reports whether an element is a table row or a list item, by its tag or by its role.
 * @param {string} tag
 * @param {string} role
 */
const isRow = (tag, role) => tag === "tr" || tag === "li" || role === "row" || role === "listitem";

/** @param {Item} item */
function actsOnItsRow({ role, states }) {
  return role === "button" || states.includes(STATE.checkable) || states.includes(STATE.clickable);
}

/** @type {WeakMap<Element, string[]>} The record that each row held at the last walk. */
const lastRecords = new WeakMap();
/** @type {string[]} */
const NO_RECORD = [];

/**
 * Returns the record of an item that stands for a row. A list item that only wraps a button has none, and is part of
 * the row around it.
 * @param {Item} item
 */
function recordOf(item) {
  if (!item.rowElement) return NO_RECORD;
  if (!INTERACTIVE_ROLES.has(item.role)) return rowTexts(item);
  return item.node === item.rowElement ? [item.name] : NO_RECORD;
}

/**
 * Returns what a row says. Links count, but other controls and nested rows do not.
 * @param {Item} item
 */
function rowTexts(item) {
  const texts = [];
  const pending = item.children.toReversed();
  for (let child = pending.pop(); child; child = pending.pop()) {
    if (child.rowElement || (INTERACTIVE_ROLES.has(child.role) && child.role !== "link")) continue;
    if (child.name) texts.push(child.name);
    for (let i = child.children.length - 1; i >= 0; i--) pending.push(child.children[i]);
  }
  return texts;
}

/** How many of a record's first texts identify it in a loose comparison. */
const IDENTIFYING_TEXTS = 6;

/**
 * Makes all small numbers alike in each text but the first, since there they are usually counts and totals.
 * @param {string[]} record
 */
function withoutSmallNumbers(record) {
  return record.map((text, i) => (i === 0 ? text : text.replace(/\b\d{1,3}\b/g, "0")));
}

/**
 * Returns a key that is the same for records which a loose comparison cannot tell apart.
 * @param {string[]} record
 */
const looseKeyOf = (record) => withoutSmallNumbers(record.slice(0, IDENTIFYING_TEXTS)).join("\n");

/** @type {WeakMap<Item[], Map<string, Item[]>>} An observation's rows by their loose key, made when first needed. */
const rowsByLooseKey = new WeakMap();

/**
 * Reports whether another row, as it was last observed, could pass for one with this record.
 * @param {Element} row
 * @param {string[]} record
 */
function hasLookalike(row, record) {
  let groups = rowsByLooseKey.get(indexedItems);
  if (!groups) {
    const rows = indexedItems.filter((item) => item.rowElement);
    groups = Map.groupBy(rows, (item) => looseKeyOf(recordOf(item)));
    rowsByLooseKey.set(indexedItems, groups);
  }
  if (!record.length) return false;
  const alike = groups.get(looseKeyOf(record)) ?? [];
  return alike.some((item) => item.rowElement !== row);
}

/**
 * Reports whether a record has all the texts that identify another.
 * @param {string[]} record
 * @param {string[]} other
 */
const hasIdentityOf = (record, other) => other.slice(0, IDENTIFYING_TEXTS).every((text) => record.includes(text));

/** @type {WeakSet<EventTarget>} What has had input since the last walk. */
let touched = new WeakSet();

/** @param {Event} event */
function recordTouch(event) {
  for (const target of event.composedPath()) touched.add(target);
}

for (const type of ["pointermove", "pointerout", "pointerdown", "keydown", "input"])
  addEventListener(type, recordTouch, true);

function forgetTouches() {
  touched = new WeakSet();
}

/**
 * Makes alike the numbers that move on by themselves: times, and amounts with a unit, as in "3 min ago".
 * @param {string} text
 */
const withoutMeasures = (text) => text.replace(/\b\d+(:\d\d)+|\b\d{1,3}(\.\d+)?(?= ?(%|\p{Ll}|[KMG]i?B))/gu, "0");

/**
 * Reports whether a row still holds the same record. After input to the row, text may come or go, as a menu's does,
 * and small numbers may change. Without input only its measures may. Neither holds if that is all that tells the row
 * from another. Any other change may be another record.
 * @param {Element} row
 * @param {string[]} before
 * @param {string[]} after
 */
function isSameRecord(row, before, after) {
  /** @param {(text: string, i: number) => boolean} matches */
  const isAlike = (matches) => before.length === after.length && before.every(matches);
  if (isAlike((text, i) => text === after[i])) return true;
  const isExplained = touched.has(row);
  if (!isExplained && !isAlike((text, i) => withoutMeasures(text) === withoutMeasures(after[i]))) return false;
  const looseBefore = withoutSmallNumbers(before);
  const looseAfter = withoutSmallNumbers(after);
  if (!hasIdentityOf(looseAfter, looseBefore) && !hasIdentityOf(looseBefore, looseAfter)) return false;
  return !hasLookalike(row, before) && !hasLookalike(row, after);
}

/**
 * Reports whether two items of one node are so alike that the node keeps its index.
 * @param {Item} a
 * @param {Item} b
 */
function saysTheSame(a, b) {
  if (a.role !== b.role) return false;
  if (a.role === "document") return true;
  if (a.name === b.name) return a.sourceText === b.sourceText;
  if (differsByStateClass(a, b)) return true;
  // The name of an editor's hidden field may say where the caret is.
  const withoutCaret = (/** @type {Item} */ { name }) => name.replace(/\b(row|line) \d+/i, "");
  return withoutCaret(a) === withoutCaret(b) && isElement(a.node) && Boolean(editorViewOf(a.node));
}

/**
 * Reports whether an element that is named by its classes has only gained or lost some, as it does under the pointer.
 * @param {Item} a
 * @param {Item} b
 */
function differsByStateClass(a, b) {
  if (!isElement(a.node) || a.role !== "generic" || a.sourceText || b.sourceText) return false;
  const [shorter, longer] = [a.name, b.name].sort();
  return longer.startsWith(`${shorter} `) && [shorter, longer].includes(classAsName(a.node));
}

/**
 * Returns the item that has an index. It refuses if the node is gone, or may mean something else than it did.
 * @param {number} index
 */
function itemAt(index) {
  /** @param {string} reason */
  const stale = (reason) => new Refusal(`Accessibility element ${index} is stale or missing: ${reason}; observe again`);
  adoptRename();
  const item = indexedItems.find((candidate) => candidate.index === index);
  if (!item || !builtIns(item.node).isConnected) throw stale("it is no longer on the page");
  const change = changeOfItem(item) || changeOfRow(item);
  if (change) throw stale(change);
  return item;
}

/**
 * Says how an item has changed since it was observed, or returns "" if it says the same.
 * @param {Item} item
 */
function changeOfItem(item) {
  const { node, textNodes, role } = item;
  if (textNodes) return sourceTextOf(textNodes) === item.sourceText ? "" : "its text has changed";
  if (!isElement(node)) return "";
  let fresh;
  if (INTERACTIVE_ROLES.has(role)) {
    fresh = namedItem(node, roleOf(node));
  } else if (item.name || item.sourceText) {
    const parent = parentOf(node);
    fresh = walkElement(node, parent !== null && styleOf(parent).cursor === "pointer");
  }
  if (!fresh || saysTheSame(fresh, item)) return "";
  return `it was ${quote(item.name || item.sourceText)} and is now ${quote(fresh.name || fresh.sourceText)}`;
}

/** How many characters of a record a message quotes. */
const QUOTED_RECORD_LIMIT = 120;

/** @param {string[]} record */
const quoteRecord = (record) => quote(truncate(record.join(" "), QUOTED_RECORD_LIMIT));

/**
 * Says how a control's row has changed since it was observed, or returns "" if it holds the same record.
 * @param {Item} control
 */
function changeOfRow(control) {
  const { row } = control;
  if (!row?.rowElement || !actsOnItsRow(control)) return "";
  const fresh = walkElement(row.rowElement, false);
  const before = recordOf(row);
  const after = fresh ? recordOf(fresh) : NO_RECORD;
  if (isSameRecord(row.rowElement, before, after)) return "";
  return `its row said ${quoteRecord(before)} and now says ${quoteRecord(after)}`;
}
