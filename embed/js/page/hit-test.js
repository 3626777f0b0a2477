// Finding a point at which real input reaches an element, and making sure that it did.

/**
 * What an action is for: an index of the tree, or the steps of a locator. With `force`, the checks are skipped.
 * @typedef {{index?: number, steps?: Step[], force?: boolean}} Target
 */

/**
 * The element that a target resolves to. For a run of text, `el` is the element around it, and the other two members
 * are of the text itself.
 * @typedef {object} Resolved
 * @property {Element} el
 * @property {() => DOMRect[]} rects where it is at this moment
 * @property {() => string} describe how a message names it
 */

/** @type {Element | undefined} The element of the action under way. A request that only reads must leave it alone. */
let actionElement;

/**
 * Returns an element as a target that has been resolved.
 * @param {Element} el
 * @returns {Resolved}
 */
const resolvedElement = (el) => ({ el, rects: () => rectsOf(el), describe: () => describeElement(el) });

/**
 * Returns the same target with the input going to another element. Messages still name the target.
 * @param {Resolved} resolved
 * @param {Element} el
 * @returns {Resolved}
 */
const redirected = (resolved, el) => ({ ...resolvedElement(el), describe: resolved.describe });

/** @param {Node} node */
const nearestElement = (node) => closest(node, () => true) ?? document.documentElement;

/**
 * Finds the element or the text that a target means.
 * @param {Target} target
 * @returns {Resolved}
 */
function resolveTarget({ index, steps }) {
  if (steps) return resolvedElement(nearestElement(locateOne(steps)));
  const { node, textNodes, name } = itemAt(index ?? -1);
  if (!textNodes) return resolvedElement(nearestElement(node));
  const range = new Range();
  range.setStartBefore(textNodes[0]);
  range.setEndAfter(textNodes[textNodes.length - 1]);
  return {
    el: nearestElement(range.commonAncestorContainer),
    rects: () => [...range.getClientRects()].filter(hasArea),
    describe: () => `the text ${quote(truncate(name, QUOTED_NAME_LIMIT))}`,
  };
}

/**
 * Returns the control that an element is, or is part of.
 * @param {Element} el
 */
const controlAround = (el) => closest(el, isInteractive);

/**
 * Reports whether input that lands on `hit` is input to `el`.
 * @param {Element} el
 * @param {Element | null} hit
 */
function reaches(el, hit) {
  if (!hit) return false;
  if (encloses(el, hit)) return true;
  if (hit === controlAround(el) && styleOf(el).pointerEvents === "none") return true;
  const receiver = closest(hit, (outer) => outer instanceof HTMLLabelElement || isInteractive(outer));
  return receiver instanceof HTMLLabelElement && receiver.control === el;
}

const viewportSize = () => ({ width: innerWidth, height: innerHeight });

/** Where in a box a point is tried, as a share of its width or its height. */
const SAMPLE_OFFSETS = [0.5, 0.25, 0.75, 0.06, 0.94];
const MAX_SAMPLED_BOXES = 4;
/** A box that shows fewer pixels than this in either direction counts as off the screen. */
const MIN_BOX_SIZE = 0.5;

/**
 * Returns points in those parts of the rectangles that are on the screen, the centres first.
 * @param {DOMRect[]} rects
 */
function samplePoints(rects) {
  const boxes = rects
    .map(clipToViewport)
    .filter((box) => box.width >= MIN_BOX_SIZE && box.height >= MIN_BOX_SIZE)
    .slice(0, MAX_SAMPLED_BOXES);
  /** @type {Point[]} */
  const points = [];
  for (const down of SAMPLE_OFFSETS) {
    for (const across of SAMPLE_OFFSETS) {
      for (const box of boxes) points.push([box.x + box.width * across, box.y + box.height * down]);
    }
  }
  return points;
}

/** @param {DOMRect} rect */
function clipToViewport(rect) {
  const x = Math.max(rect.left, 0);
  const y = Math.max(rect.top, 0);
  return { x, y, width: Math.min(rect.right, innerWidth) - x, height: Math.min(rect.bottom, innerHeight) - y };
}

/**
 * Scrolls a target to a place in the viewport.
 * @param {Resolved} resolved
 * @param {ScrollLogicalPosition} block
 */
function bringIntoView({ el, rects }, block) {
  el.scrollIntoView({ block, inline: block === "center" ? "center" : "nearest", behavior: "instant" });
  // Text that is deep in a tall element can still be off the screen.
  const [rect] = rects();
  if (rect && !samplePoints([rect]).length) scrollBy({ top: rect.top - innerHeight / 2, behavior: "instant" });
}

/**
 * The points at which the pointer reaches a target. If there are none, `cover` is the first thing that was in the way.
 * @typedef {{points: Point[], cover?: Element | null}} HitTest
 */

/**
 * Tries a target's points without scrolling.
 * @param {Resolved} resolved
 * @returns {HitTest}
 */
function hitTest({ el, rects }) {
  /** @type {Point[]} */
  const points = [];
  let cover;
  for (const point of samplePoints(rects())) {
    const hit = elementAt(...point);
    const control = hit && controlAround(hit);
    // A click on a row must not land on the row's Delete button.
    const onInnerControl = control && control !== el && encloses(el, control) && !(el instanceof HTMLLabelElement);
    if (onInnerControl || !reaches(el, hit)) {
      cover ??= hit;
      continue;
    }
    points.push(point);
    // One point is enough, except in a frame, where a parent may cover some of them.
    if (window === window.top) break;
  }
  return { points, cover };
}

/** @type {ScrollLogicalPosition[]} */
const SCROLL_POSITIONS = ["center", "end", "start"];

/**
 * Tries a target's points where it is, and then scrolled to one place after another, until some reach it.
 * @param {Resolved} resolved
 * @returns {HitTest}
 */
function hitTestWithScrolling(resolved) {
  let { points, cover } = hitTest(resolved);
  for (const block of SCROLL_POSITIONS) {
    if (points.length) break;
    bringIntoView(resolved, block);
    const attempt = hitTest(resolved);
    points = attempt.points;
    cover ??= attempt.cover;
  }
  if (points.length) return { points };

  // The target may be filled by a single control, as a list item that is just a link is.
  const { el } = resolved;
  const control = cover && controlAround(cover);
  if (control && encloses(el, control) && queryDeep(el, "*").filter(isInteractive).length === 1) {
    return hitTestWithScrolling(redirected(resolved, control));
  }
  return { points, cover };
}

/** @param {Resolved} resolved */
function checkEnabled({ el, describe }) {
  const control = el instanceof HTMLLabelElement ? el.control : controlAround(el);
  if (control && isDisabled(control)) throw new TemporaryRefusal(`${describe()} is disabled`);
}

/** @param {Resolved} resolved */
const notVisible = (resolved) => new TemporaryRefusal(`${resolved.describe()} is not visible`);

/**
 * Returns the refusal that says why no point reaches a target.
 * @param {Resolved} resolved
 * @param {Element | null | undefined} cover
 */
function unreachable({ el, describe }, cover) {
  if (!cover) return new TemporaryRefusal(`${describe()} cannot be scrolled into view`);
  if (encloses(el, cover)) {
    return new Refusal(
      `${describe()} is filled with other controls, such as ${describeElement(cover)}; aim at one of them`,
    );
  }
  /** @param {Element} outer */
  const ignoresPointer = (outer) => outer.hasAttribute("inert") || styleOf(outer).pointerEvents === "none";
  if (encloses(cover, el) && closest(el, ignoresPointer)) {
    return new TemporaryRefusal(`${describe()} takes no pointer input`);
  }
  return new TemporaryRefusal(`${describe()} is covered by ${describeElement(cover)}`);
}

/**
 * Returns points at which the pointer reaches a target, by way of one of its labels if need be.
 * @param {Resolved} resolved
 */
function reachablePoints(resolved) {
  if (resolved.el === document.documentElement) return samplePoints([new DOMRect(0, 0, innerWidth, innerHeight)]);
  const labels = labelsOf(resolved.el).map((label) => redirected(resolved, label));
  const candidates = [resolved, ...labels].filter(({ el }) => isVisible(el));
  if (!candidates.length) throw notVisible(resolved);
  let cover;
  for (const candidate of candidates) {
    const attempt = hitTestWithScrolling(candidate);
    if (attempt.points.length) return attempt.points;
    cover ??= attempt.cover;
  }
  throw unreachable(resolved, cover);
}

// The page may move between the hit test and the click. So the click check looks at the press as it arrives, and
// swallows the whole click if the press is not on the target.

/**
 * The check of one click.
 * @typedef {object} ClickCheck
 * @property {Element} [el] where the press has to land
 * @property {number} deadline when the check stops waiting for a press
 * @property {"nothing" | "hit" | "missed" | "slipped"} outcome "slipped" is a hit whose release was somewhere else
 * @property {string} [hit] what a press that missed landed on
 */

/** @type {ClickCheck | undefined} */
let clickCheck;
/** @type {string | undefined} Why a form was not sent. The browser says that in a bubble, which is in no tree. */
let validationFailure;

const CLICK_CHECK_MS = 5000;
const CLICK_EVENTS = setOf("pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu");

/** @param {Event} event */
function checkClickEvent(event) {
  const check = clickCheck;
  if (!check || !event.isTrusted || !(event instanceof MouseEvent)) return;
  if (check.outcome === "nothing") {
    if (event.timeStamp <= check.deadline) judgePress(check, event);
  } else if (check.outcome === "hit" && event.type === "pointerup" && check.el && slippedAway(check.el, event)) {
    check.outcome = "slipped";
  }
  if (check.outcome === "missed") {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/**
 * Records whether the first event of a click is on the target.
 * @param {ClickCheck} check
 * @param {MouseEvent} press
 */
function judgePress(check, press) {
  const { el } = check;
  const atPoint = elementAt(press.clientX, press.clientY);
  // A mouse event's coordinates are rounded to whole pixels, so the event's own target is asked first.
  const [innermost] = press.composedPath();
  const eventTarget = innermost instanceof Element ? innermost : null;
  if (el && (reaches(el, eventTarget) || reaches(el, atPoint))) {
    check.outcome = "hit";
  } else {
    check.outcome = "missed";
    check.hit = atPoint ? describeElement(atPoint) : "nothing";
  }
}

/**
 * Reports whether the press moved an element from under the pointer, as when a blur shows a message above it.
 * @param {Element} el
 * @param {MouseEvent} release
 */
function slippedAway(el, { clientX: x, clientY: y, target }) {
  if (!isVisible(el)) return false;
  if (reaches(el, /** @type {Element} */ (target)) || reaches(el, elementAt(x, y))) return false;
  const rects = [el, ...labelsOf(el)].flatMap(rectsOf);
  return !rects.some((rect) => x >= rect.left && x <= rect.right && y >= rect.top && y <= rect.bottom);
}

/** @param {Event} event */
function recordValidationFailure(event) {
  const field = /** @type {HTMLInputElement} */ (event.target);
  validationFailure ??= `${describeElement(field)}: ${field.validationMessage}`;
}

function listenForClicks() {
  for (const type of CLICK_EVENTS) addEventListener(type, checkClickEvent, true);
  addEventListener("invalid", recordValidationFailure, true);
}

// Listeners run in the order in which they were added, so these have to come before the page's own.
listenForClicks();

/**
 * Starts to check the next click. With no element, any press in this document is a miss, as it was meant for a frame.
 * @param {Element} [el]
 */
function startClickCheck(el) {
  listenForClicks(); // A call of document.open() removes all listeners.
  clickCheck = { el, deadline: performance.now() + CLICK_CHECK_MS, outcome: "nothing" };
}

function clearInputOutcome() {
  clickCheck = undefined;
  validationFailure = undefined;
}

/** Ends the click check, and says what became of the input. */
function inputOutcome() {
  const report = { outcome: clickCheck?.outcome ?? "nothing", hit: clickCheck?.hit, invalid: validationFailure };
  clearInputOutcome();
  return report;
}

/**
 * Starts a pointer action, and returns the points at which to do it. An option of a <select> has none to press.
 * @param {Target & {press?: boolean}} request
 */
function findPoints(request) {
  const resolved = resolveTarget(request);
  const { el } = resolved;
  const checksClick = request.press && !request.force;
  actionElement = el;
  clearInputOutcome();
  if (checksClick) checkEnabled(resolved);
  if (request.press && el instanceof HTMLOptionElement && el.closest("select")) return { option: true };

  if (request.force) bringIntoView(resolved, "nearest");
  const points = request.force ? samplePoints(resolved.rects()) : reachablePoints(resolved);
  if (!points.length) throw notVisible(resolved);

  // Input on a frame goes to that frame's document, which Go has to approve first.
  const ownPoints = points.filter((point) => !frameOwnerAt(point));
  const owner = ownPoints.length ? undefined : frameOwnerAt(points[0]);
  if (checksClick) startClickCheck(owner ? undefined : el);
  const [box] = resolved.rects();
  return {
    points: owner ? [points[0]] : ownPoints,
    frame: owner && frameIdOf(owner),
    width: Math.min(box?.width ?? Infinity, innerWidth),
    height: Math.min(box?.height ?? Infinity, innerHeight),
  };
}

/** @param {Point} point */
function frameOwnerAt(point) {
  const hit = elementAt(...point);
  return hit && roleOf(hit) === "iframe" ? hit : undefined;
}

/** @param {string} frameId */
function ownerOfFrame(frameId) {
  const owner = queryDeep(document, FRAME_OWNERS).find((el) => reported.frameIds.get(el) === frameId);
  if (!(owner instanceof HTMLElement)) throw new TemporaryRefusal("its frame is no longer on the page");
  return owner;
}

/**
 * Returns where a frame's content starts in this viewport, and how it is scaled.
 * @param {Element} owner
 */
function frameTransform(owner) {
  const rect = owner.getBoundingClientRect();
  const style = styleOf(owner);
  const scale = rect.width / /** @type {HTMLElement} */ (owner).offsetWidth || 1;
  return {
    x: rect.left + (owner.clientLeft + parseFloat(style.paddingLeft)) * scale,
    y: rect.top + (owner.clientTop + parseFloat(style.paddingTop)) * scale,
    scale,
  };
}

/**
 * Turns points of a child frame into points of this one, and keeps those that nothing covers.
 * @param {{frame: string, points: Point[], press?: boolean, force?: boolean}} request
 */
function mapFromFrame({ frame, points, press, force }) {
  const owner = ownerOfFrame(frame);
  /** @type {() => Point[]} */
  const mappedPoints = () => {
    const { x, y, scale } = frameTransform(owner);
    return points.map(([innerX, innerY]) => [x + innerX * scale, y + innerY * scale]);
  };
  const uncoveredPoints = () => mappedPoints().filter((point) => force || elementAt(...point) === owner);

  let uncovered = uncoveredPoints();
  const scrolled = !uncovered.length;
  if (scrolled) {
    const firstPoint = {
      el: owner,
      rects: () => [new DOMRect(...mappedPoints()[0], 1, 1)],
      describe: () => `its frame ${describeElement(owner)}`,
    };
    bringIntoView(firstPoint, "center");
    uncovered = uncoveredPoints();
    if (!uncovered.length) throw unreachable(firstPoint, elementAt(...mappedPoints()[0]));
  }
  if (press && !force) startClickCheck();
  return { points: uncovered, scrolled };
}

/**
 * Says which frame is at a point, and where the point is in that frame. With no frame there, it gives the viewport.
 * @param {{point: Point}} request
 */
function frameAt({ point }) {
  clearInputOutcome();
  const [x, y] = point;
  if (x < 0 || y < 0 || x >= innerWidth || y >= innerHeight) {
    throw new Refusal("Coordinate is outside the active tab content viewport");
  }
  const owner = frameOwnerAt(point);
  if (!owner) return viewportSize();
  const transform = frameTransform(owner);
  const inner = [(x - transform.x) / transform.scale, (y - transform.y) / transform.scale];
  return { frame: frameIdOf(owner), points: [inner] };
}

/** A page that is not being drawn gets no animation frames, so each is waited for only this long. */
const ANIMATION_FRAME_WAIT_MS = 100;

function nextAnimationFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, ANIMATION_FRAME_WAIT_MS);
  });
}

/** Waits until the screen has caught up with a scroll, which is so when the frame after the next one starts. */
async function waitForPaint() {
  await nextAnimationFrame();
  await nextAnimationFrame();
}

const pointerRequests = { findPoints, mapFromFrame, frameAt, waitForPaint, inputOutcome };
