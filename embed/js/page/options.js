// Choosing among the options of a control.

/** It is set while Go fills a combobox as a plain field. */
let isFillingAsText = false;

/**
 * Reports whether setting an element's value may mean choosing one of its options.
 * @param {Element} el
 */
const offersOptions = (el) => !isFillingAsText && (el instanceof HTMLSelectElement || Boolean(comboboxOf(el)));

function endFillAsText() {
  isFillingAsText = false;
}

/**
 * Says how a target's value is set: as that of a <select>, as a combobox's, or by typing the text that is returned.
 * @param {Target & {text?: string}} request without a text, an option has to be chosen
 */
function beginChoice(request) {
  const { el, describe } = startActionOnControl(request);
  const { text, steps } = request;
  isFillingAsText = false;
  if (el instanceof HTMLSelectElement) {
    const standIn = standInFor(el);
    return standIn ? { kind: "combobox", ...startChoice(standIn) } : { kind: "select" };
  }
  const control = comboboxOf(el);
  const suggestions = control instanceof HTMLInputElement ? control.list : null;
  // A locator's fill only types, as Playwright's does.
  if (text !== undefined && (steps || !control || suggestions)) {
    isFillingAsText = true;
    return { kind: "text", text: suggestions && !steps ? suggestedValue(suggestions, text) : text };
  }
  if (suggestions) throw new Refusal(`${describe()} takes any text, and only suggests some; use fill`);
  if (!control) throw new Refusal(`${describe()} is not a <select> or a combobox; click it, and then the option`);
  if (text === "") return beginClearing(control);
  return { kind: "combobox", ...startChoice(control) };
}

/**
 * Returns what the browser enters for the suggestion with a label. Any other text stands for itself.
 * @param {HTMLDataListElement} suggestions
 * @param {string} text
 */
function suggestedValue(suggestions, text) {
  return findOption([...suggestions.options], { text }, true)?.value ?? text;
}

/**
 * No option stands for an empty value, so all that can be cleared is a field's text.
 * @param {Element} control
 */
function beginClearing(control) {
  const outline = outlineOf(control);
  const shown = shownLabels(outline, openLists(control, outline, new Set(elementsOnShow())));
  const hasText = isField(control) && control.value;
  if (shown.length && !hasText) {
    const advice = "click its clear button, or press Backspace in it";
    throw new Refusal(`${describeElement(control)} shows ${listLabels(shown)}, which is no text to delete; ${advice}`);
  }
  isFillingAsText = true;
  return { kind: "text", text: "" };
}

/**
 * Selects exactly these options, and returns their values.
 * @param {HTMLSelectElement} select
 * @param {HTMLOptionElement[]} chosen
 */
function chooseOptions(select, chosen) {
  const resolved = resolvedElement(select);
  checkEnabled(resolved);
  checkReachable(resolved);
  const disabled = chosen.find(isDisabled);
  if (disabled) throw new TemporaryRefusal(`the option ${quote(disabled.label)} is disabled`);
  if (chosen.length > 1 && !select.multiple) throw new Refusal(`${resolved.describe()} takes only one option`);

  select.focus();
  select.selectedIndex = -1;
  for (const option of chosen) option.selected = true;
  const values = chosen.map((option) => option.value);
  dispatchInputAndChange(select);

  const selected = Array.from(select.selectedOptions, (option) => option.value);
  if (select.isConnected && !values.every((value) => selected.includes(value))) {
    throw new Refusal(`the page set ${resolved.describe()} back to ${quote(valueOf(select, ""))}`);
  }
  return values;
}

/** Chooses the option for which findPoints found nothing to press. */
function chooseCurrentOption() {
  const select = actionElement?.closest("select");
  if (!select?.isConnected) throw new TemporaryRefusal("the option is no longer on the page");
  chooseOptions(select, [/** @type {HTMLOptionElement} */ (actionElement)]);
}

/**
 * An option as a script asks for it. `text` may be either a label or a value.
 * @typedef {{text?: string, value?: string, label?: string, index?: number}} OptionQuery
 */

/**
 * Returns the option that a query means, if there is one.
 * @param {HTMLOptionElement[]} options
 * @param {OptionQuery} query
 * @param {boolean} prefersValue whether a text means a value rather than a label, where it could be both
 */
function findOption(options, { text, value, label, index }, prefersValue) {
  if (text === undefined) {
    return options.find(
      (option) =>
        (value ?? option.value) === option.value &&
        (label ?? option.label) === option.label &&
        (index ?? option.index) === option.index,
    );
  }
  const byLabel = options.find((option) => option.label === text);
  const byValue = options.find((option) => option.value === text);
  return prefersValue ? (byValue ?? byLabel) : (byLabel ?? byValue);
}

/** How many of a control's options a message lists. */
const LISTED_OPTIONS = 50;

/** @param {string[]} labels */
function listLabels(labels) {
  const listed = labels.slice(0, LISTED_OPTIONS).map((label) => quote(truncate(label, QUOTED_VALUE_LIMIT)));
  const more = labels.length > listed.length ? ` and ${labels.length - listed.length} more` : "";
  return listed.join(", ") + more;
}

/** @param {Target & {options: OptionQuery[]}} request */
function selectOptions(request) {
  const { el, describe } = startActionOnControl(request);
  if (!(el instanceof HTMLSelectElement)) throw new Refusal(`${describe()} is no longer a <select>`);
  const options = [...el.options];
  const chosen = request.options.map((query) => {
    // Whoever uses an index has seen labels in the tree, and whoever writes a selector knows the values.
    const option = findOption(options, query, Boolean(request.steps));
    if (option) return option;
    const wanted = quote(query.text ?? query.label ?? query.value ?? query.index);
    const offered = listLabels(options.map(({ label }) => label));
    const message = `${describe()} has no option ${wanted}; it offers ${offered || "none"}`;
    const mayBeLoading = options.length <= 1;
    throw mayBeLoading ? new TemporaryRefusal(message) : new Refusal(message);
  });
  return chooseOptions(el, chosen);
}

const optionRequests = { beginChoice, endFillAsText, selectOptions, chooseCurrentOption };
