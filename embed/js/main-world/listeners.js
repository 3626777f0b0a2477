// Whether a field listens only to keys decides how text has to go into it; see embed/js/page/announced-keys.js.
// Only the page's world can see the page's listeners without a round trip.

/** @type {Record<string, "keys" | "input" | undefined>} */
const KIND_OF_EVENT = Object.assign(Object.create(null), {
  keydown: "keys",
  keypress: "keys",
  keyup: "keys",
  beforeinput: "input",
  input: "input",
});

const wasLoadedLate = document.readyState !== "loading";
const listening = { keys: new WeakSet(), input: new WeakSet() };
const addToSet = unbound(WeakSet.prototype.add);
const isInSet = unbound(WeakSet.prototype.has);
const pathOfEvent = unbound(Event.prototype.composedPath);

/**
 * @param {any} target
 * @param {"keys" | "input"} kind
 */
function listensTo(target, kind) {
  if (isInSet(listening[kind], target)) return true;
  for (const type in KIND_OF_EVENT) {
    if (KIND_OF_EVENT[type] === kind && typeof target[`on${type}`] === "function") return true;
  }
  return false;
}

/**
 * Answers the isolated world, which sends an event to a field. The innermost listener for keys or for input decides.
 * @param {Event} event
 */
function describeListeners(event) {
  const path = pathOfEvent(event);
  // From here, the inside of a closed shadow root cannot be seen, and neither can listeners that are older than this.
  if (wasLoadedLate || (path[0].localName !== "input" && path[0].localName !== "textarea")) return;
  let hearsInput = false;
  for (let i = 0; i < path.length; i++) {
    hearsInput ||= listensTo(path[i], "input");
    if (!listensTo(path[i], "keys")) continue;
    announce("cuad:listeners", hearsInput ? "keys and input" : i ? "only keys" : "only its own keys");
    return;
  }
  announce("cuad:listeners", "no keys");
}

addEventListener("cuad:ask-listeners", describeListeners, true);

/** Starts to record who listens. It is called once the scripts of this folder have added their own listeners. */
function watchListeners() {
  hook(EventTarget.prototype, "addEventListener", (original, args, target) => {
    const result = original(args);
    const kind = typeof args[0] === "string" && KIND_OF_EVENT[args[0]];
    if (kind) addToSet(listening[kind], target ?? window);
    return result;
  });
}
