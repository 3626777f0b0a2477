// Going through all that is drawn inside an element.
//
// Chromium draws pages that are nested deeper than a script's stack reaches, so nothing may recurse over the DOM.

/**
 * An element whose children are being visited.
 * @template S
 * @typedef {object} OpenElement
 * @property {S} state
 * @property {Node | null} next the child to visit next
 * @property {Node[] | undefined} assigned for a slot, the nodes after that one, in reverse
 * @property {OpenElement<S> | undefined} outer
 */

/**
 * Starts on the children of an element.
 * @template S
 * @param {Element} el
 * @param {S} state
 * @param {OpenElement<S> | undefined} outer
 * @returns {OpenElement<S>}
 */
function openElement(el, state, outer) {
  const isSlot = classOf(el) === "HTMLSlotElement";
  const assigned = isSlot ? /** @type {HTMLSlotElement} */ (el).assignedNodes().reverse() : undefined;
  const first = assigned?.pop();
  if (first) return { state, next: first, assigned, outer };
  return { state, next: firstChildOf(shadowOf(el) ?? el), assigned: undefined, outer };
}

/**
 * Visits the nodes that are drawn inside an element, in order. `enter` gets each node with the state of its parent.
 * To look inside an element it returns that element's state, which `leave` gets after the last child.
 * @template S
 * @param {Element} root
 * @param {S} rootState
 * @param {(node: Node, parent: S) => S | undefined} enter
 * @param {(state: S, parent: S) => void} [leave]
 */
function traverse(root, rootState, enter, leave) {
  let open = openElement(root, rootState, undefined);
  for (;;) {
    const node = open.next;
    if (node) {
      open.next = open.assigned ? (open.assigned.pop() ?? null) : nextSiblingOf(node);
      const state = enter(node, open.state);
      if (state !== undefined) open = openElement(/** @type {Element} */ (node), state, open);
    } else if (open.outer) {
      leave?.(open.state, open.outer.state);
      open = open.outer;
    } else {
      return;
    }
  }
}
