// The items of which the tree is made, with their names and their states.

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
  partial: "P",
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
  /** Whether this row holds another record than at the last walk. */
  holdsOtherRecord = false;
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
    if (builtIns(el).matches("[aria-sort=ascending]")) item.states += STATE.ascending;
    else if (builtIns(el).matches("[aria-sort=descending]")) item.states += STATE.descending;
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

  if (!(el instanceof HTMLInputElement)) states += STATE.multiline + (showsOnlyPart(el) ? STATE.partial : "");
  else if (isPicker(el) && el.type !== "color") states += STATE.dateOrTime;
  return states;
}
