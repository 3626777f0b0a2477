// Making sure that real input arrived, and that a click landed where it was meant to.

// The page may move between the hit test and the click. So the click check looks at the press as it arrives, and
// swallows the whole click if the press is not on the target.

/**
 * The check of one click.
 * @typedef {object} ClickCheck
 * @property {Element} [el] where the press has to land
 * @property {number} deadline when the check stops waiting for a press
 * @property {"nothing" | "hit" | "missed" | "slipped"} outcome "slipped" is a hit whose release was somewhere else
 * @property {string} [hit] what a press that missed landed on
 */

/** @type {ClickCheck | undefined} */
let clickCheck;
/** @type {string | undefined} Why a form was not sent. The browser says that in a bubble, which is in no tree. */
let validationFailure;

const CLICK_CHECK_MS = 5000;
const CLICK_EVENTS = setOf("pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu");

/** @param {Event} event */
function checkClickEvent(event) {
  const check = clickCheck;
  if (!check || !event.isTrusted || !(event instanceof MouseEvent)) return;
  if (check.outcome === "nothing") {
    if (event.timeStamp <= check.deadline) judgePress(check, event);
  } else if (check.outcome === "hit" && event.type === "pointerup" && check.el && slippedAway(check.el, event)) {
    check.outcome = "slipped";
  }
  if (check.outcome === "missed") {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/**
 * Records whether the first event of a click is on the target.
 * @param {ClickCheck} check
 * @param {MouseEvent} press
 */
function judgePress(check, press) {
  const { el } = check;
  const atPoint = elementAt(press.clientX, press.clientY);
  // A mouse event's coordinates are rounded to whole pixels, so the event's own target is asked first.
  const [innermost] = press.composedPath();
  const eventTarget = innermost instanceof Element ? innermost : null;
  if (el && (reaches(el, eventTarget) || reaches(el, atPoint))) {
    check.outcome = "hit";
  } else {
    check.outcome = "missed";
    check.hit = atPoint ? describeElement(atPoint) : "nothing";
  }
}

/**
 * Reports whether the press moved an element from under the pointer, as when a blur shows a message above it.
 * @param {Element} el
 * @param {MouseEvent} release
 */
function slippedAway(el, { clientX: x, clientY: y, target }) {
  if (!isVisible(el)) return false;
  if (reaches(el, /** @type {Element} */ (target)) || reaches(el, elementAt(x, y))) return false;
  const rects = [el, ...labelsOf(el)].flatMap(rectsOf);
  return !rects.some((rect) => isInside(rect, [x, y]));
}

/** @param {Event} event */
function recordValidationFailure(event) {
  const field = /** @type {HTMLInputElement} */ (event.target);
  validationFailure ??= `${describeElement(field)}: ${field.validationMessage}`;
}

// While the browser shows a dialog of its own, it drops all input, and tells Go that it was delivered.

/** @typedef {"key" | "press" | "move" | "wheel"} InputKind */

/** @type {Record<string, InputKind>} The kind of input that each event is a sign of. */
const KIND_OF_EVENT = {
  keydown: "key",
  keyup: "key",
  pointerdown: "press",
  pointerup: "press",
  pointermove: "move",
  wheel: "wheel",
};

/** @type {Set<InputKind>} What has arrived since the action began, or since Go last asked. */
const receivedInput = new Set();

/** @param {Event} event */
function recordInput(event) {
  if (!event.isTrusted) return;
  receivedInput.add(KIND_OF_EVENT[event.type]);
  if (event.type === "pointerdown") rememberPressedCheckbox(/** @type {PointerEvent} */ (event));
}

/** A listener for this event shows whether the others are still there. A call of document.open() removes them all. */
const PROBE_EVENT = `probe-${Math.random()}`;

/** @param {Event} event */
function answerProbe(event) {
  event.preventDefault();
}

/** Adds the listeners unless they are there, and reports whether they were. */
function listenForInput() {
  if (!dispatchEvent(new Event(PROBE_EVENT, { cancelable: true }))) return true;
  addEventListener(PROBE_EVENT, answerProbe);
  for (const type of Object.keys(KIND_OF_EVENT)) addEventListener(type, recordInput, { capture: true, passive: true });
  for (const type of CLICK_EVENTS) addEventListener(type, checkClickEvent, true);
  addEventListener("invalid", recordValidationFailure, true);
  return false;
}

// Listeners run in the order in which they were added, so these have to come before the page's own.
listenForInput();

/**
 * Reports whether input of a kind has failed to arrive. Where that cannot be known, it has not.
 * @param {InputKind} kind
 */
function missedInput(kind) {
  const wasListening = listenForInput();
  if (receivedInput.delete(kind) || !wasListening || document.contentType === "application/pdf") return false;
  return kind !== "key" || !keysGoElsewhere();
}

/** Reports whether keys go to another frame, or to the list or the calendar that a control has opened. */
function keysGoElsewhere() {
  const focused = focusedElement();
  if (window !== window.top && !document.hasFocus()) return true;
  if (!focused) return false;
  if (builtIns(focused).matches(FRAME_OWNERS)) return true;
  const hasPopup = focused instanceof HTMLSelectElement || isPicker(focused);
  return hasPopup && (!CSS.supports("selector(:open)") || builtIns(focused).matches(":open"));
}

/**
 * Starts to check the next click. With no element, any press in this document is a miss, as it was meant for a frame.
 * @param {Element} [el]
 */
function startClickCheck(el) {
  clickCheck = { el, deadline: performance.now() + CLICK_CHECK_MS, outcome: "nothing" };
}

/** Forgets what earlier input did. */
function clearInputOutcome() {
  listenForInput();
  receivedInput.clear();
  clickCheck = undefined;
  validationFailure = undefined;
}

/** Says where the press has landed, and lets the click check go on. */
function pressOutcome() {
  return clickCheck?.outcome ?? "nothing";
}

/** Ends the click check, and says what became of the input. */
function inputOutcome() {
  const report = {
    outcome: pressOutcome(),
    hit: clickCheck?.hit,
    invalid: validationFailure,
    unchanged: clickCheck?.outcome !== "missed" && Boolean(unchangedCheckbox()),
  };
  clearInputOutcome();
  return report;
}

const inputCheckRequests = { inputOutcome, pressOutcome, missedInput };
