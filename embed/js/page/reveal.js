// Many rows show their buttons only under the pointer. So before a target that cannot be reached is refused, the
// pointer is moved to what is around it.

/** What is taller than this share of the viewport is no row or card, and is not hovered on a guess. */
const MAX_HOVERED_HEIGHT = 0.8;

/**
 * Returns the points at which the pointer may reveal a target, or none if it is there already or cannot help.
 * @param {Target} target
 * @returns {Point[]}
 */
function revealingPoints(target) {
  const el = hiddenElementOf(target);
  // What is clipped or pushed aside is reached no more than the target, so the search goes on outwards.
  for (const host of ancestryOf(el)) {
    if (!mayBeRow(host)) break;
    if (!isVisible(host)) continue;
    const { points } = hitTestWithScrolling(resolvedElement(host), ANY_PART);
    if (!points.length) continue;
    if (!builtIns(host).matches(":hover")) return points.filter((point) => !frameOwnerAt(point));
    break;
  }
  return el && isVisible(el) && hitTest(resolvedElement(el)).cover ? restingPoints(el) : [];
}

/**
 * Returns points of the background around an element, unless the pointer is on that already. What covers the element
 * may be a tooltip or a menu, which stays for as long as the pointer is where the last action left it.
 * @param {Element} el
 */
function restingPoints(el) {
  const hovered = [...document.querySelectorAll(":hover")].at(-1);
  if (!hovered || encloses(hovered, el) || encloses(el, hovered)) return [];
  return samplePoints([viewportRect()]).filter((point) => {
    const under = elementAt(...point);
    return under !== null && under !== el && encloses(under, el);
  });
}

/** @param {Element} el */
function mayBeRow(el) {
  if (el === document.body || el === document.documentElement) return false;
  return boxOf(el).height <= innerHeight * MAX_HOVERED_HEIGHT;
}

/**
 * Returns the element that a target means, though it is hidden. If the page has yet to add that, this returns the
 * element in which the locator looks for it.
 * @param {Target} target
 * @returns {Element | null}
 */
function hiddenElementOf({ index, steps }) {
  if (!steps) return resolveTarget({ index }).el;
  for (let length = steps.length; length > 0; length--) {
    for (const candidate of [steps.slice(0, length), ...shorterSelectors(steps.slice(0, length))]) {
      const shown = locate(candidate);
      const found = shown.length ? shown : locate(candidate.map(includingHidden));
      if (found.length) return found.length === 1 ? found[0] : null;
    }
  }
  return null;
}

/** @param {Step} step */
const includingHidden = (step) => ({ ...step, states: { ...step.states, includeHidden: true } });

/**
 * Returns a locator with ever less of its last CSS selector: for "ul li a", with "ul li" and then with "ul".
 * @param {Step[]} steps
 */
function shorterSelectors(steps) {
  const { kind, chains } = steps[steps.length - 1];
  if (kind !== "css" || chains?.length !== 1) return [];
  const shorter = [];
  for (let chain = chains[0].slice(0, -2); chain.length; chain = chain.slice(0, -2)) {
    shorter.push([...steps.slice(0, -1), { kind, value: chain.join(" ") }]);
  }
  return shorter;
}
