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
  return !rects.some((rect) => x >= rect.left && x <= rect.right && y >= rect.top && y <= rect.bottom);
}

/** @param {Event} event */
function recordValidationFailure(event) {
  const field = /** @type {HTMLInputElement} */ (event.target);
  validationFailure ??= `${describeElement(field)}: ${field.validationMessage}`;
}

function listenForClicks() {
  for (const type of CLICK_EVENTS) addEventListener(type, checkClickEvent, true);
  addEventListener("invalid", recordValidationFailure, true);
}

// Listeners run in the order in which they were added, so these have to come before the page's own.
listenForClicks();

/**
 * Starts to check the next click. With no element, any press in this document is a miss, as it was meant for a frame.
 * @param {Element} [el]
 */
function startClickCheck(el) {
  listenForClicks(); // A call of document.open() removes all listeners.
  clickCheck = { el, deadline: performance.now() + CLICK_CHECK_MS, outcome: "nothing" };
}

function clearInputOutcome() {
  clickCheck = undefined;
  validationFailure = undefined;
}

/** Ends the click check, and says what became of the input. */
function inputOutcome() {
  const report = { outcome: clickCheck?.outcome ?? "nothing", hit: clickCheck?.hit, invalid: validationFailure };
  clearInputOutcome();
  return report;
}
