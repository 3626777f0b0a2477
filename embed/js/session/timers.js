// Timers. Each belongs to the scope that set it, and is dropped when that closes.

/**
 * @typedef {object} Timer
 * @property {number} id
 * @property {number} scope
 * @property {number} due
 * @property {number} [interval]
 * @property {() => void} run
 */

/**
 * The soonest comes first.
 * @type {Timer[]}
 */
let timers = [];
let lastTimerId = 0;

const MAX_DELAY = 2 ** 31 - 1;
const TIMER_DROPPED = "a timer was dropped, because the script that set it had ended; await it within one script";

/**
 * @param {unknown} callback
 * @param {unknown} delay
 * @param {unknown[]} args
 * @param {boolean} repeats
 */
function addTimer(callback, delay, args, repeats) {
  if (typeof callback !== "function") throw new TypeError("a timer's callback must be a function");
  const id = ++lastTimerId;
  if (!openScopes.has(currentScope)) {
    host("note", TIMER_DROPPED);
    return id;
  }
  const shortest = repeats ? 1 : 0;
  const ms = Math.min(Math.max(Number(delay) || 0, shortest), MAX_DELAY);
  const interval = repeats ? ms : undefined;
  schedule({ id, scope: currentScope, due: callSync("now") + ms, interval, run: () => callback(...args) });
  return id;
}

/** @param {Timer} timer */
function schedule(timer) {
  const place = timers.findLastIndex((other) => other.due <= timer.due) + 1;
  timers.splice(place, 0, timer);
  if (place === 0) setAlarm();
}

function setAlarm() {
  if (timers.length) host("alarm", Math.ceil(Math.max(0, timers[0].due - callSync("now"))));
}

/** @param {unknown} id */
function clearTimer(id) {
  timers = timers.filter((timer) => timer.id !== id);
}

/** @param {number} scope */
function dropTimersOf(scope) {
  const kept = timers.filter((timer) => timer.scope !== scope);
  if (kept.length < timers.length) host("note", TIMER_DROPPED);
  timers = kept;
}

function discardTimers() {
  timers = [];
}

/** Runs one timer that is due, so that promise jobs come between it and the next. */
function alarm() {
  const now = callSync("now");
  const timer = timers[0]?.due <= now ? timers.shift() : undefined;
  if (timer?.interval) schedule({ ...timer, due: now + timer.interval });
  setAlarm();
  if (!timer) return;
  currentScope = timer.scope;
  try {
    timer.run();
  } catch (error) {
    host("note", `uncaught in a timer: ${describeInOneLine(error)}`);
  }
}
