// The page as it is drawn, which is through shadow roots and slots.
//
// All files of this folder are joined into one script, so they share one scope. The script runs in
// an isolated world, which the page cannot reach.

/** What no script can find out for itself. The browser reports it to Go, and Go registers it here. */
const reported = {
  /** @type {WeakSet<Element>} The elements that listen for clicks. */
  clickListeners: new WeakSet(),
  /** @type {WeakMap<Element, ShadowRoot>} The closed shadow root of each host. */
  closedRoots: new WeakMap(),
  /** @type {WeakMap<Element, string>} The id of the frame that each owner holds. */
  frameIds: new WeakMap(),
};

// Go's search for listeners reaches into child frames of the same process, and a node that it finds there keeps the
// prototypes of the parent frame. So in a child frame, instanceof compares the names of the prototypes.
if (window !== window.top) {
  Object.defineProperty(Node, Symbol.hasInstance, {
    /**
     * Reports whether an object has a prototype with this class's name.
     * @this {Function}
     * @param {any} object
     */
    value(object) {
      for (let prototype = object; prototype; prototype = Object.getPrototypeOf(prototype)) {
        if (prototype[Symbol.toStringTag] === this.name) return true;
      }
      return false;
    },
  });
}

/** The reason why a request cannot be carried out. Its message is written for the agent. */
class Refusal extends Error {
  retry = false;
}

/** A refusal whose cause may pass, as when something covers the element. Go tries the request again. */
class TemporaryRefusal extends Refusal {
  retry = true;
}

/** @param {string} words */
const setOf = (words) => new Set(words.trim().split(/\s+/));

const FRAME_OWNERS = "iframe, frame, object, embed";
const NEVER_DRAWN = setOf("script style noscript template head title datalist defs desc");

/**
 * Trims a text, and makes each run of white space in it one space.
 * @param {string} text
 */
const collapseSpace = (text) => text && text.trim().replace(/\s{2,}|[^\S ]/g, " ");

/**
 * Cuts a text to a length. Every cut must be made here: Go masks passwords in what leaves the page, and recognises
 * the start of one that was cut short by the "…" after it.
 * @param {string} text
 * @param {number} limit
 */
const truncate = (text, limit) => (text.length > limit ? `${text.slice(0, limit)}…` : text);

/** How many characters of an element's text a message quotes. */
const QUOTED_NAME_LIMIT = 60;
/** How many characters of a value or an address a message quotes. */
const QUOTED_VALUE_LIMIT = 200;

/** @param {unknown} value */
const quote = (value) => JSON.stringify(value);

/**
 * Returns a function that reads a property through its prototype. A form's fields hide the form's own properties, so
 * with <input name=nodeType> a plain read would say that the form is no element.
 * @template {Node} T
 * @template {keyof T & string} K
 * @param {{prototype: T}} type
 * @param {K} name
 * @returns {(node: T) => T[K]}
 */
function prototypeGetter(type, name) {
  const get = /** @type {Function} */ (Object.getOwnPropertyDescriptor(type.prototype, name)?.get);
  return Function.prototype.call.bind(get);
}

const nodeTypeOf = prototypeGetter(Node, "nodeType");
const parentNodeOf = prototypeGetter(Node, "parentNode");
const firstChildOf = prototypeGetter(Node, "firstChild");
const nextSiblingOf = prototypeGetter(Node, "nextSibling");
const localNameOf = prototypeGetter(Element, "localName");
const openShadowOf = prototypeGetter(Element, "shadowRoot");

const { ELEMENT_NODE, TEXT_NODE } = Node;

/**
 * Reports whether a node is an element.
 * @param {Node} node
 * @returns {node is Element}
 */
const isElement = (node) => nodeTypeOf(node) === ELEMENT_NODE;

/**
 * Reports whether a node is text.
 * @param {Node} node
 * @returns {node is Text}
 */
const isText = (node) => nodeTypeOf(node) === TEXT_NODE;

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */

/**
 * Reports whether an element is an <input> of any type, or a <textarea>.
 * @param {Element} el
 * @returns {el is Field}
 */
const isField = (el) => el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement;

/** @param {Element} el */
const shadowOf = (el) => openShadowOf(el) ?? reported.closedRoots.get(el);

/** @param {Node} node */
const rootOf = (node) => /** @type {Document | ShadowRoot} */ (builtIns(node).getRootNode());

/**
 * Returns the id of the frame that an element holds, or "unknown" if Go has not registered it yet.
 * @param {Element} owner
 */
const frameIdOf = (owner) => reported.frameIds.get(owner) ?? "unknown";

const CACHED_STYLE = Symbol();

/**
 * Returns an element's computed style. That is live, and costs more to make than to read, so it is kept on the element
 * in a property that only this world sees.
 * @param {Element & {[CACHED_STYLE]?: CSSStyleDeclaration}} el
 */
const styleOf = (el) => (el[CACHED_STYLE] ??= getComputedStyle(el));

/** @param {Element} el */
const boxOf = (el) => builtIns(el).getBoundingClientRect();

/**
 * Visits the nodes that are drawn as an element's children.
 * @param {Element} el
 * @param {(child: Node) => void} visit
 * @param {string} [tag] the element's local name, if the caller has read it already
 */
function eachChild(el, visit, tag = localNameOf(el)) {
  const assigned = tag === "slot" && el instanceof HTMLSlotElement ? el.assignedNodes() : undefined;
  if (assigned?.length) {
    for (const node of assigned) visit(node);
    return;
  }
  for (let node = firstChildOf(shadowOf(el) ?? el); node; node = nextSiblingOf(node)) visit(node);
}

/**
 * Returns the element in which a node is drawn: its slot, its shadow host or its parent.
 * @param {Node} node
 * @returns {Element | null}
 */
function parentOf(node) {
  const parent = parentNodeOf(node);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!parent || !isElement(parent)) return null;
  for (const slot of shadowOf(parent)?.querySelectorAll("slot") ?? []) {
    if (slot.assignedNodes().includes(node)) return slot;
  }
  return parent;
}

/**
 * Returns the nearest element that passes a test, starting with the node itself and going outwards.
 * @param {Node | null} start
 * @param {(el: Element) => unknown} test
 * @returns {Element | undefined}
 */
function closest(start, test) {
  for (let node = start; node; node = parentOf(node)) {
    if (isElement(node) && test(node)) return node;
  }
  return undefined;
}

/**
 * Returns an element and all that it is drawn in, the innermost first.
 * @param {Element | null} el
 */
function ancestryOf(el) {
  const ancestry = [];
  for (let outer = el; outer; outer = parentOf(outer)) ancestry.push(outer);
  return ancestry;
}

/**
 * Reports whether a node is an element, or is drawn inside it.
 * @param {Element} outer
 * @param {Node | null} inner
 */
const encloses = (outer, inner) => Boolean(closest(inner, (el) => el === outer));

/** Returns the element that has the focus, however deep in shadow roots it is. */
function focusedElement() {
  let el = document.activeElement;
  while (el) {
    const inner = shadowOf(el)?.activeElement;
    if (!inner) break;
    el = inner;
  }
  return el;
}

/** @typedef {[x: number, y: number]} Point */

/**
 * Returns the element at a point of the viewport, however deep in shadow roots it is.
 * @param {number} x
 * @param {number} y
 */
function elementAt(x, y) {
  let el = document.elementFromPoint(x, y);
  while (el) {
    const shadow = shadowOf(el);
    if (!shadow) break;
    const inner = shadow.elementFromPoint(x, y);
    if (!inner || inner === el || rootOf(inner) !== shadow) return slotOfTextAt(el, x, y) ?? el;
    el = inner;
  }
  return el;
}

/**
 * Returns the slot in which a host's own text is drawn at a point. For such text the browser names only the host.
 * @param {Element} host
 * @param {number} x
 * @param {number} y
 */
function slotOfTextAt(host, x, y) {
  for (let node = firstChildOf(host); node; node = nextSiblingOf(node)) {
    if (isText(node) && rectsOfText(node).some((rect) => isInside(rect, [x, y]))) return parentOf(node);
  }
  // A line is taller than its text. What lies under the text is then the best answer.
  const shadow = shadowOf(host);
  return shadow?.elementsFromPoint(x, y).find((under) => rootOf(under) === shadow);
}

/**
 * Reports whether a point is in a box, or on its edge.
 * @param {DOMRect} rect
 * @param {Point} point
 */
const isInside = (rect, [x, y]) => x >= rect.left && x <= rect.right && y >= rect.top && y <= rect.bottom;

/** @param {DOMRect} rect */
const hasArea = (rect) => rect.width !== 0 && rect.height !== 0;

/**
 * Returns the box around an area of an image map, or nothing if the image is not drawn.
 * @param {HTMLAreaElement} area
 */
function rectsOfMapArea(area) {
  const mapName = CSS.escape(area.closest("map")?.name ?? "");
  const image = rootOf(area).querySelector(`img[usemap="#${mapName}"]`)?.getBoundingClientRect();
  if (!image?.width) return [];
  const coordinates = area.coords.match(/-?[\d.]+/g)?.map(Number) ?? [0, 0, image.width, image.height];
  const radius = /^circ/i.test(area.shape) ? (coordinates.pop() ?? 0) : 0;
  const xs = coordinates.filter((_, i) => i % 2 === 0);
  const ys = coordinates.filter((_, i) => i % 2 === 1);
  const left = Math.min(...xs) - radius;
  const top = Math.min(...ys) - radius;
  const right = Math.max(...xs) + radius;
  const bottom = Math.max(...ys) + radius;
  return [new DOMRect(image.x + left, image.y + top, right - left, bottom - top)];
}

/**
 * Returns the boxes that an element takes up. One that has no box of its own has those of its contents.
 * @param {Element} el
 * @returns {DOMRect[]}
 */
function rectsOf(el) {
  if (el instanceof HTMLAreaElement) return rectsOfMapArea(el);
  const own = [...builtIns(el).getClientRects()].filter(hasArea);
  if (!own.length && el instanceof SVGGeometryElement) return rectsOfStraightLine(el);
  if (own.length || !/^(contents|inline)$/.test(styleOf(el).display)) return own;
  eachChild(el, (child) => {
    if (isElement(child)) own.push(...rectsOf(child));
    else if (isText(child)) own.push(...rectsOfText(child));
  });
  return own;
}

/**
 * Returns the box of a level or upright line in a drawing. The browser leaves the stroke out, so its own has no area.
 * @param {SVGGeometryElement} line
 */
function rectsOfStraightLine(line) {
  const { x, y, width, height } = line.getBoundingClientRect();
  const { stroke, strokeWidth } = styleOf(line);
  const thickness = stroke === "none" ? 0 : parseFloat(strokeWidth);
  const box = width
    ? new DOMRect(x, y - thickness / 2, width, thickness)
    : new DOMRect(x - thickness / 2, y, thickness, height);
  return [box].filter(hasArea);
}

/** @param {Text} text */
function rectsOfText(text) {
  const range = new Range();
  range.selectNodeContents(text);
  return [...range.getClientRects()].filter(hasArea);
}

/** @param {Element} el */
function isVisible(el) {
  if (el instanceof HTMLAreaElement) return rectsOf(el).length > 0;
  const style = styleOf(el);
  if (style.visibility !== "visible") return false;
  return (style.display === "contents" || builtIns(el).checkVisibility()) && rectsOf(el).length > 0;
}

/**
 * Names an element in a message by its tag, with its id or its first class, as in <button#save>.
 * @param {Element} el
 */
function describeTag(el) {
  const tag = localNameOf(el);
  const id = builtIns(el).getAttribute("id");
  if (id) return `<${tag}#${id}>`;
  return builtIns(el).classList.length ? `<${tag}.${builtIns(el).classList[0]}>` : `<${tag}>`;
}

/**
 * Names an element in a message by its tag and its name or text, as in <button#save> "Save".
 * @param {Element} el
 */
function describeElement(el) {
  const textIsValue = el instanceof HTMLTextAreaElement || el instanceof HTMLSelectElement;
  const text = collapseSpace(nameOf(el, roleOf(el)) || (textIsValue ? "" : fullText(el)));
  return text ? `${describeTag(el)} ${quote(truncate(text, QUOTED_NAME_LIMIT))}` : describeTag(el);
}
