// Finding the open list of a combobox, and the options in it.
//
// A list is the element that the combobox names, or else what has come into view next to it. Its options are those
// with a role, or else its rows.

/** A list lies at most this many pixels from its combobox. */
const MAX_LIST_DISTANCE = 48;
/** A list reaches further than this many pixels beyond its combobox, which a floating label does not. */
const MIN_LIST_OVERHANG = 14;
const OPTION_SELECTOR = "[role=option], [role^=menuitem], [role=treeitem]";

/** @param {Element} el */
function isOnShow(el) {
  return builtIns(el).checkVisibility({ visibilityProperty: true, opacityProperty: true }) && hasArea(boxOf(el));
}

const elementsOnShow = () => queryDeep(document, "*").filter(isOnShow);

/**
 * Returns the open lists that a combobox names.
 * @param {Element} control
 * @param {Element} outline
 */
function namedLists(control, outline) {
  const ids = [control, parentOf(control), outline]
    .flatMap((el) => (el && (el === control || declaresOptions(el)) ? el : []))
    .flatMap((el) => `${attributeOf(el, "aria-controls")} ${attributeOf(el, "aria-owns")}`.split(" "));
  const lists = [...new Set(ids)].flatMap((id) => rootOf(control).getElementById(id) ?? []);
  return lists.flatMap((list) => {
    if (!builtIns(list).checkVisibility({ visibilityProperty: true })) return [];
    if (isOnShow(list)) return encloses(list, control) ? [] : list;
    // A virtual list may name a copy for screen readers, of no size, that lies beside the rows that are drawn.
    const around = parentOf(list);
    return around && isOnShow(around) && !encloses(around, control) ? around : [];
  });
}

/**
 * Reports whether an element lies above or below a combobox, or over it, as a list does.
 * @param {Element} el
 * @param {Element} outline
 */
function liesLikeList(el, outline) {
  const box = boxOf(outline);
  const { left, right, top, bottom } = boxOf(el);
  if (top >= box.top - MIN_LIST_OVERHANG && bottom <= box.bottom + MIN_LIST_OVERHANG) return false;
  const distance = Math.max(top - box.bottom, box.top - bottom, left - box.right, box.left - right);
  return distance <= MAX_LIST_DISTANCE;
}

/**
 * Returns the elements that make up a combobox's open list. There are none while it is closed.
 * @param {Element} control
 * @param {Element} outline
 * @param {Set<Element>} shownBefore what was on show before the combobox was touched
 */
function openLists(control, outline, shownBefore) {
  if (roleOf(control) === "listbox") return [control];
  const named = namedLists(control, outline);
  if (named.length) return named;
  const whole = wholeOf(outline);
  /** @param {Element} el */
  const isOwnPopup = (el) => builtIns(whole).contains(el) && floats(el);
  const candidates = elementsOnShow().filter((el) => !shownBefore.has(el) || isOwnPopup(el));
  const near = new Set(candidates.filter((el) => !builtIns(el).contains(control) && liesLikeList(el, outline)));
  const outermost = [...near].filter((el) => !closest(parentOf(el), (outer) => near.has(outer)));
  return outermost.filter((el) => fieldsIn(el).length || drawnTextNodes(el, () => false).length);
}

/**
 * An option of an open list.
 * @typedef {{el: Element, label: string, firstLine: string, value: string | null}} ListedOption
 */

/**
 * Returns the options that are drawn in a list.
 * @param {Element} list
 * @returns {ListedOption[]}
 */
function optionsIn(list) {
  const withRoles = queryDeep(list, OPTION_SELECTOR).filter(isVisible);
  return (withRoles.length ? withRoles : rowsOf(list)).map((el) => {
    const text = el instanceof HTMLElement ? builtIns(el).innerText.trim() : "";
    const label = collapseSpace(text) || nameOf(el, "option");
    const value = builtIns(el).getAttribute("data-value") ?? builtIns(el).getAttribute("value");
    return { el, label, firstLine: collapseSpace(text.split("\n")[0]), value };
  });
}

/**
 * Returns the rows of a list that has no roles: what the pointer's shape sets apart, or else each block of text.
 * @param {Element} list
 */
function rowsOf(list) {
  /** @param {Element} el */
  const hasNoRoom = (el) => styleOf(el).overflowY !== "visible" && !hasArea(boxOf(el));
  const nodes = drawnTextNodes(list, hasNoRoom);
  /** @param {(el: Element) => boolean} isRow */
  const rowsBy = (isRow) => {
    const rows = nodes.map((node) => closest(node, (el) => el === list || isRow(el)) ?? list);
    return [...new Set(rows)];
  };
  /** @param {Element} el */
  const changesCursor = (el) => {
    const { cursor } = styleOf(el);
    return /pointer|not-allowed/.test(cursor) && cursor !== styleOf(parentOf(el) ?? el).cursor;
  };
  const marked = rowsBy((el) => changesCursor(el) || builtIns(el).matches("li, [data-value]")).filter(
    (el) => el !== list,
  );
  if (marked.length) return marked;
  const blocks = rowsBy((el) => !/^(inline|contents)/.test(styleOf(el).display));
  return blocks.filter((el) => !/empty|no-?(result|option)|notice|message/.test(wordsOf(el)));
}

/**
 * Returns the option that a query means. A part of a label means none, since "Peru" is not "Peru North".
 * @param {ListedOption[]} options
 * @param {OptionQuery} query
 */
function findListedOption(options, { text, label, value }) {
  const wanted = collapseSpace(text ?? label ?? "");
  if (!wanted) return options.find((option) => option.value === value);
  const candidates = options.filter((option) => value === undefined || option.value === value);
  /** @param {(option: ListedOption) => boolean} test */
  const theOnly = (test) => (candidates.filter(test).length === 1 ? candidates.find(test) : undefined);
  return (
    candidates.find((option) => option.label === wanted) ??
    candidates.find((option) => option.value === text) ??
    theOnly((option) => option.firstLine === wanted) ??
    theOnly((option) => option.label.toLowerCase() === wanted.toLowerCase())
  );
}

/** @param {ListedOption} option */
function isOptionDisabled({ el }) {
  return isDisabled(el) || styleOf(el).cursor === "not-allowed" || /(^|[ -])disabled( |$)/.test(wordsOf(el));
}

/**
 * Reports whether an option is marked as chosen. Many lists mark the option under the pointer in the same way.
 * @param {ListedOption} option
 */
function isOptionMarked({ el }) {
  return isSelected(el) || isOptionTicked(el) || /(^|[ -])selected( |$)/.test(wordsOf(el));
}

/**
 * Reports whether an option has a mark that can only mean that it is chosen.
 * @param {Element} el
 */
function isOptionTicked(el) {
  return builtIns(el).matches("[aria-checked=true], :has(:checked)") || /(^|[ -])checked( |$)/.test(wordsOf(el));
}

/**
 * Returns the pane in which a list's options scroll.
 * @param {Element} option
 * @param {Element} control
 */
function paneOfOption(option, control) {
  /** @param {Element} el */
  const scrolls = (el) =>
    builtIns(el).scrollHeight > builtIns(el).clientHeight + 1 && styleOf(el).overflowY !== "visible";
  const pane = closest(parentOf(option), scrolls);
  return pane && (pane === control || !encloses(pane, control)) ? pane : undefined;
}

/**
 * Scrolls a pane on to the options after those that are drawn, and reports whether it moved.
 * @param {Element} pane
 * @param {Element} lastOption
 */
function scrollPastOption(pane, lastOption) {
  const before = builtIns(pane).scrollTop;
  const distance = boxOf(lastOption).top - boxOf(pane).top;
  builtIns(pane).scrollBy({ top: Math.max(distance, builtIns(pane).clientHeight / 2), behavior: "instant" });
  return builtIns(pane).scrollTop > before;
}
