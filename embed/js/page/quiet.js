// Waiting until the timers and the animations that the last action set off are over.
// The page's own world says what its timers do; see embed/js/main-world/timers.js.

/** An animation with more than this to go is not waited for. */
const LONG_ANIMATION_MS = 1000;
/** Only so many of the latest bodies are told of. */
const MAX_REPORTED_BODIES = 200;

let hasAwaitedTimers = false;
/** Makes a wait that is under way look again. */
let wakeQuietWait = () => {};
/** @type {WeakSet<Animation>} The animations that outlasted one wait, and are not waited for again. */
const abandonedAnimations = new WeakSet();
/** @type {{url: string, streamed: boolean}[]} The answers that the page has begun to read since the last wait. */
const openedBodies = [];
/** The browser reports a download only once its first bytes are there, so the page counts those that it starts. */
let startedDownloads = 0;

performance.addEventListener("cuad:timers-began", () => (hasAwaitedTimers = true));
performance.addEventListener("cuad:timers-ended", () => {
  hasAwaitedTimers = false;
  wakeQuietWait();
});
performance.addEventListener("cuad:body-read", (event) => recordOpenedBody(event, false));
performance.addEventListener("cuad:body-streamed", (event) => recordOpenedBody(event, true));

Reflect.get(window, "navigation")?.addEventListener("navigate", (/** @type {any} */ event) => {
  if (event.downloadRequest !== null) startedDownloads++;
});

/**
 * @param {Event} event
 * @param {boolean} streamed
 */
function recordOpenedBody(event, streamed) {
  const url = String(Reflect.get(event, "detail"));
  if (!url.startsWith("http")) return;
  openedBodies.push({ url, streamed });
  if (openedBodies.length > MAX_REPORTED_BODIES) openedBodies.shift();
}

/** Returns the animations that end soon, and that may move, show or hide something. */
function pendingAnimations() {
  return document.getAnimations().filter((animation) => {
    if (animation.playState !== "running" || abandonedAnimations.has(animation)) return false;
    const remaining = Number(animation.effect?.getComputedTiming().endTime) - Number(animation.currentTime);
    const onlyPaint = animation instanceof CSSTransition && /color|shadow|outline/.test(animation.transitionProperty);
    return remaining <= LONG_ANIMATION_MS && !onlyPaint && !isDecoration(animation);
  });
}

/**
 * Reports whether an animation is of something that has no content and takes no clicks, such as a button's ripple.
 * @param {Animation} animation
 */
function isDecoration({ effect }) {
  const el = effect instanceof KeyframeEffect ? effect.target : null;
  return el !== null && !firstChildOf(el) && !shadowOf(el) && styleOf(el).pointerEvents === "none";
}

/** Reports whether listeners and timers run at all. In a sandbox without scripts, none ever does. */
function callbacksRun() {
  const target = new EventTarget();
  target.addEventListener("probe", (event) => event.preventDefault());
  return !target.dispatchEvent(new Event("probe", { cancelable: true }));
}

/**
 * Waits until the page is quiet. It says what was still going on at the limit, and what Go has to wait for.
 * @param {{limitMs: number}} request
 */
async function waitForQuiet({ limitMs }) {
  const busy = callbacksRun() ? await waitForTimersAndAnimations(performance.now() + limitMs) : "";
  flushNotices();
  const downloads = startedDownloads;
  startedDownloads = 0;
  return { busy, downloads, bodies: openedBodies.splice(0) };
}

/**
 * Resolves to "" once nothing is pending, or at the deadline to what still is. That is not waited for again.
 * @param {number} deadline
 */
async function waitForTimersAndAnimations(deadline) {
  while (true) {
    await nextTask(); // Frameworks render in a task of their own, which this one queues behind.
    const animations = pendingAnimations();
    if (!hasAwaitedTimers && !animations.length) return "";
    if (performance.now() >= deadline) {
      for (const animation of animations) abandonedAnimations.add(animation);
      performance.dispatchEvent(new Event("cuad:abandon-timers"));
      return animations.length ? "animations" : "timers";
    }
    await nextChange(animations[0], deadline);
  }
}

/** A link waits this long for the timers of earlier actions, such as that of a save which follows typing. */
const BEFORE_LINK_MS = 1000;

/**
 * Lets the last action's timers run, if a click on an element would leave the page. It reports whether it waited.
 * @param {Element} el
 */
async function waitedBeforeLeaving(el) {
  const link = hasAwaitedTimers && builtIns(el).closest("a[href]:not([href^='#'], [target=_blank], [download])");
  if (!link || !callbacksRun()) return false;
  const deadline = performance.now() + BEFORE_LINK_MS;
  while (hasAwaitedTimers && performance.now() < deadline) await nextChange(undefined, deadline);
  return true;
}

async function nextTask() {
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(0);
  });
  port1.close();
}

/**
 * Waits until the last timer runs or is cancelled, the animation ends, or the deadline comes.
 * @param {Animation | undefined} animation
 * @param {number} deadline
 */
async function nextChange(animation, deadline) {
  let timer = 0;
  await new Promise((resolve) => {
    wakeQuietWait = () => resolve(undefined);
    timer = setTimeout(resolve, deadline - performance.now());
    animation?.finished.then(resolve, resolve);
  });
  clearTimeout(timer);
}
