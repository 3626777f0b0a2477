// The page as it is drawn: through shadow roots and slots. All files of this
// folder but main.js are joined into one script, which runs in an isolated
// world that the page cannot reach.

/** What only the browser can see, and Go hands in. */
const adopted = {
  /** @type {WeakSet<Element>} elements that listen for clicks */
  listeners: new WeakSet(),
  /** @type {WeakMap<Element, ShadowRoot>} closed shadow roots, by host */
  roots: new WeakMap(),
  /** @type {WeakMap<Element, string>} frame ids, by owner */
  frames: new WeakMap(),
};

// Go's search for listeners reaches into child frames of the same process. A node
// that it finds there keeps the parent's prototypes, so a frame goes by their names.
if (window !== top) {
  Object.defineProperty(Node, Symbol.hasInstance, {
    /** @this {Function} @param {any} object */
    value(object) {
      for (; object; object = Object.getPrototypeOf(object)) if (object[Symbol.toStringTag] === this.name) return true;
      return false;
    },
  });
}

const FRAME_OWNERS = "iframe, frame, object, embed";

/** A refusal to act. One that may pass, such as a cover, is worth a retry. */
class Problem extends Error {
  /** @param {string} message */
  constructor(message, retry = false) {
    super(message);
    this.retry = retry;
  }
}

const NEVER_DRAWN = new Set(["script", "style", "noscript", "template", "head", "title", "datalist", "defs", "desc"]);

/** @param {string} text */
const squeeze = (text) => text && text.trim().replace(/\s{2,}|[^\S ]/g, " ");

/**
 * A form's fields hide its own properties, so <input name=nodeType> would make it no element.
 * @template {Node} T @template {keyof T & string} K @param {{prototype: T}} type @param {K} name @returns {(node: T) => T[K]}
 */
const getter = (type, name) => Function.prototype.call.bind(/** @type {Function} */ (Object.getOwnPropertyDescriptor(type.prototype, name)?.get));
const nodeTypeOf = getter(Node, "nodeType");
const parentNodeOf = getter(Node, "parentNode");
const firstChildOf = getter(Node, "firstChild");
const nextSiblingOf = getter(Node, "nextSibling");
const localNameOf = getter(Element, "localName");
const openShadowOf = getter(Element, "shadowRoot");

/** @param {Node} node @returns {node is Element} */
const isElement = (node) => nodeTypeOf(node) === 1;
/** @param {Node} node @returns {node is Text} */
const isText = (node) => nodeTypeOf(node) === 3;
/** @param {Element} el */
const shadowOf = (el) => openShadowOf(el) ?? adopted.roots.get(el);
/** @param {Node} node */
const rootOf = (node) => /** @type {Document | ShadowRoot} */ (node.getRootNode());

const STYLE = Symbol();
/** A computed style is live, and costs more to make than to read. Only this world sees where it is kept. @param {Element & {[STYLE]?: CSSStyleDeclaration}} el */
const styleOf = (el) => (el[STYLE] ??= getComputedStyle(el));

/** @param {Element} el @param {(child: Node) => void} visit */
function eachChild(el, visit, tag = localNameOf(el)) {
  const assigned = tag === "slot" && el instanceof HTMLSlotElement ? el.assignedNodes() : undefined;
  if (assigned?.length) assigned.forEach((node) => visit(node));
  else for (let node = firstChildOf(shadowOf(el) ?? el); node; node = nextSiblingOf(node)) visit(node);
}

/** @param {Node} node @returns {Element | null} */
function parentOf(node) {
  const parent = parentNodeOf(node);
  if (parent instanceof ShadowRoot) return parent.host;
  const slots = parent && isElement(parent) ? shadowOf(parent)?.querySelectorAll("slot") : undefined;
  for (const slot of slots ?? []) if (slot.assignedNodes().includes(node)) return slot;
  return parent && isElement(parent) ? parent : null;
}

/** @param {Node | null} node @param {(el: Element) => unknown} test @returns {Element | undefined} */
function closest(node, test) {
  for (; node; node = parentOf(node)) if (isElement(node) && test(node)) return node;
}

/** @param {Element} outer @param {Node | null} inner */
const encloses = (outer, inner) => Boolean(closest(inner, (el) => el === outer));

function focusedElement() {
  let el = document.activeElement;
  for (let inner; el && (inner = shadowOf(el)?.activeElement); ) el = inner;
  return el;
}

/** @param {number} x @param {number} y */
function elementAt(x, y) {
  let el = document.elementFromPoint(x, y);
  for (let inner; el && (inner = shadowOf(el)?.elementFromPoint(x, y)) && inner !== el && rootOf(inner) === shadowOf(el); ) el = inner;
  return el;
}

/** The box around an area of an image map. @param {HTMLAreaElement} area */
function rectsOfArea(area) {
  const image = rootOf(area).querySelector(`img[usemap="#${CSS.escape(area.closest("map")?.name ?? "")}"]`)?.getBoundingClientRect();
  if (!image?.width) return [];
  const numbers = area.coords.match(/-?[\d.]+/g)?.map(Number) ?? [0, 0, image.width, image.height];
  const radius = /^circ/i.test(area.shape) ? (numbers.pop() ?? 0) : 0;
  const [xs, ys] = [0, 1].map((axis) => numbers.filter((_, i) => i % 2 === axis));
  const [left, top] = [Math.min(...xs) - radius, Math.min(...ys) - radius];
  return [new DOMRect(image.x + left, image.y + top, Math.max(...xs) + radius - left, Math.max(...ys) + radius - top)];
}

/** @param {Element} el @returns {DOMRect[]} */
function rectsOf(el) {
  if (el instanceof HTMLAreaElement) return rectsOfArea(el);
  let rects = [...el.getClientRects()];
  if (!rects.some((rect) => rect.width && rect.height) && /^(contents|inline)$/.test(styleOf(el).display)) {
    const range = new Range();
    range.selectNodeContents(el);
    rects = [...range.getClientRects()];
  }
  return rects.filter((rect) => rect.width && rect.height);
}

/** @param {Element} el */
function isVisible(el) {
  if (el instanceof HTMLAreaElement) return rectsOf(el).length > 0;
  const style = styleOf(el);
  return style.visibility === "visible" && (style.display === "contents" || el.checkVisibility()) && rectsOf(el).length > 0;
}

/** Names an element in an error. @param {Element} el */
function tagOf(el) {
  const text = squeeze(nameOf(el, roleOf(el)) || (el instanceof HTMLTextAreaElement || el instanceof HTMLSelectElement ? "" : fullText(el)));
  const id = el.getAttribute("id");
  const mark = id ? `#${id}` : el.classList.length ? `.${el.classList[0]}` : "";
  return `<${localNameOf(el)}${mark}>${text ? ` ${JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text)}` : ""}`;
}
