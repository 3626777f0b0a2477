// The globals that QuickJS lacks, and nodeRepl.

/** @param {any} source bytes, a URL, {bytes}, or a promise of these */
function emit(source) {
  const emitted = Promise.resolve(source).then((media) => {
    const bytes = media?.bytes ?? media;
    callSync("emit", typeof media === "string" ? { url: media } : { bytes: bytesOf(bytes).toBase64() });
  });
  const settled = emitted.then(
    () => {},
    () => {},
  );
  unfinished.add(settled);
  settled.then(() => unfinished.delete(settled));
  return emitted.then(); // a promise of its own, so that an ignored failure is still reported
}

/** @param {unknown} source */
function bytesOf(source) {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  throw new TypeError(`expected bytes, but got ${inspect(source)}`);
}

const nodeRepl = Object.freeze({
  /** @param {unknown} value */
  write: (value) => void host("write", textOf(value)),
  emitImage: emit,
  emitAudio: emit,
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
const log = (...args) => void host("line", format(...args));

/** @param {any} value @param {Map<object, any>} copies @returns {any} */
function clone(value, copies) {
  if (typeof value === "function") throw new TypeError("a function cannot be cloned");
  if (value === null || typeof value !== "object") return value;
  if (copies.has(value)) return copies.get(value);
  if (value instanceof Date) return new Date(value);
  if (value instanceof RegExp) return new RegExp(value);
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return /** @type {any} */ (value).slice();
  /** @type {any} */
  const copy = value instanceof Map ? new Map() : value instanceof Set ? new Set() : Array.isArray(value) ? [] : {};
  copies.set(value, copy);
  if (value instanceof Map) for (const [key, item] of value) copy.set(clone(key, copies), clone(item, copies));
  else if (value instanceof Set) for (const item of value) copy.add(clone(item, copies));
  else for (const [key, item] of Object.entries(value)) copy[key] = clone(item, copies);
  return copy;
}

/** @template {ArrayBufferView} T @param {T} array */
function getRandomValues(array) {
  bytesOf(array).set(Uint8Array.fromBase64(callSync("random", array.byteLength)));
  return array;
}

function randomUUID() {
  const bytes = getRandomValues(new Uint8Array(16));
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return bytes.toHex().replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** @typedef {(callback: unknown, delay?: unknown, ...args: unknown[]) => number} SetTimer */

expose({
  console: { log, info: log, warn: log, error: log, debug: log, dir: log, table: log },
  setTimeout: /** @type {SetTimer} */ ((callback, delay, ...args) => addTimer(callback, delay, args, false)),
  setInterval: /** @type {SetTimer} */ ((callback, delay, ...args) => addTimer(callback, delay, args, true)),
  setImmediate: /** @type {SetTimer} */ ((callback, ...args) => addTimer(callback, 0, args, false)),
  clearTimeout: clearTimer,
  clearInterval: clearTimer,
  clearImmediate: clearTimer,
  queueMicrotask: (/** @type {() => void} */ callback) => void Promise.resolve().then(() => callback()),
  structuredClone: (/** @type {unknown} */ value) => clone(value, new Map()),
  performance: { now: () => callSync("now") },
  crypto: { getRandomValues, randomUUID },
  tmpDir: nodeRepl.tmpDir,
  async fetch() {
    throw new Error("scripts reach the network only through an approved page; use tab.playwright.evaluate(() => fetch(…))");
  },
  require() {
    throw new Error('require is not offered; use await import("…")');
  },
});

// For node.js, which is loaded only when a script imports from it.
Object.assign(kernel, { inspect, format });
