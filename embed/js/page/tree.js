// The walk that builds the tree of what a person can see or use.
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
  control: "u",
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
  let states = STATE.control;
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
