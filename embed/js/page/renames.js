// A renamed element gets a new index, since it may mean something else now. But a field that the script's own edit
// renamed, such as a block that is called empty once it is cleared, is the same field and keeps its index.

/** A page that renames a field for an edit has done so within this time. A later name has another cause. */
const RENAME_WAIT_MS = 1000;

/** @type {{el: Element, timer: number} | undefined} The field that was just edited. */
let edited;

/** Gives the item of the field that was just edited the name that the field has now. */
function adoptRename() {
  const item = edited && lastItems.get(edited.el);
  if (!edited || !item || !INTERACTIVE_ROLES.has(item.role)) return;
  const name = nameOf(edited.el, item.role);
  if (name === item.name) return;
  item.name = name;
  item.serial = -1; // Go has the line with the old name, so that must not be referred to.
}

/** Ends the time in which a new name is put down to the edit. */
function stopExpectingRename() {
  adoptRename();
  clearTimeout(edited?.timer);
  edited = undefined;
}

/**
 * Takes note that the script edits a field.
 * @param {Element} el
 */
function expectRename(el) {
  if (edited?.el !== el) stopExpectingRename();
  clearTimeout(edited?.timer);
  edited = { el, timer: setTimeout(stopExpectingRename, RENAME_WAIT_MS) };
  addEventListener("pointerdown", stopExpectingRename, true);
}

/**
 * Takes note of a key that the script presses in an element. Enter may well turn a field into the next question's.
 * @param {Element} el
 * @param {boolean} edits whether the key types or deletes
 */
function expectRenameByKey(el, edits) {
  if (edits && takesText(el)) expectRename(el);
  else stopExpectingRename();
}
