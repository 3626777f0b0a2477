// The walk that builds the tree of what a person can see or use, and the lines in which the tree goes to Go.
//
// The walk visits every element of the page at each observation. So it tries the cheap tests first, reads each
// property once and hands it on, and passes plain arguments in place of objects.

/** The letters of a line's states. Go reads the same letters. */
const STATE = {
  namedByAttribute: "a",
  collapsed: "c",
  current: "C",
  disabled: "d",
  expanded: "e",
  invalid: "i",
  clickable: "k",
  multiline: "m",
  multiple: "M",
  hasPopup: "p",
  settable: "s",
  selected: "S",
  dateOrTime: "t",
  checkable: "x",
  ascending: "<",
  descending: ">",
};

/** @type {Item[]} */
const NO_ITEMS = [];

/** A line of the tree. All items have the same fields from the start, which keeps the walk fast. */
class Item {
  name = "";
  children = NO_ITEMS;
  /** The letters from STATE. */
  states = "";
  /** The raw text of a run of texts or of a clickable element. It shows a change that the name may not show. */
  sourceText = "";
  /** @type {Element | undefined} The table row or list item that this item stands for. */
  rowElement;
  /** @type {Item | undefined} The row that this item is in. */
  row;
  /** Whether this item, or one inside it, can be acted on. */
  usable = false;
  /** @type {Text[] | undefined} The nodes of a run of texts. */
  textNodes;

  // These fields say what Go was told of the item, in which walk, and as which of that walk's lines.
  index = -1;
  depth = 0;
  details = "";
  serial = 0;
  position = 0;

  /**
   * Makes an item with no name and no states.
   * @param {Node} node an element, or the first node of a run of texts
   * @param {string} role
   */
  constructor(node, role) {
    this.node = node;
    this.role = role;
  }
}

/** The walk does not look inside elements with these roles. */
const LEAF_ROLES = setOf("textbox searchbox slider spinbutton img iframe video progressbar meter separator");
/** These roles get a line even with no name and only one child. */
const STRUCTURAL_ROLES = setOf("row cell gridcell columnheader rowheader table grid list dialog alertdialog alert");

/**
 * Returns the raw text of a run. A node that has left the page counts as a character that no text has.
 * @param {Text[]} nodes
 */
const sourceTextOf = (nodes) => collapseSpace(nodes.map((node) => (node.isConnected ? node.data : "\0")).join(""));

/** One pass over the DOM. It joins inline text into runs, and each run becomes one item. */
class Walk {
  /** @type {Text[]} The nodes of the run that is being gathered. */
  #runNodes = [];
  #runText = "";
  #lastNodeText = "";
  /** Whether the run's text has signs that its nodes lack, such as the ~~ around struck text. */
  #runHasMarkup = false;
  #inPreformatted = false;
  #inStruckText = false;
  #everyRole;

  /** @param {boolean} everyRole whether to keep landmarks and the like even if they have only one child */
  constructor(everyRole = false) {
    this.#everyRole = everyRole;
  }

  /** Returns the item of the document, with the whole tree under it. */
  visitDocument() {
    /** @type {Item[]} */
    const items = [];
    const start = document.body ?? document.documentElement;
    if (start) this.visitElement(start, items, false, false);
    this.#endRun(items);
    const isJustBody = items.length === 1 && items[0].node === document.body && items[0].role === "generic";
    const root = new Item(document, "document");
    root.name = collapseSpace(document.title);
    root.children = isJustBody ? items[0].children : items;
    return root;
  }

  /**
   * Adds the items of an element to a list, or its text to the run.
   * @param {Element} el
   * @param {Item[]} into
   * @param {boolean} parentHasPointer whether the parent has the pointer cursor, which this element would inherit
   * @param {boolean} inLabel whether the text here is left out, because it is shown as the name of a control
   */
  visitElement(el, into, parentHasPointer, inLabel) {
    const tag = localNameOf(el);
    if (NEVER_DRAWN.has(tag)) return;
    if (tag === "br") {
      this.#addMarkup(this.#inPreformatted ? "\n" : " ");
      return;
    }
    if (tag === "area") {
      if (roleOf(el) && isVisible(el)) this.#addControl(el, into);
      return;
    }

    const style = styleOf(el);
    const display = style.display;
    if (display === "none") return;
    const isRowGroup = tag === "tbody" || tag === "thead" || tag === "tfoot";
    const isInline = display === "inline" || display === "contents" || isRowGroup;
    const mayClip = !isInline && display !== "table-row" && display !== "table-cell";
    if (mayClip && isClippedAway(el, style)) return;
    const shown = style.visibility === "visible";
    const hasPointer = style.cursor === "pointer";
    const role = shown ? roleOf(el, tag) : "";

    const control = tag === "label" && shown && el instanceof HTMLLabelElement ? el.control : null;
    if (control?.checkVisibility({ visibilityProperty: true })) {
      inLabel ||= !hasAriaName(control);
    } else if (control?.matches(OPERATED_BY_LABEL)) {
      this.#addControl(control, into); // The control is hidden, and a person uses it through this label.
      return;
    }

    const mayBeClickable = shown && !control && !INTERACTIVE_ROLES.has(role) && tag !== "body";
    const clickable = mayBeClickable && ((hasPointer && !parentHasPointer) || reported.clickListeners.has(el));
    const labelled = !role && shown && isLabelledByAttribute(el);
    if (isInline && !role && !clickable && !labelled) {
      const sign = this.#runNodes.length ? raisedOrLoweredSign(el, tag, this.#lastNodeText) : "";
      if (sign) this.#addMarkup(sign);
      this.#visitChildren(el, tag, into, shown, hasPointer, inLabel);
      return;
    }

    this.#endRun(into);
    const item = new Item(el, role || "generic");
    if (tag === "select" && el instanceof HTMLSelectElement) {
      item.children = optionItems(el, role);
    } else if (mayHaveChildItems(el, tag, role)) {
      const wasPreformatted = this.#inPreformatted;
      this.#inPreformatted ||= tag === "pre";
      item.children = [];
      this.#visitChildren(el, tag, item.children, shown, hasPointer, inLabel && !clickable);
      this.#endRun(item.children);
      this.#inPreformatted = wasPreformatted;
    }
    if (role || labelled) setNameAndStates(item);
    if (isRow(tag, role)) item.rowElement = el;
    this.#addItem(item, into, clickable, hasPointer);
  }

  /**
   * Visits what is drawn inside an element. Of a closed <details> that is only the summary.
   * @param {Element} el
   * @param {string} tag
   * @param {Item[]} into
   * @param {boolean} shown
   * @param {boolean} hasPointer
   * @param {boolean} inLabel
   */
  #visitChildren(el, tag, into, shown, hasPointer, inLabel) {
    const onlySummary = tag === "details" && !el.hasAttribute("open");
    const keepsText = shown && !inLabel && !onlySummary;
    /** @param {Node} child */
    const visit = (child) => {
      if (isElement(child)) {
        if (!onlySummary || localNameOf(child) === "summary") this.visitElement(child, into, hasPointer, inLabel);
      } else if (keepsText && isText(child)) {
        this.#addText(child);
      }
    };
    const wasStruck = this.#inStruckText;
    this.#inStruckText ||= tag === "del" || tag === "s" || tag === "strike";
    eachChild(el, visit, tag);
    this.#inStruckText = wasStruck;
  }

  /**
   * Adds a text node to the run. White space alone does not start a run.
   * @param {Text} node
   */
  #addText(node) {
    const text = node.data;
    if (!text || (!this.#runNodes.length && !/\S/.test(text))) return;
    this.#runNodes.push(node);
    this.#lastNodeText = text;
    if (this.#inStruckText) this.#addMarkup(text.replace(/\S(.*\S)?/s, "~~$&~~"));
    else this.#runText += text;
  }

  /** @param {string} text */
  #addMarkup(text) {
    this.#runText += text;
    this.#runHasMarkup = true;
  }

  /** @param {Item[]} into */
  #endRun(into) {
    if (!this.#runNodes.length) return;
    const name = this.#inPreformatted ? this.#runText.trim() : collapseSpace(this.#runText);
    if (name) {
      const item = new Item(this.#runNodes[0], "text");
      item.name = name;
      item.sourceText = this.#inPreformatted || this.#runHasMarkup ? sourceTextOf(this.#runNodes) : name;
      item.textNodes = this.#runNodes;
      into.push(item);
    }
    this.#runNodes = [];
    this.#runText = "";
    this.#runHasMarkup = false;
  }

  /**
   * Adds a control's item without looking inside the control.
   * @param {Element} control
   * @param {Item[]} into
   */
  #addControl(control, into) {
    this.#endRun(into);
    into.push(namedItem(control, roleOf(control)));
  }

  /**
   * Adds an item to a list. One that says nothing itself and has a single child gives way to that child.
   * @param {Item} item
   * @param {Item[]} into
   * @param {boolean} clickable
   * @param {boolean} hasPointer
   */
  #addItem(item, into, clickable, hasPointer) {
    const { role, children } = item; // These are the children before any is dropped.
    const holdsUsable = children.some((child) => child.usable);
    // A listener above other controls is nearly always there for their sake.
    if (clickable && (hasPointer || !holdsUsable)) markClickable(item, holdsUsable);
    dropRepeatedText(item);

    let needsLine = saysSomething(item) || children.length > 1;
    if (STRUCTURAL_ROLES.has(role)) needsLine ||= children.length > 0 || TABULAR_ROLES.has(role);
    else if (this.#everyRole) needsLine ||= children.length > 0 && role !== "generic";
    item.usable ||= holdsUsable;
    if (needsLine) {
      into.push(item);
    } else if (children.length) {
      children[0].rowElement ??= item.rowElement;
      into.push(children[0]);
    }
  }
}

/**
 * Walks one element by itself, and returns its first item, if it has any.
 * @param {Element} el
 * @param {boolean} parentHasPointer
 */
function walkElement(el, parentHasPointer) {
  /** @type {Item[]} */
  const items = [];
  new Walk().visitElement(el, items, parentHasPointer, false);
  return items.at(0);
}

/**
 * Reports whether an element hides all that is in it, as a collapsed panel of no height does.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 */
function isClippedAway(el, style) {
  if (el.getAttribute("hidden") === "until-found") return true;
  if (style.overflowY === "visible" || el === document.body || !el.firstChild) return false;
  if (el.clientHeight && el.clientWidth) return false;
  // What is fixed or absolute escapes the clipping, unless it is positioned against something inside.
  return [...el.querySelectorAll("*")].every((inner) => {
    if (!/^(fixed|absolute)$/.test(styleOf(inner).position)) return true;
    return inner instanceof HTMLElement && el.contains(inner.offsetParent);
  });
}

/**
 * Reports whether an element with no role has a label, or is an empty icon with a title.
 * @param {Element} el
 */
function isLabelledByAttribute(el) {
  return el.hasAttribute("aria-label") || (el.hasAttribute("title") && !firstChildOf(el) && isVisible(el));
}

/**
 * Reports whether the walk has to look inside an element. A button or a link with only text in it has that as its name.
 * @param {Element} el
 * @param {string} tag
 * @param {string} role
 */
function mayHaveChildItems(el, tag, role) {
  if (LEAF_ROLES.has(role) || tag === "input") return false;
  return !ROLES_NAMED_BY_CONTENT.has(role) || Boolean(el.firstElementChild || shadowOf(el));
}

const CLASS_AS_NAME_LIMIT = 40;

/**
 * Marks an item that has no control's role as clickable, unless there is nothing of it to see.
 * @param {Item} item
 * @param {boolean} holdsUsable
 */
function markClickable(item, holdsUsable) {
  const el = /** @type {Element} */ (item.node);
  const isEmpty = item.children.length === 0;
  if (isEmpty && !isVisible(el)) return;
  item.states += STATE.clickable;
  item.usable = true;
  if (!holdsUsable) item.sourceText = collapseSpace(el.textContent ?? "");
  // Often only the class tells one icon from another.
  if (isEmpty) item.name ||= nameOf(el, "", true) || truncate(attributeOf(el, "class"), CLASS_AS_NAME_LIMIT);
}

/**
 * Drops the children that only repeat an item's name or value. A cell or a control with no name takes that of its only
 * text.
 * @param {Item} item
 */
function dropRepeatedText(item) {
  const { role, children } = item;
  const namedByContent = ROLES_NAMED_BY_CONTENT.has(role);
  if (namedByContent && item.states.includes(STATE.namedByAttribute)) {
    item.children = children.filter((child) => child.usable || child.name !== item.name);
  } else if (namedByContent || role === "combobox") {
    item.children = children.filter((child) => child.usable);
  } else if (children.length === 1 && children[0].role === "text" && !item.name) {
    if (!item.usable && !TABULAR_ROLES.has(role)) return;
    item.name = children[0].name;
    item.children = NO_ITEMS;
  }
}

/**
 * Reports whether an item is worth a line for its own sake.
 * @param {Item} item
 */
function saysSomething({ usable, name, role, node }) {
  if (usable || name) return true;
  if (role === "img") return node instanceof HTMLCanvasElement;
  return LEAF_ROLES.has(role) && role !== "separator";
}

/**
 * Returns the children of a <select>. The options of a drop-down are in a menu, which has no element of its own.
 * @param {HTMLSelectElement} select
 * @param {string} role
 */
function optionItems(select, role) {
  const options = [...select.options].filter((option) => !option.hidden).map((option) => namedItem(option, "option"));
  if (role !== "combobox" || !options.length) return options;
  // The first option's text node is no other item's, so the menu can keep its index by it.
  const menu = new Item(options[0].node.firstChild ?? new Text(), "menu");
  menu.children = options;
  menu.usable = true;
  return [menu];
}

/**
 * Returns an item with its name and its states, but no children.
 * @param {Element} el
 * @param {string} role
 */
function namedItem(el, role) {
  const item = new Item(el, role);
  setNameAndStates(item);
  return item;
}

/** @param {Item} item */
function setNameAndStates(item) {
  const el = /** @type {Element} */ (item.node);
  const role = item.role;
  const { name, fromAttribute } = computeName(el, role);
  item.name = name;
  item.states = fromAttribute ? STATE.namedByAttribute : "";
  if (INTERACTIVE_ROLES.has(role)) {
    item.usable = true;
    item.states += controlStates(el, role);
  } else if (role === "iframe") {
    item.usable = true;
  } else if (role === "columnheader") {
    if (el.matches("[aria-sort=ascending]")) item.states += STATE.ascending;
    else if (el.matches("[aria-sort=descending]")) item.states += STATE.descending;
  }
}

/**
 * Returns the letters of a control's states.
 * @param {Element} el
 * @param {string} role
 */
function controlStates(el, role) {
  const expanded = expandedState(el);
  const disabled = isDisabled(el);
  const checkable = isCheckable(el, role);
  let states = "";
  if (expanded !== undefined) states += expanded ? STATE.expanded : STATE.collapsed;
  if (disabled) states += STATE.disabled;
  if (checkable) states += STATE.checkable;
  if (isSelected(el)) states += STATE.selected;
  if (isAriaSet(el, "aria-current")) states += STATE.current;
  if (role === "link" || role === "option") return states;

  const isSelect = el instanceof HTMLSelectElement;
  const settable = checkable || isSelect || ((takesText(el) || isPicker(el)) && !isReadOnly(el));
  const hasPopup = isSelect ? role === "combobox" : role === "button" && isAriaSet(el, "aria-haspopup");
  if (settable && !disabled) states += STATE.settable;
  if (hasPopup) states += STATE.hasPopup;
  if (isSelect && el.multiple) states += STATE.multiple;
  if (isAriaSet(el, "aria-invalid")) states += STATE.invalid;
  if (role !== "textbox") return states;

  if (!(el instanceof HTMLInputElement)) states += STATE.multiline;
  else if (isPicker(el) && el.type !== "color") states += STATE.dateOrTime;
  return states;
}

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

const DOCUMENT_URL_LIMIT = 2000;

/**
 * Returns the fields of an item's line that follow its name, each with a tab before it.
 * @param {Item} item
 * @param {boolean} hrefAsWritten whether a link's address is left unresolved
 */
function detailsOf({ node, role, name, usable, states }, hrefAsWritten) {
  if (role === "document") return `\t\t${truncate(location.href, DOCUMENT_URL_LIMIT)}`;
  if (role === "text" || TABULAR_ROLES.has(role) || !isElement(node)) return "";
  if (role === "heading") return `\t${levelOf(node)}`;
  if (role === "link") {
    const href = node instanceof HTMLAnchorElement && !hrefAsWritten ? node.href : node.getAttribute("href");
    return `\t\t${escapeField(href)}`;
  }
  if (role === "iframe") return `\t\t\t\t\t\t${reported.frameIds.get(node) ?? ""}`;
  if (!INTERACTIVE_ROLES.has(role) && !RANGE_ROLES.has(role)) {
    const needsId = role === "form" || (usable && !name && states.includes(STATE.clickable));
    return needsId ? `\t\t\t\t${escapeField(node.getAttribute("id"))}` : "";
  }
  const value = escapeField(valueOf(node, role));
  const placeholder = escapeField(node.getAttribute("placeholder"));
  const id = escapeField(node.getAttribute("id"));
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
   * @param {Item} item
   * @param {number} depth
   * @param {Item | undefined} row the row around the item
   * @param {boolean} rowWasReused whether that row holds another record than at the last walk
   */
  add(item, depth, row, rowWasReused) {
    const last = lastItems.get(item.node);
    if (!this.#everyRole && last?.serial === this.serial) return; // A control with two labels is met twice.
    const record = recordOf(item);
    if (item.rowElement && record.length) {
      row = item;
      rowWasReused = !isSameRecord(item.rowElement, lastRecords.get(item.rowElement) ?? record, record);
      lastRecords.set(item.rowElement, record);
    }
    const keepsIndex =
      last && last.index >= this.#floor && saysTheSame(last, item) && !(rowWasReused && actsOnItsRow(item));

    item.row = row;
    item.index = keepsIndex ? last.index : this.nextIndex++;
    item.depth = depth;
    item.details = detailsOf(item, this.#everyRole);
    item.serial = this.serial;
    item.position = this.items.length;
    this.items.push(item);
    lastItems.set(item.node, item);

    if (keepsIndex && last.serial === this.#since && hasSameLine(last, item)) this.#referToLine(last.position);
    else this.#lines.push(lineOf(item));
    for (let i = 0; i < item.children.length; i++) this.add(item.children[i], depth + 1, row, rowWasReused);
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
  listing.add(new Walk(request.everyRole).visitDocument(), 0, undefined, false);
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
