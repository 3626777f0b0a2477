// Finding a point at which real input reaches an element, and making sure that it did.

/** @typedef {[number, number]} Point */
/** @typedef {{index?: number, steps?: Step[], force?: boolean}} Aim */
/** @typedef {{el: Element, rects: () => DOMRect[], name: () => string}} Mark */

/** @param {Aim} aim @returns {Mark} */
function markOf({ index, steps }) {
  const item = steps ? undefined : itemAt(index ?? -1);
  const node = item?.node ?? locateOne(steps ?? []);
  if (item?.texts) {
    const range = new Range();
    range.setStartBefore(item.texts[0]);
    range.setEndAfter(item.texts.at(-1) ?? node);
    const el = /** @type {Element} */ (closest(range.commonAncestorContainer, () => true));
    return { el, rects: () => [...range.getClientRects()].filter((rect) => rect.width && rect.height), name: () => `the text ${JSON.stringify(item.name.slice(0, 60))}` };
  }
  const el = closest(node, () => true) ?? document.documentElement;
  return { el, rects: () => rectsOf(el), name: () => tagOf(el) };
}

/** @param {Element} el */
const controlOf = (el) => closest(el, (outer) => INTERACTIVE.has(roleOf(outer)));

/** Whether input that lands on `hit` is input to `el`. @param {Element} el @param {Element | null} hit */
function reaches(el, hit) {
  if (!hit) return false;
  if (encloses(el, hit) || (hit === controlOf(el) && styleOf(el).pointerEvents === "none")) return true;
  const label = closest(hit, (outer) => outer instanceof HTMLLabelElement || INTERACTIVE.has(roleOf(outer)));
  return label instanceof HTMLLabelElement && label.control === el;
}

/** @returns {{width: number, height: number}} */
const viewport = () => ({ width: innerWidth, height: innerHeight });

/** Points of the rectangles that are on screen, centres first. @param {DOMRect[]} rects @returns {Point[]} */
function pointsIn(rects) {
  const boxes = rects
    .map((r) => [Math.max(r.left, 0), Math.max(r.top, 0), Math.min(r.right, innerWidth), Math.min(r.bottom, innerHeight)])
    .filter(([left, top, right, bottom]) => right - left >= 0.5 && bottom - top >= 0.5)
    .slice(0, 4);
  const shares = [0.5, 0.25, 0.75, 0.06, 0.94];
  return shares.flatMap((down) => shares.flatMap((across) => boxes.map(([l, t, r, b]) => /** @type {Point} */ ([l + (r - l) * across, t + (b - t) * down]))));
}

/** @param {Mark} mark @param {ScrollLogicalPosition} block */
function bringIntoView({ el, rects }, block) {
  el.scrollIntoView({ block, inline: block === "center" ? block : "nearest", behavior: "instant" });
  const [rect] = rects();
  if (rect && !pointsIn([rect]).length) scrollBy({ top: rect.top - innerHeight / 2, behavior: "instant" }); // text deep in a tall element
}

/** @param {Mark} mark @returns {{points: Point[], cover?: Element | null}} */
function reachablePoints(mark) {
  const { el } = mark;
  /** @type {Element | null | undefined} */
  let cover;
  for (const block of /** @type {const} */ ([undefined, "center", "end", "start"])) {
    if (block) bringIntoView(mark, block);
    /** @type {Point[]} */
    const points = [];
    for (const point of pointsIn(mark.rects())) {
      const hit = elementAt(...point);
      const inner = hit && controlOf(hit);
      // A click on a row must not land on the row's Delete button.
      const stray = inner && inner !== el && encloses(el, inner) && !(el instanceof HTMLLabelElement);
      if (reaches(el, hit) && !stray) points.push(point);
      else cover ??= hit;
      if (points.length && window === top) break; // in a frame, the parents have their say
    }
    if (points.length) return { points };
  }
  // It is all one control, as a list item that is just a link.
  const control = cover && controlOf(cover);
  if (control && encloses(el, control) && queryDeep(el, "*").filter((inner) => INTERACTIVE.has(roleOf(inner))).length === 1) {
    return reachablePoints({ ...mark, el: control, rects: () => rectsOf(control) });
  }
  return { points: [], cover };
}

/** @param {Mark} mark */
function checkEnabled({ el, name }) {
  const control = el instanceof HTMLLabelElement ? el.control : controlOf(el);
  if (control && isDisabled(control)) throw new Problem(`${name()} is disabled`, true);
}

/** @param {Mark} mark @param {Element | null | undefined} cover */
function obstruction({ el, name }, cover) {
  if (!cover) return new Problem(`${name()} cannot be scrolled into view`, true);
  if (encloses(el, cover)) return new Problem(`${name()} is filled with other controls, such as ${tagOf(cover)}; aim at one of them`);
  if (encloses(cover, el) && closest(el, (outer) => outer.hasAttribute("inert") || styleOf(outer).pointerEvents === "none")) {
    return new Problem(`${name()} takes no pointer input`, true);
  }
  return new Problem(`${name()} is covered by ${tagOf(cover)}`, true);
}

/** Points at which the pointer reaches the mark, by way of a label if need be. @param {Mark} mark */
function pointsOf(mark) {
  const ways = [mark, ...labelsOf(mark.el).map((label) => ({ ...mark, el: label, rects: () => rectsOf(label) }))].filter(({ el }) => isVisible(el));
  if (!ways.length) throw new Problem(`${mark.name()} is not visible`, true);
  let cover;
  for (const way of ways) {
    const found = reachablePoints(way);
    if (found.points.length) return found.points;
    cover ??= found.cover;
  }
  throw obstruction(mark, cover);
}

// Between the hit test and the click the page may move. So a guard looks at the
// press as it arrives, and swallows the whole click if it is not on the mark.

/** @type {{el?: Element, until: number, outcome: "nothing" | "hit" | "missed" | "slipped", hit?: string} | undefined} */
let guard;
const GUARDED = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];

/** @param {Event} event */
function watchPress(event) {
  if (!guard || !event.isTrusted || !(event instanceof MouseEvent) || guard.outcome === "slipped") return;
  if (guard.outcome === "hit") return void (event.type === "pointerup" && slippedFrom(event) && (guard.outcome = "slipped"));
  if (guard.outcome === "nothing") {
    if (event.timeStamp > guard.until) return;
    const hit = elementAt(event.clientX, event.clientY);
    // Mouse events have whole pixels, so the event's own target has the first word.
    const target = event.composedPath()[0];
    guard.outcome = guard.el && (reaches(guard.el, target instanceof Element ? target : null) || reaches(guard.el, hit)) ? "hit" : "missed";
    if (guard.outcome === "hit") return;
    guard.hit = hit ? tagOf(hit) : "nothing";
  }
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Whether the press moved the mark from under the pointer, as when a blur shows a message above it. @param {MouseEvent} release */
function slippedFrom({ clientX: x, clientY: y, target }) {
  const el = guard?.el;
  if (!el || !isVisible(el) || reaches(el, /** @type {Element} */ (target)) || reaches(el, elementAt(x, y))) return false;
  return ![el, ...labelsOf(el)].flatMap(rectsOf).some((r) => x >= r.left && x <= r.right && y >= r.top && y <= r.bottom);
}

/** @type {string | undefined} why a form was not sent: the browser says so in a bubble that no tree has */
let invalid;
/** @param {Event} event */
function noteInvalid(event) {
  const el = /** @type {HTMLInputElement} */ (event.target);
  invalid ??= `${tagOf(el)}: ${el.validationMessage}`;
}

/** With no element, any press here is a miss: it was meant for a frame. @param {Element} [el] */
function arm(el) {
  for (const type of GUARDED) addEventListener(type, watchPress, true); // document.open() removes listeners
  addEventListener("invalid", noteInvalid, true);
  guard = { el, until: performance.now() + 5000, outcome: "nothing" };
}
arm();
guard = undefined;

function inputOutcome() {
  const { outcome, hit } = guard ?? { outcome: "nothing" };
  const report = { outcome, hit, invalid };
  guard = invalid = undefined;
  return report;
}

/** @type {Element | undefined} the element of the action under way */
let current;

/** @param {Aim & {press?: boolean}} request */
function findPoints(request) {
  const mark = markOf(request);
  const option = mark.el instanceof HTMLOptionElement && mark.el.closest("select");
  current = mark.el;
  guard = invalid = undefined;
  if (request.press && !request.force) checkEnabled(mark);
  if (option && request.press) return { option: true };
  if (request.force) bringIntoView(mark, "nearest");
  const points = request.force ? pointsIn(mark.rects()) : mark.el === document.documentElement ? pointsIn([new DOMRect(0, 0, innerWidth, innerHeight)]) : pointsOf(mark);
  if (!points.length) throw new Problem(`${mark.name()} is not visible`, true);
  // Input at a frame goes to its document, which Go has to approve of.
  const own = points.filter((point) => !frameUnder(point));
  const frame = own.length ? undefined : (adopted.frames.get(/** @type {Element} */ (frameUnder(points[0]))) ?? "unknown");
  if (request.press && !request.force) arm(frame ? undefined : mark.el);
  const [box] = mark.rects();
  return { points: frame ? points.slice(0, 1) : own, frame, width: Math.min(box?.width ?? Infinity, innerWidth), height: Math.min(box?.height ?? Infinity, innerHeight) };
}

/** @param {Point} point */
function frameUnder(point) {
  const hit = elementAt(...point);
  return hit && roleOf(hit) === "iframe" ? hit : undefined;
}

/** @param {string} frame */
function ownerOf(frame) {
  const owner = queryDeep(document, FRAME_OWNERS).find((el) => adopted.frames.get(el) === frame);
  if (!(owner instanceof HTMLElement)) throw new Problem("its frame is no longer on the page", true);
  return owner;
}

/** Where a frame's content starts, and how it is scaled. @param {Element} owner */
function placeOf(owner) {
  const rect = owner.getBoundingClientRect();
  const style = styleOf(owner);
  const scale = rect.width / /** @type {HTMLElement} */ (owner).offsetWidth || 1;
  return { x: rect.left + (owner.clientLeft + parseFloat(style.paddingLeft)) * scale, y: rect.top + (owner.clientTop + parseFloat(style.paddingTop)) * scale, scale };
}

/** Turns points of a child frame into ours, and keeps those that nothing covers. @param {{frame: string, points: Point[], press?: boolean, force?: boolean}} request */
function mapFromFrame({ frame, points, press, force }) {
  const owner = ownerOf(frame);
  const ours = () => {
    const { x, y, scale } = placeOf(owner);
    return points.map(([px, py]) => /** @type {Point} */ ([x + px * scale, y + py * scale]));
  };
  const clear = () => ours().filter((point) => force || elementAt(...point) === owner);
  const scrolled = !clear().length;
  const mark = { el: owner, name: () => `its frame ${tagOf(owner)}`, rects: () => [new DOMRect(...ours()[0], 1, 1)] };
  if (scrolled) bringIntoView(mark, "center");
  if (!clear().length) throw obstruction(mark, elementAt(...ours()[0]));
  if (press && !force) arm();
  return { points: clear(), scrolled };
}

/** Says which frame, if any, is at a point, and where the point is in it. @param {{point: Point}} request */
function frameAt({ point: [px, py] }) {
  guard = invalid = undefined;
  if (px < 0 || py < 0 || px >= innerWidth || py >= innerHeight) throw new Problem("Coordinate is outside the active tab content viewport");
  const hit = frameUnder([px, py]);
  if (!hit) return viewport();
  const { x, y, scale } = placeOf(hit);
  return { frame: adopted.frames.get(hit) ?? "unknown", points: [[(px - x) / scale, (py - y) / scale]] };
}

/** Waits until the screen has caught up with a scroll. */
async function waitForPaint() {
  for (let i = 0; i < 2; i++) await new Promise((resolve) => (requestAnimationFrame(resolve), setTimeout(resolve, 100)));
}
