// The files of this folder are joined into one script, which runs in the page's own world before the page's scripts.
// It is there for what cannot be seen from outside: the page's timers, its calls to the browser, and the values of
// evaluate. The page can lie to all of it, so nothing here grants anything.
//
// A page may replace any built-in, and old libraries do. So code that runs after the page's uses only what was taken
// here, and avoids what calls a built-in unseen, such as spreading an array.

const native = {
  Promise,
  DOMException,
  CustomEvent,
  apply: Reflect.apply,
  getPrototypeOf: Reflect.getPrototypeOf,
  keys: Object.keys,
  hasOwn: Object.hasOwn,
  isArray: Array.isArray,
  stringify: JSON.stringify,
  iterator: Symbol.iterator,
  now: performance.now.bind(performance),
};

/**
 * Turns a method into a function that takes the receiver first.
 * @param {Function | undefined} method
 * @returns {(receiver: any, ...args: any[]) => any}
 */
const unbound = (method) => Function.prototype.call.bind(method ?? (() => {}));

/**
 * Returns a function that reads a property as the browser defines it.
 * @param {object} owner
 * @param {string} name
 */
const getterOf = (owner, name) => unbound(Object.getOwnPropertyDescriptor(owner, name)?.get);

const isPrototypeOf = unbound(Object.prototype.isPrototypeOf);

/**
 * What takes the place of a function. It can call the function itself, with the same receiver, through `original`.
 * @typedef {(original: (args: any[]) => any, args: any[], receiver: any) => unknown} Wrapper
 */

/**
 * Wraps a function in a proxy, which keeps the function's name and its native look.
 * @param {Function} target
 * @param {Wrapper} wrapper
 */
function wrapped(target, wrapper) {
  // Without a prototype, the handler takes nothing that a page adds to Object.prototype for a trap.
  const handler = Object.create(null);
  /** @type {(target: Function, receiver: unknown, args: any[]) => unknown} */
  handler.apply = (_, receiver, args) => wrapper((passed) => native.apply(target, receiver, passed), args, receiver);
  return new Proxy(target, handler);
}

/**
 * Wraps a method, if this browser and this context have it.
 * @param {any} owner
 * @param {string} name
 * @param {Wrapper} wrapper
 */
function hook(owner, name, wrapper) {
  if (owner?.[name]) owner[name] = wrapped(owner[name], wrapper);
}

/**
 * Returns a function by which Go is sent text, and hides it from the page.
 * @param {string} name
 * @returns {(payload: string) => void}
 */
function takeBinding(name) {
  const binding = Reflect.get(window, name);
  Reflect.deleteProperty(window, name);
  return binding ?? (() => {});
}

/**
 * Adds a content security policy to the document, for good.
 * @param {string} content
 */
function addPolicy(content) {
  // With the namespace named, these are HTML elements in an SVG or XML document too.
  const XHTML = "http://www.w3.org/1999/xhtml";
  const policy = /** @type {HTMLMetaElement} */ (document.createElementNS(XHTML, "meta"));
  policy.httpEquiv = "Content-Security-Policy";
  policy.content = content;
  // A policy takes effect when its element enters a head, and stays when the element is removed.
  if (document.head) {
    document.head.append(policy);
    policy.remove();
    return;
  }
  const head = document.createElementNS(XHTML, "head");
  head.append(policy);
  (document.documentElement ?? document).append(head);
  head.remove();
}
