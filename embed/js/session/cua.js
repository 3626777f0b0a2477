// The objects of the script API: `cua`, tabs, apps, locators and the rest. All their members are made from the table
// in builtin_table.go, so no method is written here.

/**
 * What each object of the API stands for. Only Go reads a reference.
 * @type {WeakMap<object, {kind: string, reference: string}>}
 */
const handles = new WeakMap();

/**
 * Each tab, and the browser, is one object however a script came by it. The key is the kind and the reference.
 * @type {Map<string, object>}
 */
const uniqueObjects = new Map();
const UNIQUE_KINDS = new Set(["tab", "browser"]);

/** Scripts make many objects of these kinds. The methods of all others also work when taken off their object. */
const NUMEROUS_KINDS = new Set(["tab", "app", "page", "locator", "frameLocator"]);

/** The engine looks for these on any object, so they are never a script's mistake. */
const PROBED_BY_ENGINE = new Set(["then", "toJSON"]);

/**
 * @typedef {object} Member
 * @property {string} kind
 * @property {string} name
 * @property {"async" | "sync" | "listener" | "property"} form
 */

/** @type {Map<string, (Member & {operation: number})[]>} */
const membersByKind = Map.groupBy(
  /** @type {Member[]} */ (callSync("members")).map((member, operation) => ({ ...member, operation })),
  (member) => member.kind,
);

/** @type {Map<string, object>} */
const prototypes = new Map();

/**
 * Returns the end of a prototype chain, which is reached only for a member that an object lacks.
 * @param {string} kind
 */
function missingMemberTrap(kind) {
  /** @type {ProxyHandler<object>} */
  const traps = {
    get(target, name, receiver) {
      if (typeof name === "symbol" || name in target || PROBED_BY_ENGINE.has(name)) {
        return Reflect.get(target, name, receiver);
      }
      const explanation = host("missing", kind, name);
      if (explanation) throw new TypeError(explanation);
      return undefined;
    },
  };
  return new Proxy({}, traps);
}

/** @param {Member & {operation: number}} member */
function descriptorOf({ kind, name, form, operation }) {
  /**
   * @this {object}
   * @param {unknown[]} args
   */
  function method(...args) {
    const handle = handles.get(this);
    if (handle?.kind !== kind) throw new TypeError(`${kind}.${name} has to be called on its ${kind}`);
    if (form === "async") return callLater(operation, handle.reference, args);
    return callNow(operation, handle.reference, args, form === "listener");
  }
  Object.defineProperty(method, "name", { value: name });
  return form === "property" ? { get: method } : { value: method, writable: true };
}

/** @param {string} kind */
function prototypeFor(kind) {
  const known = prototypes.get(kind);
  if (known) return known;

  // The name is what console.log shows before an object's fields.
  const className = kind.replace(/(?:^|\.)(\w)/g, (_, letter) => letter.toUpperCase());
  const prototype = Object.create(missingMemberTrap(kind), { constructor: { value: { name: className } } });
  for (const member of membersByKind.get(kind) ?? []) {
    Object.defineProperty(prototype, member.name, { ...descriptorOf(member), configurable: true });
  }
  prototypes.set(kind, prototype);
  return prototype;
}

/**
 * Returns the object for a handle from Go.
 * @param {string} kind
 * @param {string} reference
 * @param {object} [fields]
 */
function objectFor(kind, reference, fields) {
  const existing = uniqueObjects.get(kind + reference);
  if (existing) return existing;

  const object = Object.assign(Object.create(prototypeFor(kind)), fields);
  handles.set(object, { kind, reference });
  if (UNIQUE_KINDS.has(kind)) uniqueObjects.set(kind + reference, object);
  if (NUMEROUS_KINDS.has(kind)) return object;
  for (const member of membersByKind.get(kind) ?? []) {
    const { name, form } = member;
    if (form === "property") Object.defineProperty(object, name, { ...descriptorOf(member), enumerable: true });
    else object[name] = object[name].bind(object);
  }
  return object;
}

expose({ cua: objectFor("cua", "{}"), agent: objectFor("agent", "{}") });
