// Where the pointer has to go, in this document and through the frames around it.

/**
 * Starts a pointer action, and returns the points at which to do it. If the pointer may reveal a target that cannot be
 * reached, the answer has the points to hover instead, and the refusal to give meanwhile.
 * @param {Target & {press?: boolean, grab?: boolean}} request
 */
async function findPoints(request) {
  clearInputOutcome();
  try {
    return await findPointsOfTarget(request);
  } catch (error) {
    const mayBeHidden = error instanceof TemporaryRefusal && !(error instanceof NotReady) && !request.force;
    const points = mayBeHidden ? revealingPoints(request) : [];
    if (!points.length) throw error;
    return { points, hidden: /** @type {Refusal} */ (error).message };
  }
}

/**
 * Returns the points at which the pointer reaches a target. An option of a <select> has none to press.
 * @param {Target & {press?: boolean, grab?: boolean}} request
 */
async function findPointsOfTarget(request) {
  const { press, force } = request;
  let resolved = asDrawn(resolveTarget(request));
  // The page may change during either wait.
  if (press && (await waitedBeforeLeaving(resolved.el))) resolved = asDrawn(resolveTarget(request));
  if (!force && (await waitedForMotion(resolved))) resolved = asDrawn(resolveTarget(request));
  actionElement = resolved.el;
  if (request.grab) resolved = handleOf(labelIfHidden(resolved));
  const { el } = resolved;
  const checksClick = press && !force;
  // A row can be dragged by the label of a disabled checkbox.
  if (checksClick && !(request.grab && el instanceof HTMLLabelElement)) checkEnabled(resolved);
  if (press && !request.grab && el instanceof HTMLOptionElement && el.closest("select")) return { option: true };

  const placeBefore = JSON.stringify(resolved.rects());
  if (force) bringIntoView(resolved, "nearest");
  const points = force ? samplePoints(resolved.rects()) : reachablePoints(resolved);
  if (!points.length) throw notVisible(resolved);
  const found = hitOf(points);
  // A page hears of a scroll at its next frame. After the press, that would close the menu that the press has opened.
  if (press && JSON.stringify(resolved.rects()) !== placeBefore) await nextAnimationFrame();
  if (checksClick) startClickCheck(found.frame ? undefined : el);
  return found;
}

/**
 * Keeps the points that are in this document. If all are on frames, it keeps one and names its frame, since the input
 * then goes to that frame's document, which Go has to approve first.
 * @param {Point[]} points
 */
function hitOf(points) {
  const ownPoints = points.filter((point) => !frameOwnerAt(point));
  const owner = ownPoints.length ? undefined : frameOwnerAt(points[0]);
  return { points: owner ? [points[0]] : ownPoints, frame: owner && frameIdOf(owner) };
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
 * Says which frame is at a point, and where the point is in that frame.
 * @param {{point: Point}} request
 */
function frameAt({ point }) {
  clearInputOutcome();
  const [x, y] = point;
  if (x < 0 || y < 0 || x >= innerWidth || y >= innerHeight) {
    throw new Refusal("Coordinate is outside the active tab content viewport");
  }
  return frameUnder(point);
}

/** @param {Point} point */
function frameUnder(point) {
  const [x, y] = point;
  const owner = frameOwnerAt(point);
  if (!owner) return {};
  const transform = frameTransform(owner);
  const inner = [(x - transform.x) / transform.scale, (y - transform.y) / transform.scale];
  return { frame: frameIdOf(owner), points: [inner] };
}

const pointerRequests = { findPoints, mapFromFrame, frameAt };
