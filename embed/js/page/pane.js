// The panes of a page: the elements that scroll, and the page itself.

/**
 * The names that the DOM has for one direction.
 * @typedef {typeof AXES[number]} Axis
 */

/** Across and down, in the order of a point's coordinates. */
const AXES = /** @type {const} */ ([
  { start: "left", size: "width", offset: "scrollLeft", view: "clientWidth", all: "scrollWidth", rule: "overflowX" },
  { start: "top", size: "height", offset: "scrollTop", view: "clientHeight", all: "scrollHeight", rule: "overflowY" },
]);

/** Returns the element whose offsets are those of the page. */
const pagePane = () => document.scrollingElement ?? document.documentElement;

/** Returns the element whose overflow rule the page has taken for its own. */
function pageOverflowSource() {
  const root = document.documentElement;
  return styleOf(root).overflow === "visible" ? (document.body ?? root) : root;
}

/**
 * Returns how far an element's content reaches beyond its view.
 * @param {Element} el
 * @param {Axis} axis
 */
const overflowOf = (el, axis) => builtIns(el)[axis.all] - builtIns(el)[axis.view];

/**
 * Reports whether a person can scroll an element along an axis.
 * @param {Element} el
 * @param {Axis} axis
 */
function isPane(el, axis) {
  if (el === pagePane()) {
    return overflowOf(el, axis) > 0 && !/hidden|clip/.test(styleOf(pageOverflowSource())[axis.rule]);
  }
  if (el === document.documentElement || el === pageOverflowSource()) return false;
  // Rounding alone can make a box overflow by a pixel.
  return /auto|scroll/.test(styleOf(el)[axis.rule]) && overflowOf(el, axis) > 1;
}

/**
 * Returns the panes that an element is in, the innermost first.
 * @param {Element | null} el
 * @param {Axis} axis
 */
const panesAround = (el, axis) => ancestryOf(el).filter((outer) => isPane(outer, axis));

/**
 * Returns the box in which a pane shows its content.
 * @param {Element} pane
 */
const viewOf = (pane) => (pane === pagePane() ? viewportRect() : boxOf(pane));

const viewportRect = () => new DOMRect(0, 0, innerWidth, innerHeight);

/**
 * Scrolls a pane at once, even if the page asks for smooth scrolling.
 * @param {Element} pane
 * @param {Axis} axis
 * @param {number} offset
 */
function scrollPaneTo(pane, axis, offset) {
  builtIns(pane).scrollTo({ [axis.start]: offset, behavior: "instant" });
}

/**
 * Returns the middle of a box along an axis.
 * @param {DOMRect} rect
 * @param {Axis} axis
 */
const middleOf = (rect, axis) => rect[axis.start] + rect[axis.size] / 2;

/**
 * Returns an element's box as it would be if no pane were scrolled.
 * @param {Element} el
 */
function boxInPage(el) {
  const box = boxOf(el);
  for (const outer of ancestryOf(parentOf(el))) {
    box.x += builtIns(outer).scrollLeft;
    box.y += builtIns(outer).scrollTop;
  }
  return box;
}
