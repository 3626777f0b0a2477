// Recognising a control that a page has built in the place of a <select>, and reading what it has chosen.
//
// setValue clicks such a control, so nothing counts as one without a sign: a role, a hidden list, or a name.

/** How many elements may lie between a combobox's own element and the box that is drawn around it. */
const MAX_COMBOBOX_DEPTH = 5;
/** A box of more pixels than this in height is a part of the page, and no single control. */
const MAX_COMBOBOX_HEIGHT = 160;

/** The words by which pages name such a control. In "select-none", the word means the selection of text. */
const COMBOBOX_WORD =
  /(^|[^a-z])(select(?!-(none|text|all|auto))|dropdown|combo(box)?|autocomplete|typeahead)(?![a-z])/;
const LIST_WORD = /(^|[^a-z])(list(box)?|menu|options|items|suggest(ions?)?|results|drop(down)?)(?![a-z])/;
/** A field often has a hidden list of these beside it. */
const MESSAGE_WORD = /error|valid|help|hint|message/;

/**
 * Returns an element's classes and id in lower case, with the words of a camel-case name set apart.
 * @param {Element} el
 */
function wordsOf(el) {
  const names = `${attributeOf(el, "class")} ${attributeOf(el, "id")}`;
  return names.replace(/([a-z])([A-Z])/g, "$1-$2").toLowerCase();
}

/**
 * Returns an element and those around it that are small enough to be the same control, the innermost first.
 * @param {Element} start
 */
function wrappersOf(start) {
  const wrappers = [start];
  for (let el = parentOf(start); el && wrappers.length <= MAX_COMBOBOX_DEPTH; el = parentOf(el)) {
    if (el === document.body || el instanceof HTMLFormElement) break;
    if (boxOf(el).height > MAX_COMBOBOX_HEIGHT || fieldsIn(el).length > 1) break;
    wrappers.push(el);
  }
  return wrappers;
}

/**
 * Reports whether an element is a field for one line of text.
 * @param {Element | null} el
 * @returns {el is HTMLInputElement & {isLineField: true}}
 */
const isLineField = (el) => el instanceof HTMLInputElement && takesText(el);

/**
 * Returns the fields that are drawn in an element.
 * @param {Element} el
 */
function fieldsIn(el) {
  const fields = /** @type {Field[]} */ (queryDeep(el, "input, textarea"));
  return fields.filter((field) => takesText(field) && !isAriaSet(field, "aria-hidden") && field.checkVisibility());
}

/** @param {Element} el */
function declaresOptions(el) {
  if (roleOf(el) === "combobox" || builtIns(el).getAttribute("aria-haspopup") === "listbox") return true;
  return isLineField(el) && builtIns(el).matches("[aria-autocomplete=list], [aria-autocomplete=both]");
}

/** @param {Element} el */
const floats = (el) => /absolute|fixed/.test(styleOf(el).position);

/**
 * Reports whether an element is a list that drops down: one that is hidden, or that is open above the page.
 * @param {Element | null} el
 */
function isDropList(el) {
  if (!el || NEVER_DRAWN.has(localNameOf(el))) return false;
  if (!builtIns(el).matches("ul, ol, [role=listbox]") && !LIST_WORD.test(wordsOf(el))) return false;
  if (MESSAGE_WORD.test(wordsOf(el))) return false;
  return !isVisible(el) || (floats(el) && el.childElementCount > 1);
}

/** @param {Element} el */
const isNamedLikeCombobox = (el) => COMBOBOX_WORD.test(`${localNameOf(el)} ${wordsOf(el)}`);

/** @param {Element} el */
const hasDropList = (el) => isDropList(builtIns(el).nextElementSibling) || [...builtIns(el).children].some(isDropList);

/** @param {Element} el */
function invitesClicks(el) {
  return styleOf(el).cursor === "pointer" || builtIns(el).hasAttribute("tabindex") || reported.clickListeners.has(el);
}

/**
 * Returns the combobox or the list of options that an element is, or is a part of.
 * @param {Element} el
 * @returns {Element | undefined}
 */
function comboboxOf(el) {
  if (isLineField(el)) return isComboboxField(el) ? el : undefined;
  // Text of many lines is its own value, whatever it offers to complete.
  if (isField(el) || takesText(el)) return undefined;
  if (roleOf(el) === "listbox") return el;
  let named;
  for (const wrapper of wrappersOf(el)) {
    const [field] = fieldsIn(wrapper);
    if (isLineField(field) && isComboboxField(field) && encloses(outlineOf(field), el)) return field;
    if (declaresOptions(wrapper)) return wrapper;
    const role = roleOf(wrapper);
    // A button that is not said to open a list may do anything, so its name is no sign.
    if (role === "button") return isDropList(builtIns(wrapper).nextElementSibling) ? wrapper : undefined;
    if (INTERACTIVE_ROLES.has(role) && role !== "textbox") return undefined;
    if (!invitesClicks(wrapper) || boxOf(wrapper).height > MAX_COMBOBOX_HEIGHT) continue;
    if (hasDropList(wrapper)) return wrapper;
    if (isNamedLikeCombobox(wrapper)) named = wrapper;
  }
  return named;
}

/**
 * This runs for each field that is filled, so it looks no further than the field's parent.
 * @param {HTMLInputElement} field
 */
function isComboboxField(field) {
  // A field that opens a dialog, as one for a date does, has no list of options.
  if (isSecret(field) || field.getAttribute("aria-haspopup") === "dialog") return false;
  if (declaresOptions(field) || isDropList(field.nextElementSibling)) return true;
  const parent = parentOf(field);
  if (!parent || parent === document.body || parent instanceof HTMLFormElement) return false;
  const hasSign = declaresOptions(parent) || isNamedLikeCombobox(parent) || hasDropList(parent);
  return hasSign && wrappersOf(field).includes(parent);
}

/** @param {Element} el */
function drawsOutline(el) {
  const { borderBottomWidth, boxShadow } = styleOf(el);
  return parseFloat(borderBottomWidth) > 0 || boxShadow !== "none";
}

/**
 * Returns the element that a person sees as the control. A field is often only a small part of it.
 * @param {Element} control
 */
function outlineOf(control) {
  if (!isField(control)) return control;
  const wrappers = wrappersOf(control);
  /** @param {Element} child */
  const isOverlaidOutline = (child) => floats(child) && isVisible(child) && drawsOutline(child);
  const outlined = wrappers.find((el) => drawsOutline(el) || [...builtIns(el).children].some(isOverlaidOutline));
  return outlined ?? wrappers.at(1) ?? control;
}

/** Two boxes whose sizes differ by no more pixels than this are the same box to the eye. */
const SAME_BOX_TOLERANCE = 4;

/**
 * Returns the outermost element that takes up no more room than a control's outline.
 * @param {Element} outline
 */
function wholeOf(outline) {
  const { height } = boxOf(outline);
  const isSameBox = (/** @type {Element} */ el) => boxOf(el).height - height <= SAME_BOX_TOLERANCE;
  return wrappersOf(outline).findLast(isSameBox) ?? outline;
}

/**
 * Returns the hidden fields in which a combobox keeps its choice.
 * @param {Element} outline
 */
function valueHolders(outline) {
  const whole = wholeOf(outline);
  const holders = queryDeep(whole, "select, input[type=hidden]");
  const before = builtIns(whole).previousElementSibling;
  return before && isHiddenSelect(before) ? [...holders, before] : holders;
}

/** @param {Element} el */
function isHiddenSelect(el) {
  if (!(el instanceof HTMLSelectElement)) return false;
  return boxOf(el).height <= SAME_BOX_TOLERANCE || styleOf(el).clip !== "auto";
}

/**
 * Returns the combobox that a page shows in the place of a <select> that it has hidden.
 * @param {HTMLSelectElement} select
 */
function standInFor(select) {
  const next = select.nextElementSibling;
  if (!next || !isHiddenSelect(select)) return undefined;
  const declared = [next, ...queryDeep(next, "[role=combobox]")].find((el) => declaresOptions(el) && isVisible(el));
  const control = declared && comboboxOf(declared);
  return control && valueHolders(outlineOf(control)).includes(select) ? control : undefined;
}

/**
 * Returns the values of a combobox's hidden fields, or null if it has no such field.
 * @param {Element} outline
 */
function storedValues(outline) {
  const holders = valueHolders(outline);
  if (!holders.length) return null;
  const values = holders.flatMap((holder) => {
    if (holder instanceof HTMLSelectElement) return Array.from(holder.selectedOptions, (option) => option.value);
    return /** @type {HTMLInputElement} */ (holder).value;
  });
  return values.filter(Boolean);
}

/**
 * Returns the text nodes that are drawn in an element.
 * @param {Element} root
 * @param {(el: Element) => unknown} isLeftOut
 */
function drawnTextNodes(root, isLeftOut) {
  /** @type {Text[]} */
  const nodes = [];
  /** @param {Element} el */
  const visit = (el) => {
    if (isLeftOut(el) || styleOf(el).display === "none" || styleOf(el).opacity === "0") return;
    eachChild(el, (child) => {
      if (isElement(child)) visit(child);
      else if (isText(child) && child.data.trim() && styleOf(el).visibility === "visible") nodes.push(child);
    });
  };
  visit(root);
  return nodes;
}

/** @param {Element} el */
function isCaptionOrHint(el) {
  if (
    builtIns(el).matches(
      "label, legend, select, [aria-live], [role=log], [role=status], [data-placeholder]:not(:has(input))",
    )
  )
    return true;
  return /placeholder|(^| )default( |$)/.test(wordsOf(el)) && !builtIns(el).querySelector("input");
}

/**
 * Returns the texts that a combobox shows as chosen, apart from the text in its field.
 * @param {Element} outline
 * @param {Element[]} lists the lists that are open, which may lie inside it
 */
function shownLabels(outline, lists) {
  const nodes = drawnTextNodes(outline, (el) => lists.includes(el) || isCaptionOrHint(el));
  const byElement = Map.groupBy(nodes, parentOf);
  const labels = Array.from(byElement.values(), (run) => collapseSpace(run.map((node) => node.data).join("")));
  // A lone cross or arrow is the control's own button.
  return labels.filter((label) => !/^[×✕✖▾▼⌄]$/.test(label));
}

/**
 * Reports whether a field says that it is for a search, where a click on a suggestion would start one.
 * @param {HTMLInputElement} field
 */
function isSearchBox(field) {
  if (valueHolders(outlineOf(field)).some((holder) => holder instanceof HTMLSelectElement)) return false;
  if (closest(field, (el) => roleOf(el) === "search") || /^(q|s|query)$/.test(field.name)) return true;
  if (field.type === "search" && drawsOutline(field)) return true;
  return /search/i.test(`${field.role} ${field.enterKeyHint} ${field.placeholder} ${nameOf(field, "combobox")}`);
}
