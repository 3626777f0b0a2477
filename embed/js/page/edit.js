// Getting a field ready for real input, and reading back what it then holds.

/** @param {Element | undefined} el */
function controlOfLabelAround(el) {
  // A form's own `closest` may be hidden by a field of that name.
  return el && /** @type {HTMLLabelElement | null} */ (Element.prototype.closest.call(el, "label"))?.control;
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
  const { el } = resolved;
  if (!isVisible(el)) throw notVisible(resolved);
  const { points, cover } = hitTestWithScrolling(resolved);
  if (points.length || !cover || encloses(el, cover) || encloses(cover, el)) return;
  const isNeighbour = el.parentElement !== document.body && el.parentElement?.contains(cover);
  if (!isNeighbour) throw unreachable(resolved, cover);
  const maxHeight = resolved.rects()[0].height * MAX_STYLING_HEIGHT_RATIO;
  if (cover.getBoundingClientRect().height > maxHeight) throw unreachable(resolved, cover);
}

/** @param {Resolved} resolved */
function takeFocus({ el, describe }) {
  const focusable = /** @type {HTMLElement} */ (closest(el, isEditingHost) ?? el);
  if (focusedElement() !== focusable || !document.hasFocus()) focusable.focus();
  const isWholePage = focusable === document.documentElement || focusable === document.body;
  if (isWholePage || encloses(focusable, focusedElement())) return;
  throw new TemporaryRefusal(`${describe()} ${isVisible(el) ? "does not take the focus" : "is not visible"}`);
}

/**
 * Tells the page of a value that was set without real input.
 * @param {Element} el
 */
function dispatchInputAndChange(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Refuses text that a field would silently cut or drop.
 * @param {Resolved} resolved
 * @param {string} text
 * @param {number} keptLength how many characters of the field's value stay
 * @param {boolean} [keyByKey] whether the text is typed as single keys
 */
function checkTextFits({ el, describe }, text, keptLength, keyByKey = false) {
  if (!isField(el)) return;
  // The boxes of a code take one key each and pass the focus on. Whether single keys fit shows only afterwards.
  const total = keptLength + text.length;
  if (!keyByKey && el.maxLength >= 0 && total > el.maxLength) {
    throw new Refusal(`${describe()} takes at most ${el.maxLength} characters, not ${total}`);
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
  input.value = text;
  dispatchInputAndChange(input);
}

/**
 * Does all of setValue that needs no real input, and says what is left for Go to do.
 * @param {Target & {text: string}} request
 * @returns {{next: "nothing" | "choose" | "check" | "verify" | "type", secret?: boolean}}
 */
function beginFill(request) {
  const resolved = startActionOnControl(request);
  const { el, describe } = resolved;
  const { text } = request;
  if (offersOptions(el)) return { next: "choose" };
  if (isCheckable(el, roleOf(el)) && !request.steps) return { next: "check" };
  if (!takesText(el) && !isPicker(el)) {
    const subject = request.steps ? describe() : `Accessibility element ${request.index}, ${describe()},`;
    throw new Refusal(`${subject} has no settable value`);
  }
  checkWritable(resolved);
  checkTextFits(resolved, text, 0);
  if (!request.force) checkReachable(resolved);
  takeFocus(resolved);
  if (el instanceof HTMLInputElement && isPicker(el)) {
    setPickerValue(el, text, describe);
    return { next: "verify" };
  }
  if (isField(el)) el.select();
  else getSelection()?.selectAllChildren(el);
  rememberCaret(el);
  return { next: text || enteredText(el) ? "type" : "nothing", secret: isSecret(el) };
}

/**
 * Says what a field holds, unless that is secret.
 * @param {Element} el
 */
function describeEnteredText(el) {
  const held = isSecret(el) ? "something else" : quote(truncate(enteredText(el), QUOTED_VALUE_LIMIT));
  return `${describeElement(el)} now holds ${held}`;
}

/**
 * Returns what the field holds, for Go to compare with the value that was set, or null if the field is gone.
 * @param {{text: string}} request
 */
function endFill({ text }) {
  const el = actionElement;
  if (!el?.isConnected) return null;
  correctCaret(el, text);
  const held = enteredText(el).toWellFormed();
  return { name: describeElement(el), text: held, collapsed: !isField(el), secret: isSecret(el) };
}

/** Code editors take their input in a hidden field that is at most this many pixels wide, and show the text apart. */
const HIDDEN_FIELD_WIDTH = 4;

/** @param {DOMRect[]} rects */
const showsItsText = (rects) => rects[0]?.width > HIDDEN_FIELD_WIDTH;

/** @type {string | undefined} What the field held before the typing, if the typing has to change that. */
let textBeforeTyping;
let sawInputEvent = false;

function recordInputEvent() {
  sawInputEvent = true;
}

/**
 * Makes the focused element that of the action under way. Its place on the screen is not checked.
 * @param {Element} el
 * @returns {Resolved}
 */
function startActionOnFocus(el) {
  actionElement = el;
  return { el, rects: () => [], describe: () => `the focused element ${describeTag(el)}` };
}

/** @param {Element} el */
function moveCaretToEnd(el) {
  if (isField(el) && el.selectionStart !== null) el.setSelectionRange(el.value.length, el.value.length);
  else if (takesText(el)) getSelection()?.modify("move", "forward", "documentboundary");
}

/**
 * Gets ready for keys or for typed text, on the target or else on the focused element. If that is a frame, the answer
 * names it, and Go asks again there.
 * @param {Target & {text?: string, typing?: boolean, keys?: boolean}} request
 */
function beginInput(request) {
  const { text = "", typing, steps } = request;
  const hasTarget = request.index !== undefined || Boolean(steps);
  const focused = focusedElement() ?? document.documentElement;
  if (!hasTarget && roleOf(focused) === "iframe") return { frame: frameIdOf(focused) };
  const resolved = hasTarget ? startActionOnControl(request) : startActionOnFocus(focused);
  const { el } = resolved;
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
    if (showsItsText(resolved.rects())) checkReachable(resolved);
  }
  if (hasTarget) {
    takeFocus(resolved);
    if (el !== focused) moveCaretToEnd(el);
  }

  const selectedLength = String(getSelection()).length;
  const isBoxOfCode = isField(el) && el.maxLength === 1;
  const keys = request.keys || isBoxOfCode;
  if (typing && isField(el) && !isPicker(el)) checkTextFits(resolved, text, el.value.length - selectedLength, keys);

  const mustChange = typing && text && !selectedLength && showsItsText(resolved.rects());
  textBeforeTyping = mustChange ? enteredText(el) : undefined;
  rememberCaret(el);
  sawInputEvent = false;
  validationFailure = undefined;
  addEventListener("input", recordInputEvent, true);
  return { secret: isSecret(el), keys };
}

/**
 * Checks that the field took the typed text. If it holds something else, which may be the page's way of taking the
 * text, this returns a note, and else "".
 * @param {{text: string}} request
 */
function endInput({ text }) {
  const el = actionElement;
  if (!el?.isConnected) return "";
  correctCaret(el, text);
  const held = enteredText(el);
  if (held === textBeforeTyping && !sawInputEvent) {
    throw new Refusal(`${describeElement(el)} did not take the text: the page blocked it`);
  }
  const readable = takesText(el) && encloses(el, focusedElement()) && showsItsText(rectsOf(el));
  if (!readable || text.includes("\t") || collapseSpace(held).includes(collapseSpace(text))) return "";
  if (isField(el) && held.length === el.maxLength) {
    throw new Refusal(`the text was cut at ${held.length} characters: ${describeEnteredText(el)}`);
  }
  return `the page changed what was typed: ${describeEnteredText(el)}`;
}

/**
 * Returns the text of a target that can be selected, and the nodes that hold it unless it is a field's.
 * @param {Target} target
 */
function textOfTarget(target) {
  const { el, describe } = resolveControl(target);
  const run = target.index === undefined ? undefined : itemAt(target.index).textNodes;
  const nodes = run ?? textNodesIn(el);
  const text = isField(el) ? el.value : nodes.map((node) => node.data).join("");
  return { name: describe(), text: text.toWellFormed(), nodes };
}

/**
 * Returns the text in which Go looks for what to select.
 * @param {Target} target
 */
function selectableText(target) {
  const { name, text } = textOfTarget(target);
  return { name, text, collapsed: true };
}

/**
 * Selects a range of the text that selectableText returned. An empty range places the caret.
 * @param {Target & {text: string, start: number, end: number}} request
 */
function selectRange(request) {
  const { start, end } = request;
  const resolved = startActionOnControl(request);
  const { el } = resolved;
  const { name, text, nodes } = textOfTarget(request);
  if (text !== request.text) throw new Refusal(`the text of ${name} has just changed; observe, and try again`);

  if (takesText(el)) takeFocus(resolved);
  else /** @type {HTMLElement | null} */ (focusedElement())?.blur();
  if (isField(el)) el.setSelectionRange(start, end);
  else getSelection()?.setBaseAndExtent(...positionInNodes(nodes, start), ...positionInNodes(nodes, end));
}

/** @param {Element} el */
function textNodesIn(el) {
  const walker = document.createTreeWalker(el, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(/** @type {Text} */ (walker.currentNode));
  return nodes;
}

/**
 * Turns an offset in the joined text of some nodes into a node and an offset in that node.
 * @param {Text[]} nodes
 * @param {number} offset
 * @returns {[Text, number]}
 */
function positionInNodes(nodes, offset) {
  let remaining = offset;
  for (const node of nodes) {
    if (remaining <= node.length) return [node, remaining];
    remaining -= node.length;
  }
  return [nodes[0], remaining];
}

/**
 * Copies, cuts or pastes with the runtime's own clipboard, which is not the desktop's. The page's listeners come
 * first, and may do the work themselves.
 * @param {{type: "copy" | "cut" | "paste", data?: Record<string, string>}} request
 * @returns {Record<string, string>} what was copied or cut, by MIME type
 */
function clipboardEvent({ type, data = {} }) {
  const el = focusedElement() ?? document.body;
  const clipboardData = new DataTransfer();
  for (const [mimeType, text] of Object.entries(data)) clipboardData.setData(mimeType, text);
  const selected = isSecret(el) ? "" : String(getSelection());
  const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
  const handledByPage = !el.dispatchEvent(event);

  if (type === "paste") {
    if (!handledByPage) paste(el, data, selected.length);
    return {};
  }
  if (handledByPage) {
    return Object.fromEntries(clipboardData.types.map((mimeType) => [mimeType, clipboardData.getData(mimeType)]));
  }
  if (!selected) return {};
  if (type === "cut") document.execCommand("delete");
  return { "text/plain": selected };
}

/**
 * Inserts the clipboard's contents in the place of the selection. Rich text gets the HTML, if there is any.
 * @param {Element} el the focused element
 * @param {Record<string, string>} data
 * @param {number} selectedLength
 */
function paste(el, data, selectedLength) {
  const resolved = { el, rects: () => [], describe: () => describeTag(el) };
  if (!takesText(el)) throw new Refusal(`the focused element ${describeTag(el)} takes no pasted text`);
  checkWritable(resolved);
  const text = data["text/plain"] ?? "";
  if (isField(el)) checkTextFits(resolved, text, el.value.length - selectedLength);
  if (!text) return;
  const html = isField(el) ? "" : data["text/html"];
  const inserted = document.execCommand(html ? "insertHTML" : "insertText", false, html || text);
  if (!inserted) throw new Refusal(`${describeTag(el)} did not take the text`);
}

/** Says which child frame has the focus, or else whether any element has it. */
function focusPlace() {
  const el = focusedElement();
  if (el && roleOf(el) === "iframe") return { frame: frameIdOf(el) };
  return { onElement: el !== null && (el !== document.body || takesText(el)) };
}

const editRequests = {
  focusPlace,
  beginFill,
  endFill,
  beginInput,
  endInput,
  selectableText,
  selectRange,
  clipboardEvent,
};
