// The line numbers beside an editor's text. They are no part of the tree, and they tell of lines that are not drawn.

/** @param {Element} el */
const isGutter = (el) => isAriaHidden(el) && /^\P{L}*\d\P{L}*$/u.test(builtIns(el).textContent);

/**
 * Returns the line numbers beside a text box whose lines are editable themselves.
 * @param {Element} textBox
 */
function gutterBeside(textBox) {
  const sibling = builtIns(textBox).previousElementSibling;
  return sibling && isGutter(sibling) ? sibling : undefined;
}

/**
 * Returns the elements with line numbers in the view of an editor that has a hidden field.
 * @param {Element} view
 * @param {Element} line one of the lines, which may be hidden from screen readers too
 */
function guttersIn(view, line) {
  return [...builtIns(view).querySelectorAll("[aria-hidden=true]")].filter((el) => !encloses(el, line) && isGutter(el));
}

/**
 * Reports whether gutters leave out the numbers of some lines, which are then folded or out of view.
 * @param {Element[]} gutters
 */
function skipsLines(gutters) {
  const texts = gutters.flatMap((gutter) => drawnTextNodes(gutter, () => false)).map(dataOf);
  const numbers = new Set(texts.join(" ").match(/\d+/g)?.map(Number));
  return [...numbers].some((number) => number > numbers.size);
}

/**
 * Takes the line numbers beside a text box off the end of a list of items.
 * @param {Item[]} items
 * @param {Element} textBox
 */
function dropGutter(items, textBox) {
  const gutter = gutterBeside(textBox);
  while (gutter && items.length && encloses(gutter, items[items.length - 1].node)) items.pop();
}
