// What scrolls by the page's own code, as an editor or a virtual list does. It is known by how it answers the wheel.

/** @type {WeakSet<Element>} The widgets that have scrolled by the wheel. At their end, many leave it to the browser. */
const scrollingWidgets = new WeakSet();

/** @type {WeakSet<Element>} The widgets that have answered the wheel by shifting their content, as editors do. */
const shiftingWidgets = new WeakSet();

/** @param {Element} widget */
const isKnownToScroll = (widget) => scrollingWidgets.has(widget) || shiftingWidgets.has(widget);

/**
 * Returns what lies between an element and its pane, and looks as if the page's own code may scroll it.
 * @param {Element} el
 * @param {Element | undefined} pane
 * @param {Axis} axis
 */
function widgetAround(el, pane, axis) {
  if (pane && encloses(el, pane)) return undefined;
  const found = closest(el, (outer) => outer === pane || mayScrollItself(outer, axis));
  return found === pane ? undefined : found;
}

/**
 * Reports whether an element draws its own content, or cuts off some of it.
 * @param {Element} el
 * @param {Axis} axis
 */
function mayScrollItself(el, axis) {
  if (el instanceof HTMLCanvasElement) return true;
  if (el === document.documentElement || el === document.body) return false;
  if (styleOf(el)[axis.rule] !== "hidden" || builtIns(el)[axis.view] < SMALLEST_PAGE) return false;
  return [el, ...builtIns(el).children].some((box) => overflowOf(box, axis) > 1);
}

/**
 * Returns the boxes inside a widget that are longer than it is, one of which may hold its content.
 * @param {Element | undefined} widget
 * @param {Axis} axis
 * @returns {Map<Element, DOMRect>}
 */
function layersOf(widget, axis) {
  if (!widget) return new Map();
  const length = boxOf(widget)[axis.size];
  const layers = drawnInside(widget).filter((el) => boxOf(el)[axis.size] > length);
  return new Map(layers.map((layer) => [layer, boxInPage(layer)]));
}

/**
 * Returns how far a widget has shifted its content in the direction of a scroll. What has changed its size was zoomed.
 * @param {Scroll} scroll
 */
function shiftOfLayers({ layers, axis, sign }) {
  const shifts = [...layers].map(([layer, before]) => {
    const now = boxInPage(layer);
    return Math.abs(now[axis.size] - before[axis.size]) < 1 ? sign * (before[axis.start] - now[axis.start]) : 0;
  });
  return Math.max(0, ...shifts);
}

/**
 * Takes note of how far a widget has shifted its content, and reports whether another turn would bring that closer.
 * @param {Scroll} scroll
 * @param {Element} widget
 */
function needsAnotherTurn(scroll, widget) {
  const step = shiftOfLayers(scroll) - scroll.shift;
  scroll.isStuck = step < 1;
  if (scroll.isStuck) return false;
  shiftingWidgets.add(widget);
  scroll.shift += step;
  // It stops short rather than go too far, so that no line is skipped.
  return scroll.shift + step <= Math.abs(scroll.distanceIn(widget));
}

/**
 * Says what can be known of a scroll that the page's own code has made.
 * @param {Scroll} scroll
 */
function resultOfWidget({ widget, shift, isStuck, distanceIn }) {
  if (!widget || !shiftingWidgets.has(widget)) return {};
  return { moved: Math.round(shift), atEnd: distanceIn(widget) ? isStuck : undefined };
}
