// Where a drag takes hold, and where it lets go.

/** The cursors by which a page says that something can be dragged. */
const DRAG_CURSOR = /(grab|move|all-scroll)$/;
/** A handle has an icon, or a sign or two in place of one. */
const MAX_HANDLE_TEXT = 3;

/** @param {Element} el */
const looksDraggable = (el) => builtIns(el).matches("[draggable=true]") || DRAG_CURSOR.test(styleOf(el).cursor);

/**
 * Returns the label of a hidden control, which is all that the tree and a person see of it, and else the target.
 * @param {Resolved} resolved
 */
function labelIfHidden(resolved) {
  const label = !isVisible(resolved.el) && labelsOf(resolved.el).find(isVisible);
  return label ? redirected(resolved, label) : resolved;
}

/**
 * Returns the handle by which a target's row is dragged, if it has one, and else the target.
 * @param {Resolved} resolved
 */
function handleOf(resolved) {
  const { el } = resolved;
  if (isInteractive(el) || DRAG_CURSOR.test(styleOf(el).cursor)) return resolved;
  const row =
    closest(el, (outer) => builtIns(outer).matches("li, tr, [role=listitem], [role=row], [draggable=true]")) ?? el;
  const [handle, another] = drawnInside(row).filter((inner) => {
    const isOutermost = !DRAG_CURSOR.test(styleOf(parentOf(inner) ?? row).cursor);
    return isOutermost && looksDraggable(inner) && fullText(inner).trim().length <= MAX_HANDLE_TEXT;
  });
  // A handle that is far down in what the target holds is that of an inner list's row.
  const isOwn =
    handle && !another && closest(handle, (outer) => outer === row || builtIns(outer).matches("li, tr")) === row;
  return isOwn ? redirected(resolved, handle) : resolved;
}

/**
 * Returns a function that scrolls the panes around an element back to where they are now.
 * @param {Element} el
 */
function rememberScrolling(el) {
  const places = AXES.flatMap((axis) =>
    panesAround(el, axis).map((pane) => ({ pane, axis, at: builtIns(pane)[axis.offset] })),
  );
  return () => places.forEach(({ pane, axis, at }) => scrollPaneTo(pane, axis, at));
}

/**
 * Where the drag that is under way has to end.
 * @typedef {object} Destination
 * @property {Resolved} resolved
 * @property {Point} [point] the point, if one was given
 * @property {() => void} scrollBack to where the point was given
 * @property {Point} [aim] where the pointer was sent
 * @property {Map<Element, Point>} [origins] where the content of each element around it began at that time
 */

/** @type {Destination | undefined} */
let dragDestination;

/**
 * Takes note of the destination before the drag begins. A list that makes room for a row would make an index stale.
 * If the destination is a frame, the answer names it, and Go asks again there.
 * @param {Target & {point?: Point}} request
 */
function markDestination(request) {
  const { point } = request;
  const resolved = labelIfHidden(resolveSpot(request));
  if (!point && roleOf(resolved.el) === "iframe") return frameIdOf(resolved.el);
  dragDestination = { resolved, point, scrollBack: rememberScrolling(resolved.el) };
  watchDestination(resolved.el);
  return "";
}

/** Scrolls to the destination, and returns the last points of the pointer's way there. */
function findDropPoints() {
  const destination = /** @type {Destination} */ (dragDestination);
  const { resolved, point } = destination;
  if (point) {
    destination.scrollBack();
    return hitOf([point]);
  }
  if (!builtIns(resolved.el).isConnected) throw new Refusal(`${resolved.describe()} left the page when the drag began`);
  const points = approachTo(resolved, dropPointOf(resolved)).map(inPlaceBeforeDrag);
  destination.aim = points.at(-1);
  destination.origins = new Map(ancestryOf(resolved.el).map((outer) => [outer, contentOriginOf(outer)]));
  return hitOf(points);
}

/**
 * Shifts a point of the destination to where that was before the drag, in a list that has lifted its row out and kept
 * its own size. Such a list shifts the other rows as it pleases, and counts by the places that they had.
 * @param {Point} point
 * @returns {Point}
 */
function inPlaceBeforeDrag([x, y]) {
  const { source, destination } = dragWatch ?? {};
  if (!source || !destination) return [x, y];
  const depth = source.ancestry.findIndex((outer) => encloses(outer, destination.el));
  if (depth < 1) return [x, y];
  const isLifted = styleOf(source.ancestry[depth - 1]).position === "fixed";
  if (!isLifted || contentSizeOf(source.ancestry[depth]) !== source.sizes[depth]) return [x, y];
  const now = boxInPage(destination.el);
  return [x + destination.box.x - now.x, y + destination.box.y - now.y];
}

/** Many lists scroll by themselves while something is held within this share of a pane's edge. */
const AUTOSCROLL_MARGIN = 0.2;

/** @param {Resolved} resolved */
function dropPointOf(resolved) {
  const { el, rects } = resolved;
  if (el === document.documentElement) return reachablePoints(resolved)[0];
  if (!isVisible(el)) throw notVisible(resolved);
  const isNearEdge = AXES.some((axis) =>
    panesAround(parentOf(el), axis).some((pane) => {
      const view = viewOf(pane);
      return Math.abs(middleOf(rects()[0], axis) - middleOf(view, axis)) > view[axis.size] * (0.5 - AUTOSCROLL_MARGIN);
    }),
  );
  if (isNearEdge) bringIntoView(resolved, "center");

  // While a drag lasts, the page may put the row itself or a hint over the target, or let the pointer through it.
  const [middle] = samplePoints(rects());
  const over = middle && elementAt(...middle);
  if (over && (encloses(over, el) || cameWithDrag(over))) return middle;
  const { points, cover } = hitTestWithScrolling(resolved, ANY_PART);
  if (!points.length) throw unreachable(resolved, cover);
  return points[0];
}

/** The pointer's last steps, in pixels from the middle of the target. */
const APPROACH_STEPS = [-6, -2, 3];

/**
 * Returns steps that end a little past the middle of a target. A list takes that to mean that the row which is dragged
 * should have the target's place: after it when coming from above, and before it when coming from below or aside.
 * @param {Resolved} resolved
 * @param {Point} middle
 * @returns {Point[]}
 */
function approachTo({ el, rects }, middle) {
  const [across, down] = AXES.map((axis, i) => {
    const from = dragWatch?.source?.box;
    if (!from) return 0;
    const to = boxInPage(el);
    const other = AXES[1 - i];
    const isInLine = Math.abs(middleOf(from, other) - middleOf(to, other)) < (from[other.size] + to[other.size]) / 2;
    return isInLine && middleOf(from, axis) < middleOf(to, axis) ? 1 : -1;
  });
  /** @type {Point[]} */
  const steps = APPROACH_STEPS.map((step) => [middle[0] + across * step, middle[1] + down * step]);
  const inside = steps.filter((step) => rects().some((rect) => isInside(rect, step)));
  return inside.length === steps.length ? steps : [middle];
}

/**
 * Returns the corner from which an element's content is laid out.
 * @param {Element} el
 * @returns {Point}
 */
function contentOriginOf(el) {
  const { left, top } = boxOf(el);
  return el === pagePane() ? [left, top] : [left - builtIns(el).scrollLeft, top - builtIns(el).scrollTop];
}

/**
 * Returns the drop point anew. The list that it is in may have moved, as when the row has left a list above it.
 * The target itself is no guide, since it makes way for the row.
 */
function correctDropPoint() {
  const { resolved, aim, origins } = /** @type {Destination} */ (dragDestination);
  const source = dragWatch?.source?.el;
  const list = source && closest(resolved.el, (outer) => encloses(outer, source));
  const before = list && origins?.get(list);
  if (!aim || !list || !before) return { points: [] };
  const [x, y] = contentOriginOf(list);
  return hitOf([[aim[0] + x - before[0], aim[1] + y - before[1]]]);
}

const dragRequests = { markDestination, findDropPoints, correctDropPoint };
