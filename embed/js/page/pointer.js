// Where the pointer has to go, in this document and through the frames around it.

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
