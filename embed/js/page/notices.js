// A page says how an action came out in a message that may be gone before anyone looks. So Go is told of each one as it
// appears and as it passes, and puts those that the agent was not shown into the notes.

/**
 * How sure it is that an element is a message.
 * - An "alert" is marked or styled as one.
 * - A "status" is a polite live region.
 * - A "text" is any short text that appears after input. It counts only if it goes again by itself.
 * @typedef {"alert" | "status" | "text"} NoticeKind
 */

/**
 * An element that is watched, and what it shows.
 * @typedef {{kind: NoticeKind, text: string, id: number, shownAt: number, cameOnHover?: boolean}} Watched
 */

const ALERT_CLASSES = ["toast", "snackbar", "flash-", "notification", "-notice"];
const ALERT_ELEMENTS = `[role=alert], [aria-live=assertive], ${ALERT_CLASSES.map((name) => `[class*="${name}" i]`)}`;
const STATUS_ELEMENTS = "[role=status], [aria-live=polite]:not([role=log], [role=timer], [role=marquee])";
const MESSAGE_ELEMENTS = `${ALERT_ELEMENTS}, ${STATUS_ELEMENTS}`;
/** What is in one of these comes and goes with the pointer or with typing. */
const NEVER_MESSAGES = "[role=tooltip], [role=menu], [role=listbox], [role=timer], [role=log], [contenteditable], a";

/** A longer text is content, and no message. */
const MAX_NOTICE_LENGTH = 400;
const MAX_WATCHED = 50;
/** A change with more records than this draws a view, and only its marked messages are looked for. */
const MAX_TEXT_CHANGES = 10;
/** Reading a text lays the page out, so changes are gathered for this long first. */
const NOTICE_DELAY_MS = 50;
/** An unmarked text has to appear this soon after input, and to be gone again within this time. */
const TEXT_WINDOW_MS = 6000;
/** What is there for less than this is a step in the drawing of the page, unless it is an alert. */
const MIN_READABLE_MS = 250;

/** @type {Map<Element, Watched>} */
const watched = new Map();
let lastNoticeId = 0;
let lastInputAt = -Infinity;
let noticeTimer = 0;
/** When the pointer last moved, and when a click or a key was last completed. */
let lastMoveAt = -Infinity;
let lastReleaseAt = -Infinity;

/** @param {Element} el */
const drawnTextOf = (el) => builtIns(/** @type {HTMLElement} */ (el)).innerText;

const noticeObserver = new MutationObserver(watchChanges);
const CONTENT_CHANGES = { childList: true, characterData: true, subtree: true };
const VISIBILITY_CHANGES = { attributeFilter: ["class", "style", "hidden", "open"], subtree: true };
const visibilityObserver = new MutationObserver(readNoticesSoon);

/**
 * @param {Element} el
 * @param {NoticeKind} kind
 */
function watch(el, kind) {
  if (watched.has(el) || !(el instanceof HTMLElement) || el === document.body) return;
  // The oldest makes room, since a message is more likely to be in what is new.
  if (watched.size >= MAX_WATCHED) watched.delete(/** @type {Element} */ (watched.keys().next().value));
  watched.set(el, { kind, text: "", id: 0, shownAt: 0 });
  if (kind !== "text") visibilityObserver.observe(el, VISIBILITY_CHANGES);
}

/** @param {Element} el */
const watchMarked = (el) => watch(el, builtIns(el).matches(ALERT_ELEMENTS) ? "alert" : "status");

/** @param {Element} root */
function watchMarkedWithin(root) {
  if (builtIns(root).matches(MESSAGE_ELEMENTS)) watchMarked(root);
  for (const el of [...builtIns(root).querySelectorAll(MESSAGE_ELEMENTS)].slice(-MAX_WATCHED)) watchMarked(el);
  watchShadowOf(root);
}

/**
 * An observer does not see into a shadow root, and a toast may be a component that has its message in one.
 * @param {Element} host
 */
function watchShadowOf(host) {
  const shadow = shadowOf(host);
  if (!shadow) return;
  noticeObserver.observe(shadow, CONTENT_CHANGES);
  for (const child of shadow.children) watchMarkedWithin(child);
}

/** @param {MutationRecord[]} records */
function watchChanges(records) {
  const followsInput = records.length <= MAX_TEXT_CHANGES && performance.now() - lastInputAt < TEXT_WINDOW_MS;
  let lastTarget;
  for (const { target, addedNodes } of records) {
    const parent = isElement(target) ? target : target.parentElement;
    const region = parent !== lastTarget && parent && builtIns(parent).closest(MESSAGE_ELEMENTS);
    lastTarget = parent;
    if (region) watchMarked(region);
    for (const node of addedNodes) if (isElement(node)) watchMarkedWithin(node);
    if (!followsInput) continue;
    for (const node of isText(target) ? [target] : addedNodes) watchText(isElement(node) ? node : parent);
  }
  if (watched.size) readNoticesSoon();
}

/** @param {Element | null} el */
function watchText(el) {
  if (!el || builtIns(el).closest(`${MESSAGE_ELEMENTS}, ${NEVER_MESSAGES}`)) return;
  if (builtIns(el).textContent.length <= MAX_NOTICE_LENGTH) watch(el, "text");
}

function readNoticesSoon() {
  noticeTimer ||= setTimeout(readNotices, NOTICE_DELAY_MS);
}

/**
 * Returns the message that an element shows, or "". One for screen readers alone counts only with the role of an alert.
 * @param {Element} el
 */
function messageOf(el) {
  if (builtIns(el).textContent.trim().length > 4 * MAX_NOTICE_LENGTH || builtIns(el).closest(NEVER_MESSAGES)) return "";
  if (!builtIns(el).checkVisibility({ visibilityProperty: true })) return "";
  const { width, height } = builtIns(el).getBoundingClientRect();
  const text = collapseSpace(drawnTextOf(el));
  if (width <= 1 && height <= 1 && (!builtIns(el).matches("[role=alert]") || echoesEditor(text))) return "";
  return text.length <= MAX_NOTICE_LENGTH && /\p{L}.*\p{L}/u.test(text) ? text : "";
}

/** An editor's echo stays in its alert after the focus has left. */
let lastEcho = "";

/**
 * Reports whether a text is in the editor that has the focus, which reads out the line that its caret comes to.
 * @param {string} text
 */
function echoesEditor(text) {
  const focused = focusedElement();
  const view = focused && editorViewOf(focused);
  if (text && view && collapseSpace(drawnTextOf(view)).includes(text)) lastEcho = text;
  return text === lastEcho;
}

/**
 * Tells Go what has changed in the watched elements.
 * @param {boolean} [atLoad] whether their texts came with the document
 */
function readNotices(atLoad = false) {
  clearTimeout(noticeTimer);
  noticeTimer = 0;
  for (const [el, entry] of watched) {
    const text = isToldElsewhere(el, entry.kind) ? "" : messageOf(el);
    if (isNews(entry, text)) {
      if (entry.id && hasPassed(entry)) reportToRuntime({ passed: entry.id });
      // What takes the place of an unmarked text is the element's usual content.
      const isUsualContent = entry.kind === "text" && entry.id;
      const isMessage = text !== "" && !isUsualContent && !(entry.kind === "status" && tellsOfProgress(text));
      entry.id = isMessage ? ++lastNoticeId : 0;
      entry.shownAt = performance.now();
      entry.cameOnHover = lastMoveAt > lastReleaseAt;
      if (isMessage) reportToRuntime({ notice: { id: entry.id, kind: entry.kind, lines: linesOf(el), atLoad } });
    }
    entry.text = text;
    if (!builtIns(el).isConnected || (entry.kind === "text" && !entry.id)) watched.delete(el);
  }
}

/**
 * Reports whether an element's text is another message than its last. A count or a clock that moves on is none.
 * @param {Watched} entry
 * @param {string} text
 */
function isNews(entry, text) {
  if (entry.kind === "alert" && lastInputAt > entry.shownAt) return text !== entry.text;
  return text.replace(/\d+/g, "0") !== entry.text.replace(/\d+/g, "0");
}

/**
 * Reports whether an element's text is reported with another element's.
 * The outermost alert stands for all that is in it, and any other element gives way to a marked one inside.
 * @param {Element} el
 * @param {NoticeKind} kind
 */
function isToldElsewhere(el, kind) {
  if (kind !== "alert" && builtIns(el).querySelectorAll(MESSAGE_ELEMENTS).length) return true;
  const outerAlert = closest(parentOf(el), (outer) => watched.get(outer)?.kind === "alert");
  return Boolean(outerAlert && watched.get(outerAlert)?.text);
}

/** @param {string} text */
const tellsOfProgress = (text) => /(\.\.\.|…)$|^loading\b/i.test(text);

/**
 * Reports whether a message that is no longer in its element is one that a person would have seen come and go.
 * @param {Watched} entry
 */
function hasPassed({ kind, text, shownAt, cameOnHover }) {
  if (kind === "alert") return true;
  const life = performance.now() - shownAt;
  if (tellsOfProgress(text) || life < MIN_READABLE_MS) return false;
  if (kind === "status") return true;
  if (lastInputAt > shownAt || life > TEXT_WINDOW_MS) return false;
  const wasTooltip = cameOnHover && lastMoveAt > shownAt;
  if (wasTooltip) return false;
  const wasDrawnAgain = collapseSpace(document.body?.innerText ?? "").includes(text);
  return !wasDrawnAgain;
}

/**
 * Returns the lines of a message, by which Go finds it in what was printed.
 * @param {Element} el
 */
const linesOf = (el) =>
  drawnTextOf(el)
    .toWellFormed()
    .split(/[\n\t]/)
    .map(collapseSpace)
    .filter(Boolean);

/** Reads what has changed at once, so that Go hears of a message before it prints the tree. */
function flushNotices() {
  const records = noticeObserver.takeRecords();
  if (records.length) watchChanges(records);
  if (watched.size) readNotices();
}

/** @param {Event} event */
function recordInputForNotices(event) {
  if (noticeTimer && event.type !== "input") readNotices(); // What is there now came before this input.
  lastInputAt = performance.now();
  for (const node of event.composedPath()) {
    if (node instanceof ShadowRoot) noticeObserver.observe(node, CONTENT_CHANGES);
  }
}

function startWatchingNotices() {
  noticeObserver.observe(document, CONTENT_CHANGES);
  if (!document.documentElement) return;
  watchMarkedWithin(document.documentElement);
  for (const child of document.body?.children ?? []) watchShadowOf(child);
  if (watched.size) readNotices(true);
}

for (const type of ["pointerdown", "keydown", "input"]) addEventListener(type, recordInputForNotices, true);
addEventListener("pointermove", () => (lastMoveAt = performance.now()), { capture: true, passive: true });
for (const type of ["pointerup", "keydown"]) addEventListener(type, () => (lastReleaseAt = performance.now()), true);
// While the document is being parsed, each of its nodes would be a change. The other scripts have to load first, too.
if (document.readyState === "loading") addEventListener("DOMContentLoaded", startWatchingNotices, true);
else queueMicrotask(startWatchingNotices);
