// What came of a drag. Only HTML's own drag and drop says whether a drop was taken, and a list may take one and still
// put the row back. So the page is compared with how it was before.

/**
 * An end of a drag, as it was before.
 * @typedef {object} DragEnd
 * @property {Element} el
 * @property {Element[]} ancestry
 * @property {string[]} sizes the size of the content of each element of the ancestry
 * @property {DOMRect} box
 * @property {string} content
 */

/**
 * What one document has seen of the drag that is under way.
 * @typedef {object} DragWatch
 * @property {DragEnd} [source]
 * @property {DragEnd} [destination]
 * @property {() => void} [scrollBack] to where the source was pressed
 * @property {string} content that of the whole page, before
 * @property {number} elementCount that of the whole page, before
 * @property {Map<Element, Map<string, string>>} attributes the first value of each attribute that has changed
 * @property {Set<Node>} added
 * @property {Map<string, Event>} events the last of each type
 * @property {MutationObserver} observer
 * @property {AbortController} watching ends the listeners
 */

/** @type {DragWatch | undefined} */
let dragWatch;

/** @param {Element} el */
const contentOfBox = (el) => `${builtIns(el).getElementsByTagName("*").length} ${builtIns(el).textContent}`;

const contentOfPage = () => `${location.href} ${contentOfBox(document.documentElement)}`;

const countElements = () => document.getElementsByTagName("*").length;

/** @param {Element} el */
const contentSizeOf = (el) => `${builtIns(el).scrollWidth} ${builtIns(el).scrollHeight}`;

/** @param {Element} el */
function dragEndOf(el) {
  const ancestry = ancestryOf(el);
  return { el, ancestry, sizes: ancestry.map(contentSizeOf), box: boxInPage(el), content: contentOfBox(el) };
}

function startDragWatch() {
  /** @type {DragWatch} */
  const watch = {
    content: contentOfPage(),
    elementCount: countElements(),
    attributes: new Map(),
    added: new Set(),
    events: new Map(),
    observer: new MutationObserver((records) => records.forEach((record) => recordDragChange(watch, record))),
    watching: new AbortController(),
  };
  watch.observer.observe(document, { subtree: true, childList: true, attributeOldValue: true });
  for (const type of ["dragstart", "drop", "input"]) {
    addEventListener(type, (event) => watch.events.set(type, event), { capture: true, signal: watch.watching.signal });
  }
  return watch;
}

/**
 * Takes note of a change to the page.
 * @param {DragWatch} watch
 * @param {MutationRecord} record
 */
function recordDragChange({ attributes, added }, { target, attributeName, oldValue, addedNodes }) {
  for (const node of addedNodes) added.add(node);
  if (!attributeName || !isElement(target)) return;
  const firstValues = attributes.get(target) ?? new Map();
  if (!firstValues.has(attributeName)) firstValues.set(attributeName, oldValue ?? "");
  attributes.set(target, firstValues);
}

/** @param {Element} el */
function watchDestination(el) {
  stopDragWatch();
  dragWatch = startDragWatch();
  dragWatch.destination = dragEndOf(el);
}

/**
 * Takes note of the source, just before it is pressed.
 * @param {{point?: Point, hasDestination: boolean}} request
 */
function watchSource({ point, hasDestination }) {
  const el = (point ? elementAt(...point) : actionElement) ?? document.documentElement;
  // What the page did while the source was being reached is not the drag's doing.
  const destination = hasDestination ? dragWatch?.destination?.el : undefined;
  stopDragWatch();
  dragWatch = startDragWatch();
  dragWatch.source = dragEndOf(el);
  dragWatch.destination = destination && dragEndOf(destination);
  dragWatch.scrollBack = rememberScrolling(el);
}

function stopDragWatch() {
  dragWatch?.observer.disconnect();
  dragWatch?.watching.abort();
  dragWatch = undefined;
}

/**
 * Reports whether an element is what is being dragged, or something that the page has shown for the drag.
 * @param {Element} el
 */
function cameWithDrag(el) {
  return Boolean(
    closest(el, (outer) => {
      if (outer === document.body || outer === document.documentElement) return false;
      return outer === dragWatch?.source?.el || dragWatch?.added.has(outer) || dragWatch?.attributes.has(outer);
    }),
  );
}

/** Scrolls back to the source, so that a drag that cannot go on ends where it began. The release is no click. */
function abandonDrag() {
  dragWatch?.scrollBack?.();
  /** @param {Event} click */
  const swallow = (click) => {
    click.preventDefault();
    click.stopImmediatePropagation();
  };
  addEventListener("click", swallow, { capture: true, signal: dragWatch?.watching.signal ?? AbortSignal.abort() });
}

/** A box that has shifted by no more pixels than this may only have lost or gained its hover style. */
const HOVER_SHIFT = 4;

/** @param {DragEnd | undefined} end */
function hasChanged(end) {
  if (!end) return false;
  const { el, box, content } = end;
  // What is drawn on a canvas leaves no trace in the DOM.
  if (!builtIns(el).isConnected || el instanceof HTMLCanvasElement || contentOfBox(el) !== content) return true;
  const now = boxInPage(el);
  return AXES.some(({ start, size }) => {
    return Math.abs(now[start] - box[start]) > HOVER_SHIFT || Math.abs(now[size] - box[size]) > HOVER_SHIFT;
  });
}

/** @param {DragWatch} watch */
function hasLastingAttribute({ attributes }) {
  return [...attributes].some(([el, firstValues]) =>
    [...firstValues].some(([name, first]) => {
      // Lists turn `draggable` on at the press, and off rather than away at the release.
      if (!builtIns(el).isConnected || name === "draggable") return false;
      return normalAttribute(name, builtIns(el).getAttribute(name) ?? "") !== normalAttribute(name, first);
    }),
  );
}

/**
 * Returns an attribute's value without what a script changes by merely writing it back.
 * @param {string} name
 * @param {string} value
 */
function normalAttribute(name, value) {
  if (name !== "style") return collapseSpace(value);
  const { style } = document.createElementNS("http://www.w3.org/1999/xhtml", "div");
  style.cssText = value;
  return style.cssText;
}

/**
 * Describes the element that the source has been moved into, if that does not hold the destination too.
 * @param {DragEnd} source
 * @param {DragEnd} destination
 */
function newParentOf({ el, ancestry }, destination) {
  const parent = ancestryOf(el).find((outer) => !ancestry.includes(outer));
  const hasStrayed = parent && builtIns(el).isConnected && !encloses(parent, destination.el);
  return hasStrayed ? describeElement(parent) : "";
}

/** A wire ends at the edge of its port, and a new shape snaps to a grid, up to this many pixels from the pointer. */
const DROP_REACH = 12;

/**
 * Reports whether the drag has left something new where it ended, as one from a palette or between two ports does.
 * @param {DragWatch} watch
 * @param {Point | undefined} point
 */
function hasMadeSomethingAt({ added, destination, elementCount }, point) {
  if (!destination || !point || countElements() <= elementCount) return false;
  // A tooltip, a message or the image of the drag floats over the page, and is no part of what took the drop.
  const canvas = closest(destination.el, (outer) => outer instanceof SVGSVGElement) ?? parentOf(destination.el);
  if (!canvas || canvas === document.body || canvas === document.documentElement) return false;
  return [...added].some((node) => {
    if (!isElement(node) || !encloses(canvas, node) || !isVisible(node)) return false;
    if (styleOf(node).position === "fixed" || builtIns(node).closest(`${MESSAGE_ELEMENTS}, [role=tooltip]`))
      return false;
    const { x, y, width, height } = boxOf(node);
    return isInside(
      new DOMRect(x - DROP_REACH, y - DROP_REACH, width + 2 * DROP_REACH, height + 2 * DROP_REACH),
      point,
    );
  });
}

const LIST_PARTS = "ul, ol, tbody, [role=list], [role=listbox], [role=rowgroup]";

/** Ends the watch, and says what this document has seen. */
function dragOutcome() {
  const watch = dragWatch;
  const dropPoint = dragDestination?.aim ?? dragDestination?.point;
  stopDragWatch();
  dragDestination = undefined;
  if (!watch) return {};
  const { source, destination, events } = watch;
  return {
    source: source && describeElement(source.el),
    destination: destination && describeElement(destination.el),
    isHTML: events.get("dragstart")?.defaultPrevented === false,
    dropped: events.has("drop"),
    reacted: watch.attributes.size > 0 || watch.added.size > 0,
    endsChanged: source?.el === destination?.el || hasChanged(source) || hasChanged(destination) || events.has("input"),
    madeSomething: hasMadeSomethingAt(watch, dropPoint),
    isBetweenLists: [source, destination].every((end) =>
      end?.ancestry.some((outer) => builtIns(outer).matches(LIST_PARTS)),
    ),
    strayedTo: source && destination && !hasChanged(destination) ? newParentOf(source, destination) : "",
    pageChanged: contentOfPage() !== watch.content || hasLastingAttribute(watch),
  };
}

const dropRequests = { watchSource, abandonDrag, dragOutcome };
