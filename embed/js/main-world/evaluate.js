// The values of evaluate, as JSON.
//
// JSON.stringify would call whatever a page has put in Array.prototype.toJSON or Object.prototype.toJSON.

/**
 * Runs a script's function, and returns the JSON of an object whose `value` is the result.
 * @param {() => unknown} run
 */
async function evaluate(run) {
  markActivity();
  return serialise({ value: await run() });
}

/** A toJSON on one of these is a library's, and not part of the value. */
const ARRAY_PROTOTYPE = Array.prototype;
const OBJECT_PROTOTYPE = Object.prototype;

const NODE_PROTOTYPE = Node.prototype;
const ERROR_PROTOTYPE = Error.prototype;
const DATE_PROTOTYPE = Date.prototype;
const BOXED_PROTOTYPES = [String.prototype, Number.prototype, Boolean.prototype];
const dateToJSON = unbound(Date.prototype.toJSON);

/**
 * The objects that enclose the one at hand, the innermost first.
 * @typedef {{object: unknown, outer: Ancestors} | undefined} Ancestors
 */

/** @param {unknown} value */
const serialise = (value) => jsonOf(value, undefined) ?? "null";

/**
 * Returns the JSON of a value, or undefined for one that JSON leaves out.
 * @param {any} value
 * @param {Ancestors} ancestors
 * @returns {string | undefined}
 */
function jsonOf(value, ancestors) {
  if (typeof value === "bigint") return `"${value}"`;
  if (typeof value === "function") return undefined;
  if (typeof value !== "object" || value === null) return native.stringify(value);
  if (value === window || isAmong(value, ancestors)) return `"[Circular]"`;

  const enclosing = { object: value, outer: ancestors };
  const plain = plainFormOf(value);
  if (typeof plain !== "object" || plain === null) return jsonOf(plain, enclosing);
  return native.isArray(plain) ? jsonOfArray(plain, enclosing) : jsonOfObject(plain, enclosing);
}

/**
 * @param {unknown} object
 * @param {Ancestors} ancestors
 */
function isAmong(object, ancestors) {
  while (ancestors && ancestors.object !== object) ancestors = ancestors.outer;
  return ancestors !== undefined;
}

/**
 * @param {unknown[]} array
 * @param {Ancestors} ancestors
 */
function jsonOfArray(array, ancestors) {
  let items = "";
  for (let i = 0; i < array.length; i++) items += (i ? "," : "") + (jsonOf(array[i], ancestors) ?? "null");
  return `[${items}]`;
}

/**
 * @param {Record<string, unknown>} object
 * @param {Ancestors} ancestors
 */
function jsonOfObject(object, ancestors) {
  const keys = native.keys(object);
  let members = "";
  for (let i = 0; i < keys.length; i++) {
    const json = jsonOf(object[keys[i]], ancestors);
    if (json !== undefined) members += `${members && ","}${native.stringify(keys[i])}:${json}`;
  }
  return `{${members}}`;
}

/**
 * Returns a stand-in for an object whose own members do not say what it is, and any other object as it is.
 * @param {any} object
 */
function plainFormOf(object) {
  if (isPrototypeOf(DATE_PROTOTYPE, object)) return dateToJSON(object);
  for (let i = 0; i < BOXED_PROTOTYPES.length; i++) {
    if (isPrototypeOf(BOXED_PROTOTYPES[i], object)) return object.valueOf();
  }
  if (definesItsJSON(object)) return object.toJSON();
  if (native.isArray(object)) return object;
  if (isPrototypeOf(NODE_PROTOTYPE, object)) {
    return { id: object.id, tagName: object.nodeName, textContent: object.textContent };
  }
  if (isPrototypeOf(ERROR_PROTOTYPE, object)) return { name: object.name, message: object.message };
  return native.iterator in object ? [...object] : object;
}

/**
 * Reports whether an object or its class has a toJSON, as a URL and a DOMRect do.
 * @param {any} object
 */
function definesItsJSON(object) {
  if (typeof object.toJSON !== "function") return false;
  let owner = object;
  while (owner && !native.hasOwn(owner, "toJSON")) owner = native.getPrototypeOf(owner);
  return owner !== ARRAY_PROTOTYPE && owner !== OBJECT_PROTOTYPE;
}
