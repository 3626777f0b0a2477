// A field that listens only to keys would show inserted text, and know nothing of it. So Go presses the keys of a short
// text before it inserts the text, and this file keeps those keys from typing. If the page takes them for itself, as a
// till does that fills in its own display, they do type, and the insertion is held back instead.
//
// Only the last key is released, after the insertion. At each release, a page may submit a value that is complete.

/**
 * The keys that come before an insertion.
 * @typedef {object} Announcement
 * @property {number} count how many characters of the text get a key
 * @property {KeyboardEvent[]} events those that have come so far
 * @property {boolean} isTyping whether the input of the last key has yet to come
 * @property {boolean} isTakenOver whether the page has turned out to work by keys
 */

/** Nobody builds a longer text from single keys. It is as long as the number of a bank account. */
const MAX_ANNOUNCED_KEYS = 34;

/**
 * Gets ready for the keys of an entry, and returns how many characters of its text are to get one.
 * @param {Entry} entry
 */
function expectKeys(entry) {
  const { el, text, before } = entry;
  if (!(el instanceof HTMLInputElement) || isSecret(el) || roleOf(el) === "combobox") return 0;
  // At a separator, a field for tags would make one of what it holds, which is not yet the text.
  const pressable = text.search(before ? /[^!-~]|[,;]|$/ : /[^ -~]|[,;]|$/);
  const count = text.length > MAX_ANNOUNCED_KEYS ? 0 : Math.min(pressable, keysWantedBy(el, text));
  if (!count) return 0;
  entry.announcement = { count, events: [], isTyping: false, isTakenOver: false };
  addEventListener("keydown", recordAnnouncedKey, true);
  addEventListener("keypress", recordAnnouncedKey, true);
  return count;
}

/**
 * Says what the listeners nearest to a field hear; see embed/js/main-world/listeners.js.
 * @param {Element} el
 * @returns {"no keys" | "keys and input" | "only keys" | "only its own keys"}
 */
function listenersOf(el) {
  /** @type {any} */
  let listeners = "only keys"; // The page's world gives no answer where it cannot see.
  /** @param {Event} event */
  const takeAnswer = (event) => (listeners = Reflect.get(event, "detail"));
  performance.addEventListener("cuad:listeners", takeAnswer);
  el.dispatchEvent(new Event("cuad:ask-listeners", { composed: true }));
  performance.removeEventListener("cuad:listeners", takeAnswer);
  return listeners;
}

/** A field with listeners of its own, for keys alone, is typed into up to this length. */
const MAX_TYPED_LENGTH = 200;

/**
 * Reports whether a text has to be typed as a person would, since keys are all that its field hears.
 * A line break, a tab or a separator may be a key that does something else.
 * @param {Element} el
 * @param {string} text
 */
function needsEveryKey(el, text) {
  const isTypeable = isField(el) && text.length <= MAX_TYPED_LENGTH && !/[\r\n\t,;]/.test(text);
  return isTypeable && roleOf(el) !== "combobox" && listenersOf(el) === "only its own keys";
}

/**
 * Returns how many of a text's keys a field may need, since each takes time. A field that also hears input needs only
 * the first letter or digit, which shows whether it takes the keys over.
 * @param {Element} el
 * @param {string} text
 */
function keysWantedBy(el, text) {
  const listeners = listenersOf(el);
  if (listeners === "no keys") return 0;
  return listeners === "keys and input" ? text.search(/[a-z\d]/i) + 1 : text.length;
}

/** @param {KeyboardEvent} event */
function recordAnnouncedKey(event) {
  if (!entry?.announcement || !event.isTrusted) return;
  const { announcement } = entry;
  announcement.isTakenOver ||= worksByKeys(entry, announcement.events);
  announcement.events.push(event);
  announcement.isTyping = event.type === "keypress";
}

/**
 * Reports whether the page has acted on the keys so far. Many an ordinary field refuses a sign or a space.
 * @param {Entry} entry
 * @param {KeyboardEvent[]} events
 */
function worksByKeys({ el, before }, events) {
  const ofWords = events.filter(({ key }) => /^[a-z\d]$/i.test(key));
  const isFirstCancelled = ofWords.some(({ key, defaultPrevented }) => defaultPrevented && key === ofWords[0].key);
  return isFirstCancelled || enteredText(el) !== before || focusedElement() !== el;
}

/**
 * Reports whether some input would enter the text a second time.
 * @param {Entry} entry
 */
function isSurplusInput(entry) {
  const { announcement } = entry;
  if (!announcement) return false;
  const { events, isTyping } = announcement;
  announcement.isTakenOver ||= worksByKeys(entry, events);
  announcement.isTyping = false;
  if (isTyping && !events[events.length - 1].defaultPrevented) return !announcement.isTakenOver;
  if (!announcement.isTakenOver) entry.announcement = undefined;
  return announcement.isTakenOver;
}

/**
 * Ends the announcement of an entry. If the page has taken the keys over, the rest of the text has to follow by keys,
 * and this returns the plan for that.
 * @param {Entry} entry
 */
function endAnnouncement(entry) {
  const { announcement } = entry;
  entry.announcement = undefined;
  if (!announcement?.isTakenOver) return undefined;
  entry.way = "keys";
  entry.ways = ["insert"];
  return { way: entry.way, keysSent: announcement.count };
}
