// A page can move a frame under the pointer, or give it the focus, after Go has checked where an event will go. So a
// frame that is not approved swallows real input itself. This file's name sorts first, and so do its listeners.

/** The events that Go is told of. The browser also makes up the others, as when a frame moves under the pointer. */
const REPORTED_EVENTS = setOf("keydown keypress keyup beforeinput pointerdown pointerup pointermove wheel drop");
const GUARDED_EVENTS = [
  ...REPORTED_EVENTS,
  ...setOf(`
    textInput compositionstart compositionupdate compositionend
    mousedown mouseup click auxclick dblclick contextmenu mousemove pointerrawupdate
    pointerover pointerenter pointerout pointerleave mouseover mouseenter mouseout mouseleave
    dragstart dragenter dragover dragleave`),
];

/** Input from before this time is swallowed. */
let guardedUntil = 0;

/** @param {Event} event */
function swallowInput(event) {
  if (!event.isTrusted || event.timeStamp >= guardedUntil) return;
  event.stopImmediatePropagation();
  event.preventDefault();
  // A drag may pass over the frame on its way.
  const isPassing = event.type === "pointermove" && /** @type {PointerEvent} */ (event).buttons !== 0;
  if (REPORTED_EVENTS.has(event.type) && !isPassing) reportToRuntime({ guard: "swallowed" });
}

function listenAsGuard() {
  for (const type of GUARDED_EVENTS) addEventListener(type, swallowInput, { capture: true, passive: false });
}

/**
 * Has the document swallow input for a time. A time of zero ends that.
 * @param {{ms: number}} request
 */
function guardInput({ ms }) {
  guardedUntil = ms ? performance.now() + ms : 0;
  if (ms) listenAsGuard();
}

/** Reports whether the document is of another origin than the top one. */
function isForeignDocument() {
  return !Reflect.getPrototypeOf(window.top ?? window);
}

/** How long a new document waits to hear whether it is approved. Go answers at once, unless it has ended. */
const UNDECIDED_MS = 10_000;

if (window !== window.top) {
  listenAsGuard();
  // A call of document.open() removes the window's listeners. See main-world/reopened.js.
  performance.addEventListener("cuad:reopened", listenAsGuard);
  if (isForeignDocument()) {
    guardInput({ ms: UNDECIDED_MS });
    reportToRuntime({ guard: callbacksRun() ? "undecided" : "unable" });
  }
}

/**
 * Says which frame would get an event at a point or, with no point, a key. It changes nothing.
 * @param {{point?: Point}} request
 */
function routeOfInput({ point }) {
  return point ? frameUnder(point) : focusPlace();
}

const accessGuardRequests = { guardInput, routeOfInput };
