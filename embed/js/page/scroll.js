// Scrolling the pane around a target.
//
// The page gets a real turn of the wheel, since an editor, a map or a virtual list may scroll by its own code. If the
// page leaves the wheel to the browser, the pane is moved here instead. The browser would move whichever pane is under
// the pointer, and at that pane's end the next one out.

/**
 * The scroll that is under way.
 * @typedef {object} Scroll
 * @property {Axis} axis
 * @property {number} sign 1 for down or right, and -1 for up or left
 * @property {(view: Element) => number} distanceIn how many pixels the request comes to in a view
 * @property {Element | undefined} pane what the browser can scroll
 * @property {Element | undefined} widget what is inside the pane, and may scroll by the page's own code
 * @property {Map<Element, number>} offsets those of the pane and the widget at the start
 * @property {"unsent" | "page" | "browser" | "us"} wheelTakenBy
 * @property {AbortController} watching ends the listeners
 * @property {MutationObserver} observer
 * @property {boolean} pageChanged
 * @property {Map<Element, DOMRect>} layers the boxes that may hold the widget's content, as they were at the start
 * @property {number} shift how far the widget has shifted its content
 * @property {boolean} isStuck whether the last turn of the wheel shifted nothing
 * @property {number} [moved] how far it went, once it is over
 */

/** @type {Scroll | undefined} */
let currentScroll;

/** A pane that is smaller than this still moves this far for a page. */
const SMALLEST_PAGE = 20;

/**
 * Finds what to scroll, and returns the points at which to turn the wheel. The answer may instead send Go to another
 * document: into a frame that is the target, or out to the parent if nothing scrolls here.
 * @param {Target & {point?: Point, child?: string, axis: number, sign: number, pages: number, pixels: number}} request
 */
function beginScroll(request) {
  const { point, child, sign, pages, pixels } = request;
  const axis = AXES[request.axis];
  stopWatchingScroll();
  clearInputOutcome();
  const el = child ? ownerOfFrame(child) : resolveSpot(request).el;
  if (!child && roleOf(el) === "iframe") return { frame: frameIdOf(el) };

  const pane = paneOf(el, axis, Boolean(point));
  const widget = widgetAround(el, pane, axis);
  if (!pane && !widget && window !== window.top) return { outward: true };

  /** @param {Element} view */
  const distanceIn = (view) => {
    const page = Math.max(Math.min(builtIns(view)[axis.view], viewportRect()[axis.size]), SMALLEST_PAGE);
    return sign * (pixels || pages * page);
  };
  const offsets = new Map(
    [pane, widget].filter((view) => view !== undefined).map((view) => [view, builtIns(view)[axis.offset]]),
  );
  const distance = distanceIn(widget ?? pane ?? pagePane());
  let points = /** @type {Point[]} */ ([]);
  if (distance) points = point ? [point] : wheelPoints(el, pane, widget, axis);

  const watching = new AbortController();
  const observer = new MutationObserver(() => (scroll.pageChanged = true));
  /** @type {Scroll} */
  const scroll = {
    axis,
    sign,
    distanceIn,
    pane,
    widget,
    offsets,
    watching,
    observer,
    wheelTakenBy: "unsent",
    pageChanged: false,
    layers: layersOf(widget, axis),
    shift: 0,
    isStuck: false,
  };
  currentScroll = scroll;
  addEventListener("wheel", (event) => followWheel(scroll, event), {
    capture: true,
    passive: false,
    signal: watching.signal,
  });
  return { points, distance };
}

/**
 * Returns the pane around an element. An element that is mostly one pane, as a dialog or an app's page is, means that.
 * @param {Element} el
 * @param {Axis} axis
 * @param {boolean} isPoint whether the element only happens to be at the point that was given
 * @returns {Element | undefined}
 */
function paneOf(el, axis, isPoint) {
  const [around] = panesAround(el, axis);
  const isWholePage = el === document.documentElement;
  if (isPoint || around === el || (around && isWholePage)) return around;
  /** @param {Element} box */
  const areaOf = (box) => viewOf(box).width * viewOf(box).height;
  const inside = drawnInside(el).filter((inner) => isPane(inner, axis) && isVisible(inner));
  const [largest] = inside.sort((a, b) => areaOf(b) - areaOf(a));
  return largest && (!around || areaOf(largest) > areaOf(el) / 2) ? largest : around;
}

/**
 * Returns points at which the wheel is over the target or else over its pane.
 * There are none if frames and widgets fill the pane, which is then moved without the wheel.
 * @param {Element} el
 * @param {Element | undefined} pane
 * @param {Element | undefined} widget
 * @param {Axis} axis
 */
function wheelPoints(el, pane, widget, axis) {
  const isInWidget = widget && hitTestWithScrolling(resolvedElement(widget), ANY_PART).points.length > 0;
  const view = isInWidget ? widget : (pane ?? pagePane());
  const isPage = view === pagePane();
  if (!isPage && !isInWidget) {
    if (!isVisible(view)) throw notVisible(resolvedElement(view));
    const { points, cover } = hitTestWithScrolling(resolvedElement(view), ANY_PART);
    if (!points.length) throw unreachable(resolvedElement(view), cover);
  }

  const onTarget = encloses(el, view) ? [] : samplePoints(rectsOf(el));
  const points = [...onTarget, ...samplePoints([viewOf(view)])].filter((point) => {
    return !frameOwnerAt(point) && (isPage || encloses(view, elementAt(...point)));
  });
  // A map that happens to be in the middle of the pane must not get the wheel.
  return points.filter((point) => !pane || widgetAround(elementAt(...point) ?? view, pane, axis) === widget);
}

/**
 * Follows a wheel event past the page's listeners, and takes it from the browser if none of them has.
 * @param {Scroll} scroll
 * @param {WheelEvent} wheel
 */
function followWheel(scroll, wheel) {
  if (!wheel.isTrusted) return;
  scroll.wheelTakenBy = "browser";
  const changes = { subtree: true, childList: true, attributes: true, characterData: true };
  scroll.observer.observe(document, changes);
  /** @param {boolean} isLast whether the event has passed all listeners */
  const look = (isLast) => {
    if (scroll.wheelTakenBy !== "browser") return;
    if (wheel.defaultPrevented) {
      scroll.wheelTakenBy = "page";
    } else if ((isLast || wheel.cancelBubble) && wheel.cancelable) {
      wheel.preventDefault();
      scroll.wheelTakenBy = "us";
    }
  };
  look(false);
  const options = { passive: false, signal: scroll.watching.signal };
  for (const stop of wheel.composedPath()) {
    builtIns(stop).addEventListener("wheel", () => look(false), { ...options, capture: true });
    builtIns(stop).addEventListener("wheel", () => look(stop === window), options);
  }
}

function stopWatchingScroll() {
  currentScroll?.watching.abort();
  currentScroll?.observer.disconnect();
}

/** A page's own smooth scrolling is followed for at most this many frames. */
const MAX_GLIDE_FRAMES = 90;

/**
 * Moves the pane unless the page or the browser has taken the wheel, and says where it is then. A widget may count
 * turns of the wheel and not pixels, so the answer may instead ask for another turn.
 */
async function finishScroll() {
  const scroll = /** @type {Scroll} */ (currentScroll);
  const { axis, pane, widget, offsets } = scroll;
  /** @param {Element} view */
  const movedBy = (view) => builtIns(view)[axis.offset] - (offsets.get(view) ?? 0);
  const isLeftToUs = scroll.wheelTakenBy === "us" || scroll.wheelTakenBy === "unsent";
  if (pane && isLeftToUs && !(widget && (isKnownToScroll(widget) || movedBy(widget)))) {
    // The pane may have been moved to bring the widget into view.
    builtIns(pane).scrollBy({ [axis.start]: scroll.distanceIn(pane) - movedBy(pane), behavior: "instant" });
  }
  const position = () => [...offsets.keys()].map(movedBy).join() + shiftOfLayers(scroll);
  for (let frame = 0, last = ""; frame < MAX_GLIDE_FRAMES; frame += 2) {
    last = position();
    await waitForPaint();
    if (position() === last) break;
  }
  if (widget && movedBy(widget)) scrollingWidgets.add(widget);
  else if (widget && needsAnotherTurn(scroll, widget)) return { again: true };
  const view = scrolledView(scroll);
  if (view) scroll.moved = Math.abs(Math.round(movedBy(view)));
  return scrollPosition();
}

/**
 * Returns the element whose offset tells how far a scroll went, or nothing if only the page's own code knows.
 * @param {Scroll} scroll
 */
function scrolledView({ pane, widget, wheelTakenBy, pageChanged }) {
  if (widget && scrollingWidgets.has(widget)) return widget;
  if (widget && (wheelTakenBy === "page" || shiftingWidgets.has(widget))) return undefined;
  return pane ?? (pageChanged || wheelTakenBy === "page" ? undefined : pagePane());
}

/** Ends a scroll, and says where its pane is, in pixels from the top or the left end. It may be asked again. */
function scrollPosition() {
  stopWatchingScroll();
  const scroll = /** @type {Scroll} */ (currentScroll);
  const { axis, sign, pane, widget, moved } = scroll;
  const view = scrolledView(scroll);
  if (!view) return { name: widget ? describeTag(widget) : "the page", result: resultOfWidget(scroll) };
  const max = view === pane || view === widget ? overflowOf(view, axis) : 0;
  const offset = max ? builtIns(view)[axis.offset] : 0;
  const position = Math.round(offset < 0 || startsAtFarEnd(view, axis) ? max + offset : offset);
  const atEnd = sign > 0 ? position >= max - 1 : position <= 0;
  return { name: view === pagePane() ? "the page" : describeTag(view), result: { position, max, moved, atEnd } };
}

/**
 * Reports whether a pane's offsets count back from its right or its bottom end, as those of a chat's log often do.
 * @param {Element} pane
 * @param {Axis} axis
 */
function startsAtFarEnd(pane, axis) {
  const style = styleOf(pane === pagePane() ? (document.body ?? pane) : pane);
  const flow = style.display.includes("flex") && pane !== pagePane() ? style.flexDirection : "";
  if (axis.start === "top") return flow === "column-reverse";
  return (style.direction === "rtl") !== (flow === "row-reverse");
}

const scrollRequests = { beginScroll, finishScroll, scrollPosition };
