// The indices of a walk's items, and the lines in which the tree goes to Go.
//
// A line has these fields, with tabs between them, and may end early:
//
//   index, depth, role, states, name, value, url, placeholder, id, help, frame id
//
// The line =FROM-TO stands for the lines at those positions of the walk that Go already has.

/** @param {string | null} text */
function escapeField(text) {
  if (!text) return "";
  return /[\t\n\r]/.test(text) ? text.replace(/\r?\n|\r/g, "\\n").replaceAll("\t", "\\t") : text;
}

const URL_LIMIT = 2000;

/**
 * @param {Element} link
 * @param {boolean} asWritten
 */
function addressOfLink(link, asWritten) {
  const written = builtIns(link).getAttribute("href") ?? "";
  // To resolve a data: address of megabytes takes long, and changes nothing.
  const isResolved = link instanceof HTMLAnchorElement && !asWritten && !written.startsWith("data:");
  return truncate(isResolved ? link.href : written, URL_LIMIT);
}

/**
 * Returns the fields of an item's line that follow its name, each with a tab before it.
 * @param {Item} item
 * @param {boolean} hrefAsWritten whether a link's address is left unresolved
 */
function detailsOf({ node, role, name, usable, states }, hrefAsWritten) {
  if (role === "document") return `\t\t${truncate(location.href, URL_LIMIT)}`;
  if (role === "text" || TABULAR_ROLES.has(role) || !isElement(node)) return "";
  if (role === "heading") return `\t${levelOf(node)}`;
  if (role === "link") return `\t\t${escapeField(addressOfLink(node, hrefAsWritten))}`;
  if (role === "iframe") return `\t\t\t\t\t\t${reported.frameIds.get(node) ?? ""}`;
  if (!INTERACTIVE_ROLES.has(role) && !RANGE_ROLES.has(role)) {
    const needsId = role === "form" || (usable && !name && states.includes(STATE.clickable));
    return needsId ? `\t\t\t\t${escapeField(builtIns(node).getAttribute("id"))}` : "";
  }
  const value = escapeField(valueOf(node, role));
  const placeholder = escapeField(builtIns(node).getAttribute("placeholder"));
  const id = escapeField(builtIns(node).getAttribute("id"));
  const help = escapeField(referencedText(node, "aria-describedby"));
  return `\t${value}\t\t${placeholder}\t${id}\t${help}`;
}

/** @param {Item} item */
function lineOf({ index, depth, role, states, name, details }) {
  return `${index}\t${depth}\t${role}\t${states}\t${escapeField(name)}${details}`;
}

/**
 * Reports whether two items with the same index and role make the same line.
 * @param {Item} a
 * @param {Item} b
 */
const hasSameLine = (a, b) =>
  a.name === b.name && a.depth === b.depth && a.states === b.states && a.details === b.details;

let lastSerial = 0;
/** @type {WeakMap<Node, Item>} What each node was when it was last given an index. */
const lastItems = new WeakMap();
/** @type {Item[]} The items whose indices are valid. */
let indexedItems = [];

/**
 * What Go says when it asks for the tree.
 * @typedef {object} TreeRequest
 * @property {number} next the first index that was never given out
 * @property {number} floor the lowest index that a node may keep
 * @property {number} since the serial of the walk whose lines Go still has
 * @property {boolean} [everyRole] whether the tree is for an ARIA snapshot
 */

/** Gives the items of one walk their indices, and makes their lines. */
class Listing {
  serial = ++lastSerial;
  /** @type {Item[]} */
  items = [];
  /** @type {(string | {from: number, to: number})[]} */
  #lines = [];
  #floor;
  #since;
  #everyRole;

  /** @param {TreeRequest} request */
  constructor({ next, floor, since, everyRole = false }) {
    this.nextIndex = next;
    this.#floor = floor;
    this.#since = since;
    this.#everyRole = everyRole;
  }

  /**
   * Lists an item and all that is under it.
   * @param {Item} root
   */
  addTree(root) {
    const pending = [root];
    for (let item = pending.pop(); item; item = pending.pop()) {
      if (!this.#add(item)) continue;
      for (let i = item.children.length - 1; i >= 0; i--) {
        const child = item.children[i];
        child.depth = item.depth + 1;
        child.row = item.row;
        pending.push(child);
      }
    }
  }

  /**
   * Lists an item whose depth and row are set, and reports whether it was new to this listing.
   * @param {Item} item
   */
  #add(item) {
    const last = lastItems.get(item.node);
    if (!this.#everyRole && last?.serial === this.serial) return false; // A control with two labels is met twice.
    const record = recordOf(item);
    if (item.rowElement && record.length) {
      item.row = item;
      item.holdsOtherRecord = !isSameRecord(item.rowElement, lastRecords.get(item.rowElement) ?? record, record);
      lastRecords.set(item.rowElement, record);
    }
    const rowWasReused = item.row?.holdsOtherRecord;
    const keepsIndex =
      last && last.index >= this.#floor && saysTheSame(last, item) && !(rowWasReused && actsOnItsRow(item));

    item.index = keepsIndex ? last.index : this.nextIndex++;
    item.details = detailsOf(item, this.#everyRole);
    item.serial = this.serial;
    item.position = this.items.length;
    this.items.push(item);
    lastItems.set(item.node, item);

    if (keepsIndex && last.serial === this.#since && hasSameLine(last, item)) this.#referToLine(last.position);
    else this.#lines.push(lineOf(item));
    return true;
  }

  /** @param {number} position */
  #referToLine(position) {
    const range = this.#lines[this.#lines.length - 1];
    if (typeof range === "object" && range.to === position) range.to++;
    else this.#lines.push({ from: position, to: position + 1 });
  }

  text() {
    return this.#lines.map((line) => (typeof line === "string" ? line : `=${line.from}-${line.to}`)).join("\n");
  }
}

/**
 * Returns the tree as lines. A node keeps its index for as long as it says the same, and no index is given out twice.
 * @param {TreeRequest} request
 */
function tree(request) {
  const listing = new Listing(request);
  const { serial, items } = listing;
  adoptRename();
  listing.addTree(new Walk(request.everyRole).visitDocument());
  forgetTouches();
  if (request.everyRole) {
    // A snapshot shows no indices, so it takes none away.
    const byIndex = new Map([...indexedItems, ...items].map((item) => [item.index, item]));
    indexedItems = [...byIndex.values()];
  } else {
    indexedItems = items;
  }
  const focused = document.hasFocus() ? focusedElement() : null;
  const listedFocus = closest(focused, (el) => lastItems.get(el)?.serial === serial && el !== document.body);
  return {
    serial,
    lines: listing.text().toWellFormed(),
    next: listing.nextIndex,
    focus: lastItems.get(listedFocus ?? document)?.index,
    title: document.title.toWellFormed(),
  };
}
