export * as default from "node:util";

const originals = __cuadKernel.originalGlobals();

export const { format, TextEncoder, TextDecoder } = originals;

/**
 * Prints a value whole. Node's options have no effect.
 * @param {unknown} value
 * @returns {string}
 */
export function inspect(value) {
  return originals.inspect(value);
}

/**
 * Reports whether two values have the same type and the same contents.
 * @param {any} a
 * @param {any} b
 * @returns {boolean}
 */
export function isDeepStrictEqual(a, b) {
  if (Object.is(a, b)) return true;
  if (!a || !b || typeof a !== "object") return false;
  if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
  if (a instanceof Date || a instanceof RegExp || a instanceof Error) return inspect(a) === inspect(b);
  if (a instanceof Map || a instanceof Set) {
    const others = [...b];
    return a.size === b.size && [...a].every((item) => others.some((other) => isDeepStrictEqual(item, other)));
  }
  const keys = Object.keys(a);
  if (keys.length !== Object.keys(b).length) return false;
  return keys.every((key) => key in b && isDeepStrictEqual(a[key], b[key]));
}
