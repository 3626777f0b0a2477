// An observation waits for the timers that the last action, or the load, set off. It does not wait for what the page
// does all the time, such as a clock, a poll, or a timer that a feed keeps setting anew.
//
// The waiting itself is in embed/js/page/quiet.js. The two worlds talk by events on `performance`, which is one object
// for both, and keeps its listeners through document.open().

/** A timer that is this long, or has been put off for this long, is not waited for. */
const LONG_TIMER_MS = 1000;
/** A chain of timers that each start the next is followed this far. */
const MAX_CHAIN_LENGTH = 3;
/** A timer replaces a cancelled one if it has the same delay and is set within this time. */
const REPLACEMENT_MS = 20;
const INPUT_EVENTS = ["pointerdown", "pointermove", "pointerup", "keydown", "input", "change", "wheel", "paste"];

/**
 * A short timer that has not run.
 * @typedef {object} Timer
 * @property {unknown} delay
 * @property {boolean} awaited
 * @property {number} since when the first of the timers was set that have replaced each other up to this one
 * @property {number} activity the count of activity when it was set
 */

/** @type {Record<string, Timer | undefined>} The timers by their kinds and ids. */
const timers = Object.create(null);
let awaitedTimers = 0;
/** @type {{timer: Timer, at: number} | undefined} The timer that was cancelled last. */
let cancelled;
/** How many timers lie between the last activity and the running code. It is Infinity in background work. */
let chainLength = 0;
let activityCount = 0;
let lastActivityAt = -Infinity;

function markActivity() {
  chainLength = 0;
  activityCount++;
  lastActivityAt = native.now();
}

for (const type of INPUT_EVENTS) addEventListener(type, markActivity, { capture: true, passive: true });

const tellIsolatedWorld = performance.dispatchEvent.bind(performance);
/**
 * @param {string} type
 * @param {string} [detail]
 */
const announce = (type, detail) => tellIsolatedWorld(new native.CustomEvent(type, { detail }));

/**
 * @param {string} key
 * @param {Timer} timer
 */
function beginTimer(key, timer) {
  timers[key] = timer;
  if (timer.awaited && awaitedTimers++ === 0) announce("cuad:timers-began");
}

/**
 * Forgets a timer that has run or was cancelled, and returns it.
 * @param {string} key
 */
function endTimer(key) {
  const timer = timers[key];
  delete timers[key];
  if (timer?.awaited && --awaitedTimers === 0) announce("cuad:timers-ended");
  return timer;
}

/**
 * Returns since when a timer that is being set has been put off.
 * Input starts that time again, unless something else had long been putting the timer off.
 * @param {unknown} delay
 * @param {number} time
 */
function putOffSince(delay, time) {
  if (!cancelled || cancelled.timer.delay !== delay || time - cancelled.at > REPLACEMENT_MS) return time;
  const { since, activity } = cancelled.timer;
  return activity === activityCount || time - since >= LONG_TIMER_MS ? since : time;
}

/**
 * Hooks the two functions that start and cancel one sort of timer.
 * @param {string} start
 * @param {string} cancel
 * @param {"timer" | "frame"} kind which numbering the ids are from; timeouts and intervals share one
 */
function trackTimers(start, cancel, kind) {
  const repeats = start === "setInterval";
  hook(window, start, (original, args) => {
    const callback = args[0];
    const delay = args[1];
    if (typeof callback !== "function") return original(args);
    const lengthInCallback = chainLength + 1;
    /** @type {(this: unknown, ...args: unknown[]) => unknown} */
    args[0] = function (...passed) {
      chainLength = endTimer(kind + id)?.awaited ? lengthInCallback : Infinity;
      return native.apply(callback, this, passed);
    };
    const id = original(args);
    if (repeats || delay >= LONG_TIMER_MS) return id;

    const time = native.now();
    const since = putOffSince(delay, time);
    const awaited = chainLength < MAX_CHAIN_LENGTH && time - since < LONG_TIMER_MS;
    beginTimer(kind + id, { delay, awaited, since, activity: activityCount });
    return id;
  });
  hook(window, cancel, (original, args) => {
    const timer = endTimer(kind + +args[0]);
    if (timer) cancelled = { timer, at: native.now() };
    return original(args);
  });
}

trackTimers("setTimeout", "clearTimeout", "timer");
trackTimers("setInterval", "clearInterval", "timer");
trackTimers("requestAnimationFrame", "cancelAnimationFrame", "frame");

performance.addEventListener("cuad:abandon-timers", () => {
  for (const key in timers) endTimer(key);
});
