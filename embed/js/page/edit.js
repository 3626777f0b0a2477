// Getting a field ready for real input.

/** @param {Element | undefined} el */
function controlOfLabelAround(el) {
  return el && builtIns(el).closest("label")?.control;
}

/**
 * Finds the control that a target means. A label, or text inside one, means the label's control.
 * @param {Target} target
 */
function resolveControl(target) {
  const resolved = resolveTarget(target);
  const control = isInteractive(resolved.el) ? null : controlOfLabelAround(resolved.el);
  return control && control !== resolved.el ? resolvedElement(control) : resolved;
}

/**
 * Finds the control that a target means, and makes it the element of the action under way.
 * @param {Target} target
 */
function startActionOnControl(target) {
  const resolved = resolveControl(target);
  actionElement = resolved.el;
  return resolved;
}

/**
 * Returns the one text box inside an element that is no control itself, such as the wrapper of an editor.
 * @param {Element} el
 */
function textBoxIn(el) {
  if (takesText(el) || isInteractive(el) || el === document.body || el === document.documentElement) return undefined;
  const candidates = queryDeep(el, "input, textarea, [contenteditable], [role=textbox]").filter(
    (inner) =>
      (isField(inner) || hasEditContext(inner) ? takesText(inner) : isEditingHost(inner)) && !isAriaHidden(inner),
  );
  const usable = candidates.filter((inner) => editorViewOf(inner) || (isVisible(inner) && !isTiny(inner)));
  // An editor may have small fields of its own, for a search or a link.
  const editors = usable.filter((inner) => !isField(inner) || editorViewOf(inner));
  const fillsIt = editors.length === 1 && takesUpMostOf(editors[0], el);
  return fillsIt || usable.length === 1 ? (editors[0] ?? usable[0]) : undefined;
}

/** @type {(editor: Element, outer: Element) => boolean} */
const takesUpMostOf = (editor, outer) => boxOf(editorViewOf(editor) ?? editor).height * 2 > boxOf(outer).height;

/**
 * Finds the text box that a target means, or else its control. An element around just one editor means that editor.
 * @param {Target} target
 */
function resolveTextBox(target) {
  const resolved = resolveControl(target);
  const isRun = target.index !== undefined && itemAt(target.index).textNodes;
  const inner = isRun ? undefined : textBoxIn(resolved.el);
  return inner && (!isField(inner) || editorViewOf(inner)) ? resolvedElement(inner) : resolved;
}

/** @param {Resolved} resolved */
function checkWritable(resolved) {
  checkEnabled(resolved);
  if (isReadOnly(resolved.el)) throw new TemporaryRefusal(`${resolved.describe()} is read-only`);
}

/** A neighbour that covers a field is taken for the field's own styling up to this many times the field's height. */
const MAX_STYLING_HEIGHT_RATIO = 2;

/**
 * Refuses a field that a person could not reach. It may lie under its own placeholder or styling.
 * @param {Resolved} resolved
 */
function checkReachable(resolved) {
  const drawn = asDrawn(resolved);
  const { el } = drawn;
  if (!isVisible(el)) throw notVisible(resolved);
  const { points, cover } = hitTestWithScrolling(drawn);
  if (points.length || !cover || encloses(el, cover) || encloses(cover, el)) return;
  if (hangsFromFocusedField(cover, el)) return;
  const parent = builtIns(el).parentElement;
  const isNeighbour = parent && parent !== document.body && builtIns(parent).contains(cover);
  if (!isNeighbour) throw unreachable(resolved, cover);
  const maxHeight = drawn.rects()[0].height * MAX_STYLING_HEIGHT_RATIO;
  if (boxOf(cover).height > maxHeight) throw unreachable(resolved, cover);
}

/** A field's suggestions begin within this many pixels of it. */
const MAX_SUGGESTIONS_GAP = 16;

/**
 * Reports whether what covers a field is the suggestions of the field that has the focus. A person gets past them with
 * the Tab key.
 * @param {Element} cover
 * @param {Element} covered
 */
function hangsFromFocusedField(cover, covered) {
  const focused = focusedElement();
  if (!(focused instanceof HTMLInputElement) || !takesText(focused)) return false;
  /** @param {Element} el */
  const floats = (el) => /^(absolute|fixed)$/.test(styleOf(el).position);
  // The fields of a dialog lead to no field behind it.
  const layer = closest(focused, (outer) => floats(outer) || /dialog/.test(roleOf(outer)));
  if (layer && !encloses(layer, covered)) return false;
  const field = boxOf(focused);
  const popups = ancestryOf(cover).filter((outer) => floats(outer) && !encloses(outer, focused));
  return popups.map(boxOf).some(({ top, bottom, left, right }) => {
    const gap = Math.min(Math.abs(top - field.bottom), Math.abs(field.top - bottom));
    return gap <= MAX_SUGGESTIONS_GAP && left < field.right && right > field.left;
  });
}

/** @param {Resolved} resolved */
function takeFocus({ el, describe }) {
  const focusable = /** @type {HTMLElement} */ (closest(el, isEditingHost) ?? el);
  if (focusedElement() !== focusable || !document.hasFocus()) builtIns(focusable).focus();
  const isWholePage = focusable === document.documentElement || focusable === document.body;
  if (isWholePage || encloses(focusable, focusedElement())) return;
  throw new TemporaryRefusal(`${describe()} ${isVisible(el) ? "does not take the focus" : "is not visible"}`);
}

/**
 * Tells the page of a value that was set without real input.
 * @param {Element} el
 */
function dispatchInputAndChange(el) {
  builtIns(el).dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  builtIns(el).dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Refuses text that a field would silently cut or drop.
 * @param {Resolved} resolved
 * @param {string} text
 * @param {number} keptLength how many characters of the field's value stay
 * @param {boolean} [keyByKey] whether the text is typed as single keys
 */
function checkTextFits({ el, describe }, text, keptLength, keyByKey = false) {
  if (!isField(el) || editorViewOf(el)) return;
  // The boxes of a code take one key each and pass the focus on. Whether single keys fit shows only afterwards.
  const total = keptLength + text.length;
  if (!keyByKey && el.maxLength >= 0 && total > el.maxLength) {
    const advice = codeBoxesFrom(el).length > 1 ? "; for a code in several boxes, use pressSequentially" : "";
    throw new Refusal(`${describe()} takes at most ${el.maxLength} characters, not ${total}${advice}`);
  }
  if (el instanceof HTMLInputElement && /[\r\n]/.test(text)) {
    throw new Refusal(`${describe()} takes one line; to submit it, use pressKey("Return")`);
  }
  if (el.type !== "number") return;
  const isNumeric = keptLength ? /^[\d.e+-]*$/i.test(text) : !Number.isNaN(Number(text));
  if (!isNumeric) throw new Refusal(`${describe()} takes a number, not ${quote(text)}`);
}

/** @type {Record<string, string>} */
const EXAMPLE_PICKER_VALUES = {
  color: "#00ff00",
  date: "2030-01-31",
  "datetime-local": "2030-01-31T13:45",
  month: "2030-01",
  time: "13:45",
  week: "2030-W05",
};

/**
 * Sets the value of an input that takes no typing. The value is tried on a copy first, since an input silently drops
 * or adjusts one that it does not take.
 * @param {HTMLInputElement} input
 * @param {string} text
 * @param {() => string} describe
 */
function setPickerValue(input, text, describe) {
  const copy = /** @type {HTMLInputElement} */ (input.cloneNode());
  copy.value = text;
  const accepted = copy.value === text || (input.type === "color" && copy.value === text.toLowerCase());
  if (!accepted) {
    const example = EXAMPLE_PICKER_VALUES[input.type] ?? `${copy.value}, within its range and steps`;
    throw new Refusal(`${describe()} does not take ${quote(text)}; it takes a value like ${example}`);
  }
  startEntry(input, copy.value, { ways: ["keys"], replaces: true }).kind = "field";
  input.value = text;
  dispatchInputAndChange(input);
}

/**
 * Does all of setValue that needs no real input, and says what is left for Go to do.
 * @param {Target & {text: string}} request
 * @returns {{next: "nothing" | "choose" | "check" | "verify" | "type", secret?: boolean, way?: Way}}
 */
function beginFill(request) {
  const resolved = resolveTextBox(request);
  const { el, describe } = resolved;
  const { text } = request;
  actionElement = el;
  if (offersOptions(el)) return { next: "choose" };
  if (isCheckable(el, roleOf(el)) && !request.steps) return { next: "check" };
  if (!takesText(el) && !isPicker(el)) {
    const subject = request.steps ? describe() : `Accessibility element ${request.index}, ${describe()},`;
    const advice = isField(el) ? "" : "; if it opens a list or a field, click it, and observe";
    throw new Refusal(`${subject} has no settable value${advice}`);
  }
  if (isTerminal(el)) throw new Refusal(`${describe()} is a terminal, whose text cannot be replaced; use typeText`);
  checkWritable(resolved);
  const ways = waysToEnter(el, text);
  checkTextFits(resolved, text, 0, ways[0] === "keys");
  if (!request.force) checkReachable(resolved);
  takeFocus(resolved);
  if (el instanceof HTMLInputElement && isPicker(el)) {
    setPickerValue(el, text, describe);
    return { next: "verify" };
  }
  const isCode = isCodeEditor(el);
  const model = isCode ? selectAndCopyAll(el) : undefined;
  if (!isCode) selectAllText(el);
  if (model === text || (!text && !model && !enteredText(el))) {
    if (isCode) collapseSelection(el, "ArrowRight");
    return { next: "nothing" };
  }
  const started = startEntry(el, text, { ways, replaces: true });
  started.model = model;
  return { next: "type", secret: isSecret(el), ...firstWay(started) };
}

/**
 * Returns the focused element as a target. Its place on the screen is not checked.
 * @param {Element} el
 * @returns {Resolved}
 */
const resolvedFocus = (el) => ({ el, rects: () => [], describe: () => `the focused element ${describeTag(el)}` });

/** @param {Element} el */
function moveCaretToEnd(el) {
  if (editorViewOf(el) || isCodeEditor(el)) return; // An editor keeps its caret while it has no focus.
  if (isField(el) && el.selectionStart !== null) el.setSelectionRange(el.value.length, el.value.length);
  else if (takesText(el)) getSelection()?.modify("move", "forward", "documentboundary");
}

/**
 * Gets ready for keys or for typed text, on the target or else on the focused element. If that is a frame, the answer
 * names it, and Go asks again there.
 * @param {Target & {text?: string, typing?: boolean, way?: Way, edits?: boolean}} request
 */
async function beginInput(request) {
  await frameAfterEntry;
  const { text = "", typing, steps } = request;
  const hasTarget = request.index !== undefined || Boolean(steps);
  const focused = focusedElement() ?? document.documentElement;
  if (!hasTarget && roleOf(focused) === "iframe") return { frame: frameIdOf(focused) };
  const resolved = hasTarget ? resolveInputTarget(request) : resolvedFocus(focused);
  const { el } = resolved;
  actionElement = el;
  if (roleOf(el) === "iframe") {
    takeFocus(resolved);
    return { frame: frameIdOf(el) };
  }

  if (hasTarget) checkEnabled(resolved);
  if (typing) {
    const typeable = takesText(el) || (isPicker(el) && steps);
    if (!typeable)
      throw new Refusal(`${resolved.describe()} takes no text; give a text field's index, or use pressKey`);
    checkWritable(resolved);
    if (hasTarget && !isTiny(asDrawn(resolved).el)) checkReachable(resolved);
  }
  if (hasTarget) {
    takeFocus(resolved);
    if (el !== focused) moveCaretToEnd(el);
  }

  validationFailure = undefined;
  endEntry();
  if (!text) expectRenameByKey(el, Boolean(request.edits));
  const secret = isSecret(el);
  if (!text) return { secret };

  const isBoxOfCode = isField(el) && el.maxLength === 1;
  const way = request.way ?? (isBoxOfCode ? "keys" : undefined);
  const ways = way ? [way] : waysToEnter(el, text);
  if (typing && isField(el) && !isPicker(el)) {
    checkTextFits(resolved, text, el.value.length - String(getSelection()).length, ways[0] === "keys");
  }
  // A Tab key leads on to another field, which gets an entry of its own.
  const ownText = ways[0] === "keys" ? text.split("\t")[0] : text;
  return { secret, ...firstWay(startEntry(el, ownText, { ways })) };
}

/**
 * Finds the element for keys or for text. An element that takes the focus gets keys itself, whatever is inside it.
 * @param {Target & {text?: string}} request
 */
function resolveInputTarget(request) {
  const resolved = resolveControl(request);
  const isFocusable = builtIns(resolved.el).hasAttribute("tabindex");
  return isFocusable && !request.text ? resolved : resolveTextBox(request);
}

/** Says which child frame has the focus, or else whether any element has it. */
function focusPlace() {
  const el = focusedElement();
  if (el && roleOf(el) === "iframe") return { frame: frameIdOf(el) };
  return { onElement: el !== null && (el !== document.body || takesText(el)) };
}

const editRequests = { focusPlace, beginFill, beginInput };
