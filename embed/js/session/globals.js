// nodeRepl, and the globals that QuickJS lacks.

/**
 * Adds an image or a sound to the job's output. The job waits for that even if the script does not.
 * @param {any} source bytes, a URL, an object with `bytes`, or a promise of one of these
 */
function emitMedia(source) {
  const emitted = Promise.resolve(source).then((media) => {
    if (typeof media === "string") callSync("emit", { url: media });
    else callSync("emit", { bytes: bytesOf(media?.bytes ?? media).toBase64() });
  });
  const ignore = () => {};
  const settled = emitted.then(ignore, ignore);
  unfinished.add(settled);
  settled.then(() => unfinished.delete(settled));
  // The script gets a promise that has no handler yet, so that a failure which it ignores is still reported.
  return emitted.then();
}

/**
 * Returns a view of the bytes of a buffer or a typed array.
 * @param {unknown} source
 */
function bytesOf(source) {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  throw new TypeError(`expected bytes, but got ${inspect(source)}`);
}

const nodeRepl = Object.freeze({
  /** @param {unknown} value */
  write(value) {
    host("write", textOf(value));
  },
  emitImage: emitMedia,
  emitAudio: emitMedia,
  env: Object.freeze({}),
  homeDir: callSync("context").homeDir,
  tmpDir: callSync("context").tmpDir,
  get cwd() {
    return callSync("context").cwd;
  },
  get requestMeta() {
    return callSync("context").requestMeta;
  },
});
Object.defineProperty(globalThis, "nodeRepl", { value: nodeRepl });

/** @param {unknown[]} args */
function logLine(...args) {
  host("line", format(...args));
}

/** A clone of an error keeps its type if it is one of these, and is a plain Error otherwise. */
const CLONED_ERROR_TYPES = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

/**
 * Copies a value in depth, as structuredClone does.
 * @param {any} value
 * @param {Map<object, any>} clones what has been copied so far, so that cycles and shared parts keep their shape
 * @returns {any}
 */
function cloneValue(value, clones) {
  if (typeof value === "function") throw new TypeError("a function cannot be cloned");
  if (value === null || typeof value !== "object") return value;
  if (clones.has(value)) return clones.get(value);
  if (value instanceof Date) return new Date(value);
  if (value instanceof RegExp) return new RegExp(value);
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return /** @type {any} */ (value).slice();
  if (value instanceof Error) return cloneError(value, clones);

  const clone = emptyContainerLike(value);
  clones.set(value, clone);
  if (value instanceof Map) {
    for (const [key, item] of value) clone.set(cloneValue(key, clones), cloneValue(item, clones));
  } else if (value instanceof Set) {
    for (const item of value) clone.add(cloneValue(item, clones));
  } else {
    for (const [key, item] of Object.entries(value)) clone[key] = cloneValue(item, clones);
  }
  return clone;
}

/**
 * Returns an empty map, set, array or plain object, whichever the value is.
 * @param {object} value
 * @returns {any}
 */
function emptyContainerLike(value) {
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  return Array.isArray(value) ? [] : {};
}

/**
 * Copies an error's type, message, stack and cause. As in Node, its other properties are left behind.
 * @param {Error} error
 * @param {Map<object, any>} clones
 */
function cloneError(error, clones) {
  const ErrorType = CLONED_ERROR_TYPES.find((type) => type.name === error.name) ?? Error;
  const clone = new ErrorType(error.message);
  clones.set(error, clone);
  const notEnumerable = { writable: true, configurable: true };
  Object.defineProperty(clone, "stack", { ...notEnumerable, value: error.stack });
  if (Object.hasOwn(error, "cause")) {
    Object.defineProperty(clone, "cause", { ...notEnumerable, value: cloneValue(error.cause, clones) });
  }
  return clone;
}

/**
 * Fills a typed array with random bytes, and returns it.
 * @template {ArrayBufferView} T
 * @param {T} array
 */
function getRandomValues(array) {
  bytesOf(array).set(Uint8Array.fromBase64(callSync("random", array.byteLength)));
  return array;
}

function randomUUID() {
  const bytes = getRandomValues(new Uint8Array(16));
  bytes[6] = (bytes[6] & 0x0f) | 0x40; // These bits say version 4.
  bytes[8] = (bytes[8] & 0x3f) | 0x80; // These bits say that it is the standard variant.
  return bytes.toHex().replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** @typedef {(callback: unknown, ...args: unknown[]) => number} StartTimer */

/** @type {Record<"setTimeout" | "setInterval" | "setImmediate", StartTimer>} */
const timerGlobals = {
  setTimeout: (callback, delay, ...args) => addTimer(callback, delay, args, false),
  setInterval: (callback, delay, ...args) => addTimer(callback, delay, args, true),
  setImmediate: (callback, ...args) => addTimer(callback, 0, args, false),
};

expose({
  console: { log: logLine, info: logLine, warn: logLine, error: logLine, debug: logLine, dir: logLine, table: logLine },
  ...timerGlobals,
  clearTimeout: clearTimer,
  clearInterval: clearTimer,
  clearImmediate: clearTimer,
  performance: { now: () => callSync("now") },
  crypto: { getRandomValues, randomUUID },
  tmpDir: nodeRepl.tmpDir,

  /** @param {() => void} callback */
  queueMicrotask(callback) {
    Promise.resolve().then(() => callback());
  },

  /** @param {unknown} value */
  structuredClone(value) {
    return cloneValue(value, new Map());
  },

  async fetch() {
    throw new Error(
      "scripts reach the network only through an approved page; use tab.playwright.evaluate(() => fetch(…))",
    );
  },

  require() {
    throw new Error('require is not offered; use await import("…")');
  },
});

/**
 * Returns what the modules of embed/js/node are built on. They are loaded when a script first imports them, and by
 * then the script may have given a global such as URL another value.
 */
function originalGlobals() {
  return {
    Buffer,
    TextDecoder,
    TextEncoder,
    URL,
    URLSearchParams,
    crypto: { getRandomValues, randomUUID },
    format,
    inspect,
    nodeRepl,
    setTimeout: timerGlobals.setTimeout,
  };
}
Object.assign(kernel, { originalGlobals });
