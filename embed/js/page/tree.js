// The walk that builds the tree: what a person can see or use.

/**
 * @typedef {object} Item a line of the tree
 * @property {Node} node an element, or the first of a run of texts
 * @property {string} role
 * @property {string} name
 * @property {Item[]} items
 * @property {string} [states] letters, which browser_tree.go explains
 * @property {string} [said] what stands for a name that it lacks
 * @property {string} [record] the first words of the row that a control is in
 * @property {boolean} [usable] it, or something in it, can be acted on
 * @property {Text[]} [texts]
 * @property {number} [index]
 */

/** @type {WeakMap<Node, Item>} what each node was when it was last given an index */
const itemOf = new WeakMap();
/** @type {Map<number, Item>} */
let indexed = new Map();

/** @type {Item[]} */
const NONE = [];
const CHILDLESS = setOf("textbox searchbox slider spinbutton img iframe video progressbar meter separator");
const KEPT = setOf("row cell gridcell columnheader rowheader table grid list dialog alertdialog alert");

/** @param {Text[]} texts */
const textOfRun = (texts) => squeeze(texts.map((text) => (text.isConnected ? text.data : "\0")).join(""));

class Walk {
  /** @type {Text[]} the run of inline text that is being gathered */
  #texts = [];
  #text = "";
  #keepsLines = false;

  /** @param {boolean} everyRole also keep landmarks and the like that have one child */
  constructor(everyRole = false) {
    this.everyRole = everyRole;
  }

  /** @param {Item[]} into */
  #flush(into) {
    if (!this.#texts.length) return;
    const name = this.#keepsLines ? this.#text.trim() : squeeze(this.#text);
    const said = this.#keepsLines || this.#text.includes("\u2028") ? squeeze(this.#text.replaceAll("\u2028", "")) : name;
    if (name) into.push({ node: this.#texts[0], role: "text", name, items: NONE, texts: this.#texts, said });
    this.#texts = [];
    this.#text = "";
  }

  /** @param {Element} el @param {string} tag @param {Item[]} into @param {boolean} shown @param {boolean} pointer @param {boolean} mute */
  #children(el, tag, into, shown, pointer, mute) {
    const folded = tag === "details" && !el.hasAttribute("open");
    /** @param {Node} child */
    const visit = (child) => {
      if (!isText(child)) {
        if (isElement(child) && (!folded || child.localName === "summary")) this.element(child, into, pointer, mute);
        return;
      }
      const text = shown && !mute && !folded ? child.data : "";
      if (text && (this.#texts.length || /\S/.test(text))) {
        this.#texts.push(child);
        this.#text += text;
      }
    };
    eachChild(el, visit, tag);
  }

  /** @param {Element} el @param {Item[]} into @param {boolean} parentPointer @param {boolean} mute its text is a control's name */
  element(el, into, parentPointer, mute) {
    const tag = el.localName;
    if (NEVER_DRAWN.has(tag)) return;
    if (tag === "br") return void (this.#text += this.#keepsLines ? "\n" : "\u2028");
    if (tag === "area") return void (roleOf(el) && isVisible(el) && (this.#flush(into), into.push(describe({ node: el, role: roleOf(el), name: "", items: NONE }))));
    const style = getComputedStyle(el);
    const display = style.display;
    if (display === "none") return;
    const flows = display === "inline" || display === "contents" || tag === "tbody" || tag === "thead" || tag === "tfoot";
    if (!flows && display !== "table-row" && display !== "table-cell" && isFoldedAway(el, style)) return;
    const shown = style.visibility === "visible";
    const pointer = style.cursor === "pointer";
    const role = shown ? roleOf(el, tag) : "";

    const control = tag === "label" && el instanceof HTMLLabelElement && shown ? el.control : null;
    if (control && !control.checkVisibility({ visibilityProperty: true }) && control.matches("[type=checkbox], [type=radio], [type=file]")) {
      this.#flush(into);
      return void into.push(describe({ node: control, role: roleOf(control), name: "", items: NONE })); // a person uses it through this label
    }
    mute ||= Boolean(control?.checkVisibility({ visibilityProperty: true }) && !control.matches("[aria-label], [aria-labelledby]"));
    const clickable = shown && !control && !INTERACTIVE.has(role) && tag !== "body" && ((pointer && !parentPointer) || adopted.listeners.has(el));
    const labelled = !role && shown && el.hasAttribute("aria-label");
    if (flows && !role && !clickable && !labelled) return this.#children(el, tag, into, shown, pointer, mute);

    this.#flush(into);
    /** @type {Item} */
    const item = { node: el, role: role || "generic", name: "", items: [] };
    if (tag === "select" && el instanceof HTMLSelectElement) item.items = optionsOf(el, role);
    else if (!CHILDLESS.has(role) && tag !== "input" && (!NAMED_BY_CONTENT.has(role) || el.firstElementChild || shadowOf(el))) {
      const keptLines = this.#keepsLines;
      this.#keepsLines ||= tag === "pre";
      this.#children(el, tag, item.items, shown, pointer, mute && !clickable);
      this.#flush(item.items);
      this.#keepsLines = keptLines;
    }
    if (role || labelled) describe(item);
    this.#place(item, into, clickable, pointer);
  }

  /** Adds an item, or only its children if it says nothing itself. @param {Item} item @param {Item[]} into @param {boolean} clickable @param {boolean} pointer */
  #place(item, into, clickable, pointer) {
    const { role, items } = item;
    const holdsUsable = items.some((child) => child.usable);
    // A listener above other controls is nearly always there for them.
    if (clickable && (pointer || !holdsUsable) && (items.length || isVisible(/** @type {Element} */ (item.node)))) {
      item.states = `${item.states ?? ""}k`;
      item.usable = true;
      if (!holdsUsable) item.said = squeeze(item.node.textContent ?? "");
      if (!item.name && !items.length) item.name = hintOf(/** @type {Element} */ (item.node));
    }
    if (NAMED_BY_CONTENT.has(role) && !item.states?.includes("a")) item.items = items.filter((child) => child.usable);
    else if (NAMED_BY_CONTENT.has(role) || role === "combobox") item.items = items.filter((child) => child.usable || (child.name !== item.name && role !== "combobox"));
    else if (items.length === 1 && items[0].role === "text" && !item.name && (item.usable || TABULAR.has(role))) {
      item.name = items[0].name;
      item.items = NONE;
    }
    const speaks = item.usable || item.name || (CHILDLESS.has(role) && role !== "separator" && role !== "img") || (role === "img" && item.node instanceof HTMLCanvasElement);
    const kept = KEPT.has(role) ? items.length > 0 || TABULAR.has(role) : this.everyRole && role !== "generic" && items.length > 0;
    item.usable ||= holdsUsable;
    if (speaks || kept || items.length > 1) into.push(item);
    else if (items.length) into.push(items[0]);
  }

  /** @returns {Item} */
  document() {
    /** @type {Item[]} */
    const items = [];
    if (document.body ?? document.documentElement) this.element(document.body ?? document.documentElement, items, false, false);
    this.#flush(items);
    const whole = items.length === 1 && items[0].node === document.body && items[0].role === "generic";
    return { node: document, role: "document", name: squeeze(document.title), items: whole ? items[0].items : items };
  }
}

/** @param {Element} el @param {CSSStyleDeclaration} style */
function isFoldedAway(el, style) {
  if (el.getAttribute("hidden") === "until-found") return true;
  if (style.overflowY === "visible" || el === document.body || !el.firstChild || (el.clientHeight && el.clientWidth)) return false;
  // What is fixed or absolute may escape the clipping.
  return ![...el.querySelectorAll("*")].some((inner) => /^(fixed|absolute)$/.test(getComputedStyle(inner).position) && !(inner instanceof HTMLElement && el.contains(inner.offsetParent)));
}

/** Tells one nameless icon from another. @param {Element} el */
const hintOf = (el) => nameOf(el, "", true) || squeeze(el.getAttribute("class") ?? "").slice(0, 40);

/** @param {HTMLSelectElement} select @param {string} role @returns {Item[]} */
function optionsOf(select, role) {
  const items = [...select.options].filter((option) => !option.hidden).map((node) => describe({ node, role: "option", name: "", items: NONE }));
  return role === "combobox" && items.length ? [{ node: items[0].node.firstChild ?? new Text(), role: "menu", name: "", items, usable: true }] : items;
}

/** Frameworks give a row another record and keep its nodes, so "Remove" alone does not say what it removes. @param {Element} control */
function recordOf(control) {
  const row = control.closest("tr, li, [role=row], [role=listitem]");
  for (const texts = row && document.createTreeWalker(row, NodeFilter.SHOW_TEXT); texts?.nextNode(); ) {
    const { data, parentElement } = /** @type {Text} */ (texts.currentNode);
    if (/\S/.test(data) && !control.contains(parentElement) && !parentElement?.closest("button, select, textarea, style, script")) return squeeze(data).slice(0, 80);
  }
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
    if (role === "button" || checkable) item.record = recordOf(el);
    if (expanded !== undefined) states += expanded ? "e" : "c";
    if (disabled) states += "d";
    if (checkable) states += "x";
    if (isSelected(el)) states += "S";
    if (role !== "link" && role !== "option") {
      if (!disabled && (checkable || el instanceof HTMLSelectElement || ((takesText(el) || isPicked(el)) && !isReadOnly(el)))) states += "s";
      if (el instanceof HTMLSelectElement || (role === "button" && (el.getAttribute("aria-haspopup") ?? "false") !== "false")) states += "p";
      if (role === "textbox") states += isPicked(el) && !el.matches("[type=color]") ? "t" : el instanceof HTMLInputElement ? "" : "m";
    }
  } else if (role === "iframe") item.usable = true;
  item.states = states;
  return item;
}

/** @param {Item} a @param {Item} b */
const saysTheSame = (a, b) => a.role === b.role && (a.role === "document" || (a.name === b.name && a.said === b.said));

/** @param {string} text */
const field = (text) => (/[\t\n\r]/.test(text) ? text.replace(/\r?\n|\r/g, "\\n").replaceAll("\t", "\\t") : text);

/** The fields of an item's line after its name. @param {Item} item @param {boolean} [asWritten] for a link's address */
function detailsOf({ node, role, name, usable, states }, asWritten) {
  if (node === document) return `\t\t${location.href.slice(0, 2000)}`;
  if (role === "text" || TABULAR.has(role) || !isElement(node)) return "";
  if (role === "heading") return `\t${levelOf(node)}`;
  if (role === "link") return `\t\t${field((node instanceof HTMLAnchorElement && !asWritten ? node.href : node.getAttribute("href")) ?? "")}`;
  if (role === "iframe") return `\t\t\t\t\t\t${adopted.frames.get(node) ?? ""}`;
  if (!INTERACTIVE.has(role) && !RANGED.has(role)) return role === "form" || (usable && !name && states?.includes("k")) ? `\t\t\t\t${field(node.getAttribute("id") ?? "")}` : "";
  if (!node.hasAttributes() && role === "button") return "";
  const help = node.hasAttribute("aria-describedby") ? referredText(node, "aria-describedby") : "";
  return `\t${[valueOf(node, role), "", node.getAttribute("placeholder") ?? "", node.id, help].map(field).join("\t")}`;
}

/**
 * Returns the tree as lines of tab-separated fields. A node keeps its index for
 * as long as it says the same; no index is given out twice.
 * @param {{next: number, floor: number, everyRole?: boolean}} request
 */
function tree({ next, floor, everyRole }) {
  /** @type {string[]} */
  const lines = [];
  const earlier = indexed;
  indexed = everyRole ? new Map(earlier) : new Map();
  /** @param {Item} item @param {number} depth */
  const list = (item, depth) => {
    const before = itemOf.get(item.node);
    item.index = before?.index !== undefined && before.index >= floor && saysTheSame(before, item) ? before.index : next++;
    if (!everyRole && indexed.has(item.index)) return; // a control with two labels
    itemOf.set(item.node, item);
    indexed.set(item.index, item);
    lines.push(`${item.index}\t${depth}\t${item.role}\t${item.states ?? ""}\t${field(item.name)}${detailsOf(item, everyRole)}`);
    for (const child of item.items) list(child, depth + 1);
  };
  list(new Walk(everyRole).document(), 0);
  const focused = closest(document.hasFocus() ? focusedElement() : null, (el) => indexed.has(itemOf.get(el)?.index ?? -1) && el !== document.body);
  return { lines: lines.join("\n").toWellFormed(), next, focus: itemOf.get(focused ?? document)?.index, title: document.title.toWellFormed() };
}

/** Returns the item with an index, unless it is gone or now says something else. @param {number} index */
function itemAt(index) {
  const item = indexed.get(index);
  const stale = `Accessibility element ${index} is stale or missing`;
  if (!item?.node.isConnected) throw new Problem(`${stale}: it is no longer on the page; observe again`);
  const { node, texts, role } = item;
  /** @type {Item[]} */
  const now = [];
  if (texts) {
    if (textOfRun(texts) !== item.said) throw new Problem(`${stale}: its text has changed; observe again`);
  } else if (isElement(node) && (item.name || item.said || INTERACTIVE.has(role))) {
    const parent = parentOf(node);
    if (INTERACTIVE.has(role)) now.push(describe({ node, role: roleOf(node), name: "", items: NONE }));
    else new Walk().element(node, now, parent !== null && getComputedStyle(parent).cursor === "pointer", false);
    if (now.length && !saysTheSame(now[0], item)) {
      throw new Problem(`${stale}: it was ${JSON.stringify(item.name || item.said)} and is now ${JSON.stringify(now[0].name || now[0].said || "")}; observe again`);
    }
    if (item.record && now[0].record !== item.record) {
      throw new Problem(`${stale}: its row began with ${JSON.stringify(item.record)} and now with ${JSON.stringify(now[0].record ?? "")}; observe again`);
    }
  }
  return item;
}
