// The walk that builds the tree: what a person can see or use.

/** @type {Item[]} */
const NONE = [];

/** A line of the tree. All have the same fields, which keeps the walk fast. */
class Item {
  name = "";
  items = NONE;
  /** Letters, which browser_tree.go explains. */
  states = "";
  /** What stands for a name that it lacks. */
  said = "";
  /** @type {Element | undefined} the row or list item that it stands for */
  rowElement;
  /** @type {Item | undefined} the one that it is in */
  row;
  /** It, or something in it, can be acted on. */
  usable = false;
  /** @type {Text[] | undefined} */
  texts;

  // What Go was told of it, and where in which walk.
  index = -1;
  depth = 0;
  details = "";
  walk = 0;
  at = 0;

  /** @param {Node} node an element, or the first of a run of texts @param {string} role */
  constructor(node, role) {
    this.node = node;
    this.role = role;
  }
}

let walks = 0;
/** @type {WeakMap<Node, Item>} what each node was when it was last given an index */
const itemOf = new WeakMap();
/** @type {Item[]} those whose indices hold */
let indexed = [];

const CHILDLESS = setOf("textbox searchbox slider spinbutton img iframe video progressbar meter separator");
const KEPT = setOf("row cell gridcell columnheader rowheader table grid list dialog alertdialog alert");

/** @param {Text[]} texts */
const textOfRun = (texts) => squeeze(texts.map((text) => (text.isConnected ? text.data : "\0")).join(""));

class Walk {
  /** @type {Text[]} the run of inline text that is being gathered */
  #texts = [];
  #text = "";
  #last = "";
  /** The run has marks that its nodes lack. */
  #marked = false;
  #keepsLines = false;
  #struck = false;

  /** @param {boolean} everyRole also keep landmarks and the like that have one child */
  constructor(everyRole = false) {
    this.everyRole = everyRole;
  }

  /** @param {Item[]} into */
  #flush(into) {
    if (!this.#texts.length) return;
    const name = this.#keepsLines ? this.#text.trim() : squeeze(this.#text);
    if (name) {
      const item = new Item(this.#texts[0], "text");
      item.name = name;
      item.said = this.#keepsLines || this.#marked ? textOfRun(this.#texts) : name;
      item.texts = this.#texts;
      into.push(item);
    }
    this.#texts = [];
    this.#text = "";
    this.#marked = false;
  }

  /** @param {string} text */
  #mark(text) {
    this.#text += text;
    this.#marked = true;
  }

  /** @param {Element} el @param {string} tag @param {Item[]} into @param {boolean} shown @param {boolean} pointer @param {boolean} mute */
  #children(el, tag, into, shown, pointer, mute) {
    const folded = tag === "details" && !el.hasAttribute("open");
    /** @param {Node} child */
    const visit = (child) => {
      if (isElement(child)) return void ((!folded || localNameOf(child) === "summary") && this.element(child, into, pointer, mute));
      const text = shown && !mute && !folded && isText(child) ? child.data : "";
      if (text && (this.#texts.length || /\S/.test(text))) {
        this.#texts.push(/** @type {Text} */ (child));
        this.#last = text;
        if (this.#struck) this.#mark(text.replace(/\S(.*\S)?/s, "~~$&~~"));
        else this.#text += text;
      }
    };
    const struck = this.#struck;
    this.#struck ||= tag === "del" || tag === "s" || tag === "strike";
    eachChild(el, visit, tag);
    this.#struck = struck;
  }

  /** @param {Element} el @param {Item[]} into @param {boolean} parentPointer @param {boolean} mute its text is a control's name */
  element(el, into, parentPointer, mute) {
    const tag = localNameOf(el);
    if (NEVER_DRAWN.has(tag)) return;
    if (tag === "br") return this.#mark(this.#keepsLines ? "\n" : " ");
    if (tag === "area") return void (roleOf(el) && isVisible(el) && (this.#flush(into), into.push(describe(new Item(el, roleOf(el))))));
    const style = styleOf(el);
    const display = style.display;
    if (display === "none") return;
    const flows = display === "inline" || display === "contents" || tag === "tbody" || tag === "thead" || tag === "tfoot";
    if (!flows && display !== "table-row" && display !== "table-cell" && isFoldedAway(el, style)) return;
    const shown = style.visibility === "visible";
    const pointer = style.cursor === "pointer";
    const role = shown ? roleOf(el, tag) : "";

    const control = tag === "label" && el instanceof HTMLLabelElement && shown ? el.control : null;
    if (control && !control.checkVisibility({ visibilityProperty: true }) && control.matches(USED_BY_LABEL)) {
      this.#flush(into);
      return void into.push(describe(new Item(control, roleOf(control)))); // a person uses it through this label
    }
    mute ||= Boolean(control?.checkVisibility({ visibilityProperty: true }) && !control.matches("[aria-label], [aria-labelledby]"));
    const clickable = shown && !control && !INTERACTIVE.has(role) && tag !== "body" && ((pointer && !parentPointer) || adopted.listeners.has(el));
    const labelled = !role && shown && (el.hasAttribute("aria-label") || (el.hasAttribute("title") && !firstChildOf(el) && isVisible(el)));
    if (flows && !role && !clickable && !labelled) {
      const shift = this.#texts.length ? shiftOf(el, tag, this.#last) : "";
      if (shift) this.#mark(shift);
      return this.#children(el, tag, into, shown, pointer, mute);
    }

    this.#flush(into);
    const item = new Item(el, role || "generic");
    if (tag === "select" && el instanceof HTMLSelectElement) item.items = optionsOf(el, role);
    else if (!CHILDLESS.has(role) && tag !== "input" && (!NAMED_BY_CONTENT.has(role) || el.firstElementChild || shadowOf(el))) {
      const keptLines = this.#keepsLines;
      this.#keepsLines ||= tag === "pre";
      this.#children(el, tag, (item.items = []), shown, pointer, mute && !clickable);
      this.#flush(item.items);
      this.#keepsLines = keptLines;
    }
    if (role || labelled) describe(item);
    if (isRow(tag, role)) item.rowElement = el;
    this.#place(item, into, clickable, pointer);
  }

  /** Adds an item, or only its children if it says nothing itself. @param {Item} item @param {Item[]} into @param {boolean} clickable @param {boolean} pointer */
  #place(item, into, clickable, pointer) {
    const { role, items } = item;
    const holdsUsable = items.some((child) => child.usable);
    // A listener above other controls is nearly always there for them.
    if (clickable && (pointer || !holdsUsable) && (items.length || isVisible(/** @type {Element} */ (item.node)))) {
      item.states += "k";
      item.usable = true;
      if (!holdsUsable) item.said = squeeze(item.node.textContent ?? "");
      if (!item.name && !items.length) item.name = hintOf(/** @type {Element} */ (item.node));
    }
    if (NAMED_BY_CONTENT.has(role) && !item.states.includes("a")) item.items = items.filter((child) => child.usable);
    else if (NAMED_BY_CONTENT.has(role) || role === "combobox") item.items = items.filter((child) => child.usable || (child.name !== item.name && role !== "combobox"));
    else if (items.length === 1 && items[0].role === "text" && !item.name && (item.usable || TABULAR.has(role))) {
      item.name = items[0].name;
      item.items = NONE;
    }
    const speaks = item.usable || item.name || (CHILDLESS.has(role) && role !== "separator" && role !== "img") || (role === "img" && item.node instanceof HTMLCanvasElement);
    const kept = KEPT.has(role) ? items.length > 0 || TABULAR.has(role) : this.everyRole && role !== "generic" && items.length > 0;
    item.usable ||= holdsUsable;
    if (speaks || kept || items.length > 1) into.push(item);
    else if (items.length) {
      items[0].rowElement ??= item.rowElement;
      into.push(items[0]);
    }
  }

  /** @returns {Item} */
  document() {
    /** @type {Item[]} */
    const items = [];
    if (document.body ?? document.documentElement) this.element(document.body ?? document.documentElement, items, false, false);
    this.#flush(items);
    const whole = items.length === 1 && items[0].node === document.body && items[0].role === "generic";
    return Object.assign(new Item(document, "document"), { name: squeeze(document.title), items: whole ? items[0].items : items });
  }
}

/** @param {Element} el @param {CSSStyleDeclaration} style */
function isFoldedAway(el, style) {
  if (el.getAttribute("hidden") === "until-found") return true;
  if (style.overflowY === "visible" || el === document.body || !el.firstChild || (el.clientHeight && el.clientWidth)) return false;
  // What is fixed or absolute may escape the clipping.
  return ![...el.querySelectorAll("*")].some((inner) => /^(fixed|absolute)$/.test(styleOf(inner).position) && !(inner instanceof HTMLElement && el.contains(inner.offsetParent)));
}

/** Tells one nameless icon from another. @param {Element} el */
const hintOf = (el) => nameOf(el, "", true) || attributeOf(el, "class").slice(0, 40);

/** @param {HTMLSelectElement} select @param {string} role @returns {Item[]} */
function optionsOf(select, role) {
  const items = [...select.options].filter((option) => !option.hidden).map((node) => describe(new Item(node, "option")));
  return role === "combobox" && items.length ? [Object.assign(new Item(items[0].node.firstChild ?? new Text(), "menu"), { items, usable: true })] : items;
}

/** Fills in the name and the states. @param {Item} item */
function describe(item) {
  const el = /** @type {Element} */ (item.node);
  const role = item.role;
  item.name = nameOf(el, role);
  let states = item.name && namedByAttribute ? "a" : "";
  if (INTERACTIVE.has(role)) {
    item.usable = true;
    const expanded = isExpanded(el);
    const disabled = isDisabled(el);
    const checkable = isCheckable(el, role);
    if (expanded !== undefined) states += expanded ? "e" : "c";
    if (disabled) states += "d";
    if (checkable) states += "x";
    if (isSelected(el)) states += "S";
    if (isSet(el, "aria-current")) states += "C";
    if (role !== "link" && role !== "option") {
      if (!disabled && (checkable || el instanceof HTMLSelectElement || ((takesText(el) || isPicked(el)) && !isReadOnly(el)))) states += "s";
      if (el instanceof HTMLSelectElement ? role === "combobox" : role === "button" && isSet(el, "aria-haspopup")) states += "p";
      if (el instanceof HTMLSelectElement && el.multiple) states += "M";
      if (isSet(el, "aria-invalid")) states += "i";
      if (role === "textbox") states += isPicked(el) && !el.matches("[type=color]") ? "t" : el instanceof HTMLInputElement ? "" : "m";
    }
  } else if (role === "iframe") item.usable = true;
  else if (role === "columnheader") states += el.matches("[aria-sort=ascending]") ? "<" : el.matches("[aria-sort=descending]") ? ">" : "";
  item.states = states;
  return item;
}

/** @param {Item} a @param {Item} b */
const saysTheSame = (a, b) => a.role === b.role && (a.role === "document" || (a.name === b.name && a.said === b.said));

/** @param {Item} a @param {Item} b */
const readsTheSame = (a, b) => a.name === b.name && a.depth === b.depth && a.states === b.states && a.details === b.details;

/** @param {string | null} text */
const field = (text) => (!text ? "" : /[\t\n\r]/.test(text) ? text.replace(/\r?\n|\r/g, "\\n").replaceAll("\t", "\\t") : text);

/** The fields of an item's line after its name. @param {Item} item @param {boolean} [asWritten] for a link's address */
function detailsOf({ node, role, name, usable, states }, asWritten) {
  if (role === "document") return `\t\t${location.href.slice(0, 2000)}`;
  if (role === "text" || TABULAR.has(role) || !isElement(node)) return "";
  if (role === "heading") return `\t${levelOf(node)}`;
  if (role === "link") return `\t\t${field(node instanceof HTMLAnchorElement && !asWritten ? node.href : node.getAttribute("href"))}`;
  if (role === "iframe") return `\t\t\t\t\t\t${adopted.frames.get(node) ?? ""}`;
  if (!INTERACTIVE.has(role) && !RANGED.has(role)) return role === "form" || (usable && !name && states.includes("k")) ? `\t\t\t\t${field(node.getAttribute("id"))}` : "";
  return `\t${field(valueOf(node, role))}\t\t${field(node.getAttribute("placeholder"))}\t${field(node.getAttribute("id"))}\t${field(referredText(node, "aria-describedby"))}`;
}

/**
 * Returns the tree as lines of tab-separated fields. A node keeps its index for
 * as long as it says the same; no index is given out twice. Lines that Go has from
 * the walk `since` are only referred to.
 * @param {{next: number, floor: number, since: number, everyRole?: boolean}} request
 */
function tree({ next, floor, since, everyRole }) {
  const walk = ++walks;
  /** @type {(string | {from: number, to: number})[]} */
  const lines = [];
  /** @type {Item[]} */
  const listed = [];
  /** @param {Item} item @param {number} depth @param {Item} [row] @param {boolean} [reused] for another record */
  const list = (item, depth, row, reused) => {
    const before = itemOf.get(item.node);
    if (!everyRole && before?.walk === walk) return; // a control with two labels
    const words = recordOf(item);
    if (item.rowElement && words.length) {
      row = item;
      reused = !isSameRecord(item.rowElement, records.get(item.rowElement) ?? words, words);
      records.set(item.rowElement, words);
    }
    const was = before && before.index >= floor && saysTheSame(before, item) && !(reused && actsOnItsRow(item)) ? before : undefined;
    item.row = row;
    item.index = was?.index ?? next++;
    item.depth = depth;
    item.details = detailsOf(item, everyRole);
    item.walk = walk;
    item.at = listed.push(item) - 1;
    itemOf.set(item.node, item);
    const run = lines[lines.length - 1];
    if (was?.walk !== since || !readsTheSame(was, item)) lines.push(`${item.index}\t${depth}\t${item.role}\t${item.states}\t${field(item.name)}${item.details}`);
    else if (typeof run === "object" && run.to === was.at) run.to++;
    else lines.push({ from: was.at, to: was.at + 1 });
    for (let i = 0; i < item.items.length; i++) list(item.items[i], depth + 1, row, reused);
  };
  list(new Walk(everyRole).document(), 0);
  // A snapshot shows no indices, so it takes none away.
  indexed = everyRole ? [...new Map([...indexed, ...listed].map((item) => [item.index, item])).values()] : listed;
  const focused = closest(document.hasFocus() ? focusedElement() : null, (el) => itemOf.get(el)?.walk === walk && el !== document.body);
  const text = lines.map((line) => (typeof line === "string" ? line : `=${line.from}-${line.to}`)).join("\n");
  return { serial: walk, lines: text.toWellFormed(), next, focus: itemOf.get(focused ?? document)?.index, title: document.title.toWellFormed() };
}

/** Returns the item with an index, unless it is gone or now says something else. @param {number} index */
function itemAt(index) {
  const item = indexed.find((one) => one.index === index);
  const stale = `Accessibility element ${index} is stale or missing`;
  if (!item?.node.isConnected) throw new Problem(`${stale}: it is no longer on the page; observe again`);
  const { node, texts, role } = item;
  /** @type {Item[]} */
  const now = [];
  if (texts) {
    if (textOfRun(texts) !== item.said) throw new Problem(`${stale}: its text has changed; observe again`);
  } else if (isElement(node) && (item.name || item.said || INTERACTIVE.has(role))) {
    const parent = parentOf(node);
    if (INTERACTIVE.has(role)) now.push(describe(new Item(node, roleOf(node))));
    else new Walk().element(node, now, parent !== null && styleOf(parent).cursor === "pointer", false);
    if (now.length && !saysTheSame(now[0], item)) {
      throw new Problem(`${stale}: it was ${JSON.stringify(item.name || item.said)} and is now ${JSON.stringify(now[0].name || now[0].said)}; observe again`);
    }
  }
  const change = changeOfRow(item);
  if (change) throw new Problem(`${stale}: ${change}; observe again`);
  return item;
}
