// Choosing among the options of a control.

/**
 * Reports whether setting an element's value means choosing one of its options.
 * @param {Element} el
 */
const offersOptions = (el) => el instanceof HTMLSelectElement;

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

/** How many of the options of a <select> a message lists. */
const LISTED_OPTIONS = 50;

/** @param {Target & {options: OptionQuery[]}} request */
function selectOptions(request) {
  const { el, describe } = startActionOnControl(request);
  if (!(el instanceof HTMLSelectElement)) {
    throw new Refusal(`${describe()} is not a <select>; click it, and then the option`);
  }
  const options = [...el.options];
  const chosen = request.options.map((query) => {
    // Whoever uses an index has seen labels in the tree, and whoever writes a selector knows the values.
    const option = findOption(options, query, Boolean(request.steps));
    if (option) return option;
    const wanted = quote(query.text ?? query.label ?? query.value ?? query.index);
    const offered = options.slice(0, LISTED_OPTIONS).map(({ label }) => quote(label));
    const message = `${describe()} has no option ${wanted}; it offers ${offered.join(", ") || "none"}`;
    const mayBeLoading = options.length <= 1;
    throw mayBeLoading ? new TemporaryRefusal(message) : new Refusal(message);
  });
  return chooseOptions(el, chosen);
}

const optionRequests = { selectOptions, chooseCurrentOption };
