// The page's part in choosing an option of a combobox. browser_combobox.go leads, and sends the real input.

/**
 * The combobox in which an option is being chosen.
 * @typedef {object} Choice
 * @property {Element} control
 * @property {Element} outline
 * @property {HTMLInputElement | undefined} field the control, if text can be typed into it
 * @property {Set<Element>} shownBefore
 * @property {boolean} [tellsWhenOpen] whether its aria-expanded was ever seen to be true
 * @property {Set<Element>} lists all that were seen open; one that has closed may still be fading out
 * @property {Set<string>} labels those of the options that were seen
 */

/** @type {Choice} */
let choice;

function saysItIsOpen() {
  const declaring = wrappersOf(choice.control).find((el) => builtIns(el).hasAttribute("aria-expanded"));
  return Boolean(declaring && encloses(wholeOf(choice.outline), declaring) && isAriaSet(declaring, "aria-expanded"));
}

function listsOfChoice() {
  const saysOpen = saysItIsOpen();
  choice.tellsWhenOpen ||= saysOpen;
  // A list that is fading out is closed.
  if (choice.tellsWhenOpen && !saysOpen) return [];
  return openLists(choice.control, choice.outline, choice.shownBefore);
}

/** A library may take several frames to start to show a list, which is more than a tab is waited for. */
const LIST_OPENING_MS = 700;

/** Returns the open lists once they have come to rest. */
async function listsAtRest() {
  const deadline = performance.now() + LIST_OPENING_MS;
  /** @param {Element} el */
  const isAnimated = (el) =>
    builtIns(el)
      .getAnimations()
      .some((animation) => animation.playState !== "finished");
  while (true) {
    const lists = listsOfChoice();
    const isOpening = lists.length ? lists.some((list) => closest(list, isAnimated)) : saysItIsOpen();
    if (!isOpening || performance.now() > deadline) return lists;
    await nextAnimationFrame();
  }
}

/** @param {Field} field */
const takesSearch = (field) => !isReadOnly(field) && field.inputMode !== "none";

/**
 * Starts to choose in a combobox.
 * @param {Element} control
 */
function startChoice(control) {
  const outline = outlineOf(control);
  const resolved = resolvedElement(control);
  checkEnabled(resolved);
  if (/(^| )disabled( |$)/.test(wordsOf(outline))) throw new TemporaryRefusal(`${resolved.describe()} is disabled`);
  if (isAriaSet(control, "aria-readonly") && !isField(control)) checkWritable(resolved);
  const field = isLineField(control) && takesSearch(control) ? control : undefined;
  choice = { control, outline, field, shownBefore: new Set(), lists: new Set(), labels: new Set() };
  openingPoints(); // It refuses a combobox that a person could not reach.
  choice.shownBefore = new Set(elementsOnShow());
  // The text in a combobox is no name for it, since that holds its choice, and often all of its options.
  const name = truncate(nameOf(control, "combobox"), QUOTED_NAME_LIMIT);
  const description = name ? `${describeTag(control)} ${quote(name)}` : describeTag(control);
  return {
    name: description.toWellFormed(),
    editable: Boolean(field),
    searchBox: Boolean(field && isSearchBox(field)),
  };
}

/** Returns where a click opens the combobox. That is on its largest part, since the small ones remove a value. */
function openingPoints() {
  const { control, outline } = choice;
  const resolved = redirected(resolvedElement(control), outline);
  const ownPoints = () => samplePoints(resolved.rects()).filter((point) => reaches(outline, elementAt(...point)));
  if (!isVisible(outline)) throw notVisible(resolved);
  if (!ownPoints().length) bringIntoView(resolved, "center");
  /** @param {Point} point */
  const areaAt = (point) => {
    const { width, height } = (elementAt(...point) ?? outline).getBoundingClientRect();
    return width * height;
  };
  const points = ownPoints().sort((a, b) => areaAt(b) - areaAt(a));
  return points.length ? points : reachablePoints(resolved);
}

const aimAtCombobox = () => startPress(choice.outline, openingPoints());

/**
 * Starts to check a click, and returns where it has to go.
 * @param {Element} el
 * @param {Point[]} points
 */
function startPress(el, points) {
  clearInputOutcome();
  const found = hitOf(points);
  startClickCheck(found.frame ? undefined : el);
  return found;
}

/** Reports whether a list that was open from the start has been closed. It will count as new when it is back. */
function forgetHiddenList() {
  const hidden = [...choice.shownBefore].filter((el) => !isOnShow(el));
  for (const el of hidden) choice.shownBefore.delete(el);
  return hidden.length > 0;
}

/** Returns the field that narrows the list: the combobox's own, or one in the list. */
function searchField() {
  if (choice.field) return choice.field;
  const candidates = [choice.outline, ...listsOfChoice()].flatMap(fieldsIn);
  const focused = focusedElement();
  if (focused && isField(focused) && takesText(focused) && !choice.shownBefore.has(focused)) candidates.push(focused);
  return candidates.find(takesSearch);
}

/**
 * Gets the search field ready to have its text replaced, and returns that text.
 * @param {{text: string}} request
 */
function focusSearchField({ text }) {
  const field = searchField();
  if (!field) throw new Refusal(`${describeElement(choice.control)} has lost its search field`);
  const resolved = resolvedElement(field);
  checkTextFits(resolved, text, 0);
  takeFocus(resolved);
  field.select();
  return field.value;
}

/**
 * Turns a query for a value of the combobox's hidden <select> into one for that option's label.
 * @param {OptionQuery} query
 * @returns {OptionQuery}
 */
function queryByLabel(query) {
  const select = valueHolders(choice.outline).find((holder) => holder instanceof HTMLSelectElement);
  const option = select && findOption([...select.options], query, false);
  return option ? { label: option.label } : query;
}

/**
 * Looks for an option in the part of the list that is drawn.
 * @param {OptionQuery} query
 */
async function viewOptions(query) {
  const lists = await listsAtRest();
  for (const list of lists) choice.lists.add(list);
  const options = lists.flatMap(optionsIn);
  for (const { label } of options) if (label) choice.labels.add(label);
  const option = findListedOption(options, queryByLabel(query));
  return {
    open: lists.length > 0 || saysItIsOpen(),
    count: options.length,
    searchable: Boolean(searchField()),
    match: option && {
      label: option.label.toWellFormed(),
      firstLine: option.firstLine.toWellFormed(),
      value: option.value?.toWellFormed(),
      disabled: isOptionDisabled(option),
      marked: isOptionMarked(option),
      ticked: isOptionTicked(option.el),
      link: builtIns(option.el).matches("a[href]:not([href^='#']), :has(a[href]:not([href^='#']))"),
    },
  };
}

/**
 * Scrolls the list to its start, or on to more options, and reports whether it moved.
 * @param {{toStart: boolean}} request
 */
async function scrollOptions({ toStart }) {
  const last = listsOfChoice().flatMap(optionsIn).at(-1)?.el;
  const pane = last && paneOfOption(last, choice.control);
  if (toStart) choice.labels.clear();
  if (!pane) return false;
  const moved = toStart ? builtIns(pane).scrollTop > 0 : scrollPastOption(pane, last);
  if (toStart) builtIns(pane).scrollTo({ top: 0, behavior: "instant" });
  if (moved) await waitForPaint();
  return moved;
}

/** @param {OptionQuery} query */
async function aimAtOption(query) {
  const find = () => {
    const option = findListedOption(listsOfChoice().flatMap(optionsIn), queryByLabel(query));
    if (!option) throw new TemporaryRefusal("the option left the list before it could be clicked");
    return resolvedElement(option.el);
  };
  let resolved = find();
  if (!hitTest(resolved).points.length) {
    bringIntoView(resolved, "nearest");
    // A virtual list draws its rows anew after a scroll, and may give the same element to another option.
    await waitForPaint();
    resolved = find();
  }
  return startPress(resolved.el, reachablePoints(resolved));
}

/** Takes the focus away from the combobox, as the next step of a script would. */
function leaveCombobox() {
  const focused = focusedElement();
  if (focused instanceof HTMLElement && encloses(choice.outline, focused)) builtIns(focused).blur();
}

/** Pages put off what they do on a blur, so that a click on an option still lands. Not all of that is waited for. */
const BLUR_DELAY_MS = 350;
/** A combobox that still says that it is open has not dealt with the blur, and gets this long. */
const CLOSING_MS = 1000;

/**
 * Waits until the field has lost a text, or has had the time to.
 * @param {{text: string}} request
 */
async function waitForTextToGo({ text }) {
  const start = performance.now();
  while (choice.field?.value === text && performance.now() - start < (saysItIsOpen() ? CLOSING_MS : BLUR_DELAY_MS)) {
    await waitForPaint();
  }
}

/** Gives the focus back to the combobox's field, with the caret where typing leaves it. */
function returnToCombobox() {
  choice.field?.focus();
  if (choice.field) moveCaretToEnd(choice.field);
}

/**
 * Says what the combobox holds.
 * @param {{label: string}} request an option's label, which is also looked for in the rest of the page
 */
function comboboxState({ label }) {
  const { control, outline } = choice;
  const lists = listsOfChoice();
  const isList = lists.includes(control);
  const chosen = isList ? optionsIn(control).filter(isOptionMarked) : [];
  const allLists = [...choice.lists, ...lists];
  const shown = isList ? chosen.map((option) => option.label) : shownLabels(outline, allLists);
  const elsewhere = label ? drawnTextNodes(document.documentElement, (el) => allLists.includes(el)) : [];
  const text = isField(control) ? control.value : "";
  /** @param {string[] | undefined} texts */
  const wellFormed = (texts) => texts?.map((one) => one.toWellFormed());
  return {
    gone: !isVisible(outline),
    open: !isList && (lists.length > 0 || saysItIsOpen()),
    hasFocus: [outline, ...lists].some((el) => encloses(el, focusedElement())),
    text: text.toWellFormed(),
    shown: wellFormed(shown),
    shownOptions: wellFormed([text, ...shown].filter((one) => choice.labels.has(one))),
    stored: wellFormed(storedValues(outline) ?? undefined),
    mentions: elsewhere.filter((node) => node.data.includes(label)).length,
  };
}

/** Lists the options that were seen since the list was last scrolled to its start. */
const seenOptions = () => listLabels([...choice.labels]).toWellFormed();

const choiceRequests = {
  aimAtCombobox,
  forgetHiddenList,
  focusSearchField,
  viewOptions,
  scrollOptions,
  aimAtOption,
  leaveCombobox,
  waitForTextToGo,
  returnToCombobox,
  comboboxState,
  seenOptions,
};
