// What an action is aimed at.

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
  const lastNode = textNodes[textNodes.length - 1];
  return {
    el: closest(textNodes[0], (outer) => encloses(outer, lastNode)) ?? document.documentElement,
    rects: () => textNodes.flatMap(rectsOfText),
    describe: () => `the text ${quote(truncate(name, QUOTED_NAME_LIMIT))}`,
  };
}

/**
 * Finds what an index or a point means. With neither, that is the whole document.
 * @param {Target & {point?: Point}} target
 */
function resolveSpot({ index, point }) {
  if (index !== undefined) return asDrawn(resolveTarget({ index }));
  return resolvedElement((point && elementAt(...point)) ?? document.documentElement);
}

/**
 * Returns the control that an element is, or is part of.
 * @param {Element} el
 */
const controlAround = (el) => closest(el, isInteractive);

/** The refusal of a target that is there, but cannot take input yet. Moving the pointer would not help. */
class NotReady extends TemporaryRefusal {}

/** @param {Resolved} resolved */
function checkEnabled({ el, describe }) {
  const control = el instanceof HTMLLabelElement ? el.control : controlAround(el);
  if (control && isDisabled(control)) throw new NotReady(`${describe()} is disabled`);
}

/** @param {Resolved} resolved */
const notVisible = (resolved) => new TemporaryRefusal(`${resolved.describe()} is not visible`);
