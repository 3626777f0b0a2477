// The walk that builds the tree of what a person can see or use.
//
// The walk visits every element of the page at each observation. So it tries the cheap tests first, and reads
// each property once and hands it on.

/** The walk does not look inside elements with these roles. */
const LEAF_ROLES = setOf("textbox searchbox slider spinbutton img iframe video progressbar meter separator");
/** These roles get a line even with no name and only one child. */
const STRUCTURAL_ROLES = setOf("row cell gridcell columnheader rowheader table grid list dialog alertdialog alert");

/**
 * Returns the raw text of a run. A node that has left the page counts as a character that no text has.
 * @param {Text[]} nodes
 */
const sourceTextOf = (nodes) => collapseSpace(nodes.map((node) => (node.isConnected ? node.data : "\0")).join(""));

/** What the walk knows of an element while it visits the element's children. */
class Visit {
  /** @type {Item | undefined} The element's own item. An element whose text runs on with its parent's has none. */
  item;
  tag = "";
  /** Whether the element has the pointer cursor, which its children inherit. */
  hasPointer = false;
  /** Whether the text here is left out, because it is shown as the name of a control. */
  inLabel = false;
  keepsText = true;
  /** Whether the element is a closed <details>, of which only the summary is drawn. */
  onlySummary = false;
  isPreformatted = false;
  isStruck = false;
  isClickable = false;
  isNamed = false;

  /** @param {Item[]} into the list to which the children's items go */
  constructor(into) {
    this.into = into;
  }
}

/** One pass over the DOM. It joins inline text into runs, and each run becomes one item. */
class Walk {
  /** @type {Text[]} The nodes of the run that is being gathered. */
  #runNodes = [];
  #runText = "";
  #lastNodeText = "";
  /** Whether the run's text has signs that its nodes lack, such as the ~~ around struck text. */
  #runHasMarkup = false;
  /** @type {Set<Node> | undefined} The views of the editors whose hidden fields were met. */
  #editorViews;
  #everyRole;

  /** @param {boolean} everyRole whether to keep landmarks and the like even if they have only one child */
  constructor(everyRole = false) {
    this.#everyRole = everyRole;
  }

  /** Returns the item of the document, with the whole tree under it. */
  visitDocument() {
    const start = document.body ?? document.documentElement;
    const items = start ? this.visitElement(start, false) : [];
    const isJustBody = items.length === 1 && items[0].node === document.body && items[0].role === "generic";
    const root = new Item(document, "document");
    root.name = collapseSpace(document.title);
    root.children = isJustBody ? items[0].children : items;
    return root;
  }

  /**
   * Returns the items of an element.
   * @param {Element} el
   * @param {boolean} parentHasPointer
   */
  visitElement(el, parentHasPointer) {
    const outer = new Visit([]);
    outer.hasPointer = parentHasPointer;
    const visit = this.#enterElement(el, outer);
    if (visit) {
      traverse(el, visit, this.#enter, this.#leave);
      this.#leave(visit, outer);
    }
    this.#endRun(outer);
    return outer.into;
  }

  /** @type {(node: Node, parent: Visit) => Visit | undefined} */
  #enter = (node, parent) => {
    if (isElement(node)) return this.#enterElement(node, parent);
    if (parent.keepsText && isText(node)) this.#addText(node, parent);
    return undefined;
  };

  /**
   * Starts on an element, and returns its visit if its children have to be looked at.
   * @param {Element} el
   * @param {Visit} parent
   */
  #enterElement(el, parent) {
    const tag = localNameOf(el);
    if (NEVER_DRAWN.has(tag) || (parent.onlySummary && tag !== "summary")) return;
    if (tag === "br") {
      this.#addMarkup(parent.isPreformatted ? "\n" : " ");
      return;
    }
    if (tag === "area") {
      if (roleOf(el) && isVisible(el)) this.#addControl(el, parent);
      return;
    }

    const style = styleOf(el);
    const display = style.display;
    if (display === "none") return;
    const isRowGroup = tag === "tbody" || tag === "thead" || tag === "tfoot";
    const isInline = display === "inline" || display === "contents" || isRowGroup;
    const mayClip = !isInline && display !== "table-row" && display !== "table-cell";
    if (mayClip && isClippedAway(el, style)) {
      const field = builtIns(el).firstElementChild;
      if (field && this.#noteEditor(field)) this.#addControl(field, parent);
      return;
    }
    const shown = style.visibility === "visible";
    const hasPointer = style.cursor === "pointer";
    const role = shown ? roleOf(el, tag) : "";

    let { inLabel } = parent;
    const control = tag === "label" && shown && el instanceof HTMLLabelElement ? el.control : null;
    if (control?.checkVisibility({ visibilityProperty: true })) {
      inLabel ||= !hasAriaName(control);
    } else if (control?.matches(OPERATED_BY_LABEL)) {
      this.#addControl(control, parent); // The control is hidden, and a person uses it through this label.
      return;
    }

    const mayBeClickable = shown && !control && !INTERACTIVE_ROLES.has(role) && tag !== "body";
    const clickable = mayBeClickable && ((hasPointer && !parent.hasPointer) || reported.clickListeners.has(el));
    const labelled = !role && shown && isLabelledByAttribute(el);
    const runsOn = isInline && !role && !clickable && !labelled;
    const visit = new Visit(runsOn ? parent.into : []);
    visit.tag = tag;
    visit.hasPointer = hasPointer;
    visit.inLabel = inLabel && !clickable;
    visit.onlySummary = tag === "details" && !el.hasAttribute("open");
    visit.keepsText = shown && !visit.inLabel && !visit.onlySummary;
    visit.isPreformatted = parent.isPreformatted || (tag === "pre" && !runsOn);
    visit.isStruck = parent.isStruck || tag === "del" || tag === "s" || tag === "strike";
    if (runsOn) {
      const sign = this.#runNodes.length ? raisedOrLoweredSign(el, tag, this.#lastNodeText) : "";
      if (sign) this.#addMarkup(sign);
      return visit;
    }

    this.#endRun(parent);
    visit.item = new Item(el, role || "generic");
    visit.isClickable = clickable;
    visit.isNamed = Boolean(role) || labelled;
    if (role === "textbox" && tag !== "input" && !this.#noteEditor(el)) dropGutter(parent.into, el);
    if (tag === "select" && el instanceof HTMLSelectElement) visit.into = optionItems(el, role);
    else if (mayHaveChildItems(el, tag, role)) return visit;
    this.#leave(visit, parent);
    return undefined;
  }

  /** @type {(visit: Visit, parent: Visit) => void} */
  #leave = (visit, parent) => {
    const { item } = visit;
    if (!item) return;
    const el = /** @type {Element} */ (item.node);
    this.#endRun(visit);
    item.children = this.#editorViews?.has(el) ? withoutDrawnLines(visit.into, el) : visit.into;
    if (visit.isNamed) setNameAndStates(item);
    if (isRow(visit.tag, item.role)) item.rowElement = el;
    this.#addItem(item, parent.into, visit.isClickable, visit.hasPointer);
  };

  /**
   * Reports whether an element is the hidden field of an editor, and takes note of that editor's view.
   * @param {Element} el
   */
  #noteEditor(el) {
    const view = editorViewOf(el);
    if (view) (this.#editorViews ??= new Set()).add(view);
    return Boolean(view);
  }

  /**
   * Adds a text node to the run. White space alone does not start a run.
   * @param {Text} node
   * @param {Visit} parent
   */
  #addText(node, parent) {
    const text = node.data;
    if (!text || (!this.#runNodes.length && !/\S/.test(text))) return;
    this.#runNodes.push(node);
    this.#lastNodeText = text;
    if (parent.isStruck) this.#addMarkup(text.replace(/\S(.*\S)?/s, "~~$&~~"));
    else this.#runText += text;
  }

  /** @param {string} text */
  #addMarkup(text) {
    this.#runText += text;
    this.#runHasMarkup = true;
  }

  /** @param {Visit} visit that of the element in which the run ends */
  #endRun({ into, isPreformatted }) {
    if (!this.#runNodes.length) return;
    const name = isPreformatted ? this.#runText.trim() : collapseSpace(this.#runText);
    if (name) {
      const item = new Item(this.#runNodes[0], "text");
      item.name = name;
      item.sourceText = isPreformatted || this.#runHasMarkup ? sourceTextOf(this.#runNodes) : name;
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
   * @param {Visit} parent
   */
  #addControl(control, parent) {
    this.#endRun(parent);
    parent.into.push(namedItem(control, roleOf(control)));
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
const walkElement = (el, parentHasPointer) => new Walk().visitElement(el, parentHasPointer).at(0);

/**
 * Reports whether an element hides all that is in it, as a collapsed panel of no height does.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 */
function isClippedAway(el, style) {
  const own = builtIns(el);
  if (own.getAttribute("hidden") === "until-found") return true;
  if (style.overflowY === "visible" || el === document.body || !own.firstChild) return false;
  if (own.clientHeight && own.clientWidth) return false;
  // What is fixed or absolute escapes the clipping, unless it is positioned against something inside.
  return [...own.querySelectorAll("*")].every((inner) => {
    if (!/^(fixed|absolute)$/.test(styleOf(inner).position)) return true;
    return inner instanceof HTMLElement && own.contains(builtIns(inner).offsetParent);
  });
}

/**
 * Reports whether an element with no role has a label, or is an empty icon with a title.
 * @param {Element} el
 */
function isLabelledByAttribute(el) {
  const own = builtIns(el);
  return own.hasAttribute("aria-label") || (own.hasAttribute("title") && !firstChildOf(el) && isVisible(el));
}

/**
 * Reports whether the walk has to look inside an element. A button or a link with only text in it has that as its name.
 * @param {Element} el
 * @param {string} tag
 * @param {string} role
 */
function mayHaveChildItems(el, tag, role) {
  if (LEAF_ROLES.has(role) || tag === "input") return false;
  return !ROLES_NAMED_BY_CONTENT.has(role) || Boolean(builtIns(el).firstElementChild || shadowOf(el));
}

const CLASS_AS_NAME_LIMIT = 40;

/** @param {Element} el */
const classAsName = (el) => truncate(attributeOf(el, "class"), CLASS_AS_NAME_LIMIT);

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
  if (!holdsUsable) item.sourceText = collapseSpace(builtIns(el).textContent ?? "");
  // Often only the class tells one icon from another.
  if (isEmpty) item.name ||= nameOf(el, "", true) || classAsName(el);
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
