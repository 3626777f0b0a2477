// A script runs as a function (see builtin_wrap.go). Its top-level names become globals, as live bindings.

/**
 * @typedef {object} Declaration
 * @property {string} name
 * @property {"let" | "var" | "function"} kind "let" also stands for const and class
 * @property {number} line where a function is declared
 * @property {() => unknown} get
 * @property {(value: unknown) => void} set
 */

/**
 * The names of the running script, each with the global that it has replaced.
 * @type {(Declaration & {replaced?: PropertyDescriptor})[]}
 */
let declared = [];

/** @param {Declaration[]} declarations */
function shareNames(declarations) {
  declared = [];
  for (const declaration of declarations) {
    const { name, get, set } = declaration;
    const replaced = Object.getOwnPropertyDescriptor(globalThis, name);
    if (replaced?.configurable === false) continue;

    const entry = { ...declaration, replaced };
    const earlierValue = () => (entry.replaced?.get ? entry.replaced.get() : entry.replaced?.value);
    if (declaration.kind === "var") set(earlierValue());
    declared.push(entry);
    Object.defineProperty(globalThis, name, {
      configurable: true,
      get: () => (isInitialised(get) ? get() : earlierValue()),
      set(value) {
        try {
          set(value);
        } catch {
          // It is a const of an earlier script, which a later one may assign.
          expose({ [name]: value });
        }
      },
    });
  }
}

/** @param {() => unknown} get */
function isInitialised(get) {
  try {
    get();
    return true;
  } catch {
    return false;
  }
}

/**
 * Takes back the names whose declarations the script did not reach.
 * @param {number} [stoppedAt] the line at which it stopped, if it did not run to its end
 */
function withdrawUnreachedNames(stoppedAt) {
  for (const entry of declared) {
    if (!wasReached(entry, stoppedAt)) {
      if (entry.replaced) Object.defineProperty(globalThis, entry.name, entry.replaced);
      else Reflect.deleteProperty(globalThis, entry.name);
    }
    // Or each redeclaration would keep all earlier values alive.
    entry.replaced = undefined;
  }
  declared = [];
}

/**
 * @param {Declaration} declaration
 * @param {number} [stoppedAt]
 */
function wasReached({ kind, line, get }, stoppedAt) {
  if (!isInitialised(get)) return false;
  if (stoppedAt === undefined) return true;
  return kind === "var" ? get() !== undefined : line <= stoppedAt;
}
