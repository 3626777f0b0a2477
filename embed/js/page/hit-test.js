// Finding a point at which real input reaches an element.

/**
 * Reports whether input that lands on `hit` is input to `el`.
 * @param {Element} el
 * @param {Element | null} hit
 */
function reaches(el, hit) {
  if (!hit) return false;
  if (encloses(el, hit)) return true;
  if (hit === controlAround(el) && styleOf(el).pointerEvents === "none") return true;
  if (isCaptionOf(el, hit)) return true;
  const receiver = receiverOfClickOn(hit);
  return receiver instanceof HTMLLabelElement ? receiver.control === el : !receiver && showsChoiceOf(el, hit);
}

/**
 * Reports whether an element is a text that lets the pointer through to the neighbour on which it is written, as the
 * label of a diagram's shape and the placeholder of a field do.
 * @param {Element} el
 * @param {Element} hit
 */
function isCaptionOf(el, hit) {
  if (styleOf(el).pointerEvents !== "none" || controlAround(el) || !builtIns(el).textContent.trim()) return false;
  const group = closest(el, (outer) => styleOf(outer).pointerEvents !== "none");
  const caption = closest(el, (outer) => parentOf(outer) === group);
  if (!group || !caption || !encloses(group, hit) || encloses(hit, el)) return false;
  // What has shapes or controls of its own is no caption, but something that has been switched off.
  if (drawnInside(caption).some((inner) => inner instanceof SVGGeometryElement || isInteractive(inner))) return false;
  if (takesText(hit)) return takesUpMostOf(closest(hit, isEditingHost) ?? hit, group);
  if (!(hit instanceof SVGGeometryElement)) return false;
  // In a drawing, what comes first lies below.
  return hit.parentNode === group && Boolean(hit.compareDocumentPosition(el) & Node.DOCUMENT_POSITION_FOLLOWING);
}

/** How many elements up from its input the box of a combobox may be. */
const MAX_COMBOBOX_NESTING = 3;

/**
 * Reports whether an element is the text that a combobox draws over its input, to show what is chosen.
 * @param {Element} el
 * @param {Element} hit
 */
function showsChoiceOf(el, hit) {
  if (!(el instanceof HTMLInputElement) || roleOf(el) !== "combobox" || !builtIns(hit).textContent.trim()) return false;
  const maxHeight = 2 * el.getBoundingClientRect().height;
  let box = el.parentElement;
  for (let depth = 0; box && depth < MAX_COMBOBOX_NESTING; depth++, box = builtIns(box).parentElement) {
    if (builtIns(box).getBoundingClientRect().height > maxHeight) return false;
    if (encloses(box, hit)) return builtIns(box).querySelectorAll("input").length === 1;
  }
  return false;
}

/**
 * Returns the control or the label that a click on an element goes to.
 * @param {Element | null} hit
 */
const receiverOfClickOn = (hit) => closest(hit, (outer) => outer instanceof HTMLLabelElement || isInteractive(outer));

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
  builtIns(el).scrollIntoView({ block, inline: block === "center" ? "center" : "nearest", behavior: "instant" });
  // Text that is deep in a tall element can still be off the screen.
  const [rect] = rects();
  if (rect && !samplePoints([rect]).length) scrollBy({ top: rect.top - innerHeight / 2, behavior: "instant" });
}

/**
 * The points at which the pointer reaches a target. If there are none, `cover` is the first thing that was in the way.
 * @typedef {{points: Point[], cover?: Element | null}} HitTest
 */

/** This lets a hit test accept the controls inside its target, for input that presses nothing. */
const ANY_PART = true;

/**
 * Tries a target's points without scrolling.
 * @param {Resolved} resolved
 * @param {boolean} [anyPart]
 * @returns {HitTest}
 */
function hitTest({ el, rects }, anyPart) {
  /** @type {Point[]} */
  const points = [];
  let cover;
  for (const point of samplePoints(rects())) {
    const hit = elementAt(...point);
    const control = hit && controlAround(hit);
    // A click on a row must not land on the row's Delete button.
    const onInnerControl = control && control !== el && encloses(el, control) && !(el instanceof HTMLLabelElement);
    if ((onInnerControl && !anyPart) || !reaches(el, hit)) {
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
 * @param {boolean} [anyPart]
 * @returns {HitTest}
 */
function hitTestWithScrolling(resolved, anyPart) {
  let { points, cover } = hitTest(resolved, anyPart);
  for (const block of SCROLL_POSITIONS) {
    if (points.length) break;
    bringIntoView(resolved, block);
    const attempt = hitTest(resolved, anyPart);
    points = attempt.points;
    cover ??= attempt.cover;
  }
  if (!points.length && cover && !encloses(resolved.el, cover)) points = scrollPastCovers(resolved, anyPart);
  if (points.length) return { points };

  // The target may be filled by a single control, as a list item that is just a link is.
  const { el } = resolved;
  const control = cover && controlAround(cover);
  if (control && control !== el && encloses(el, control) && drawnInside(el).filter(isInteractive).length === 1) {
    return hitTestWithScrolling(redirected(resolved, control));
  }
  return { points, cover };
}

/** The places in a pane to which a covered target is scrolled, as shares of the pane, from the middle outwards. */
const PLACES_IN_PANE = Array.from({ length: 19 }, (_, i) => 0.5 + Math.ceil(i / 2) * (i % 2 ? 0.05 : -0.05));

/**
 * Looks for a gap between sticky headers, footers and frozen columns, and returns the points that reach a target there.
 * If there is no gap, the panes are left as they were.
 * @param {Resolved} resolved
 * @param {boolean} [anyPart]
 */
function scrollPastCovers(resolved, anyPart) {
  const { el, rects } = resolved;
  if (!rects().length) return [];
  const [across, down] = AXES.map((axis) => {
    const panes = panesAround(parentOf(el), axis);
    const offsets = panes.map((pane) => builtIns(pane)[axis.offset]);
    /** @param {number} place */
    const moveTo = (place) => {
      for (const pane of panes) {
        const view = viewOf(pane);
        const distance = middleOf(rects()[0], axis) - (view[axis.start] + view[axis.size] * place);
        scrollPaneTo(pane, axis, builtIns(pane)[axis.offset] + distance);
      }
    };
    const restore = () => panes.forEach((pane, i) => scrollPaneTo(pane, axis, offsets[i]));
    return { places: panes.length ? PLACES_IN_PANE : [0], moveTo, restore };
  });
  for (const y of down.places) {
    down.moveTo(y);
    for (const x of across.places) {
      across.moveTo(x);
      const [middle] = samplePoints(rects());
      const points = middle && reaches(el, elementAt(...middle)) ? hitTest(resolved, anyPart).points : [];
      if (points.length) return points;
    }
  }
  across.restore();
  down.restore();
  return [];
}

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
  const ignoresPointer = (outer) => builtIns(outer).hasAttribute("inert") || styleOf(outer).pointerEvents === "none";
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
  if (resolved.el === document.documentElement) return samplePoints([viewportRect()]);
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
