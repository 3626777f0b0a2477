// Calls carry operations to Go, and bring their answers back. builtin_answer.go has the other side.

/**
 * @typedef {object} OpenCall
 * @property {number} scope
 * @property {Map<number, Function>} functions those among its arguments, by id
 * @property {Error} error made when the call was, to fail it with
 * @property {(value: any) => void} [resolve]
 * @property {(error: Error) => void} [reject]
 * @property {Promise<unknown>} [callbackOutcome] of the function that Go last called
 */

/** @type {Map<number, OpenCall>} */
const openCalls = new Map();
let lastCallId = 0;

/** @type {WeakMap<Function, number>} */
const functionIds = new WeakMap();
let lastFunctionId = 0;

/**
 * The errors of calls that were dropped. A note has told of each, so they are no unhandled rejections.
 * @type {WeakSet<object>}
 */
const droppedErrors = new WeakSet();

/** @param {any} reason */
const isDropped = (reason) => droppedErrors.has(reason);

/**
 * How many calls of a closed scope are rejected from one job to the next. Further ones never settle,
 * or a leftover loop that catches its errors would spin for ever.
 */
const MAX_REFUSALS = 20;
let refusalsLeft = MAX_REFUSALS;

/**
 * Starts an operation, and returns Go's first answer.
 * @param {number} operation its place in the table
 * @param {string} reference of the object whose method it is
 * @param {unknown[]} args
 * @param {number} id
 * @param {OpenCall} call
 * @returns {string}
 */
function beginCall(operation, reference, args, id, call) {
  const encoded = args.length ? stringify({ ...args }, (_, value) => tagValue(value, call.functions)) : "{}";
  return host("operation", operation, id, call.scope, reference, encoded, args.length);
}

/** @returns {OpenCall} */
function newCall() {
  return { scope: currentScope, functions: new Map(), error: errorForCall() };
}

/**
 * Calls an operation that answers at once.
 * @param {number} operation
 * @param {string} reference
 * @param {unknown[]} args
 * @param {boolean} [staysOpen] it registers a handler, which Go may call until it settles the call
 */
function callNow(operation, reference, args, staysOpen = false) {
  const id = ++lastCallId;
  const call = newCall();
  const value = valueOfAnswer(beginCall(operation, reference, args, id, call), call);
  if (staysOpen) openCalls.set(id, call);
  return value;
}

/**
 * Calls an operation that answers later.
 * @param {number} operation
 * @param {string} reference
 * @param {unknown[]} args
 */
function callLater(operation, reference, args) {
  const id = ++lastCallId;
  const call = newCall();
  return new NativePromise((resolve, reject) => {
    const answer = beginCall(operation, reference, args, id, call);
    if (answer.startsWith("pending ")) {
      call.resolve = resolve;
      call.reject = reject;
      openCalls.set(id, call);
    } else if (!answer.startsWith("dropped ") || refusalsLeft-- > 0) {
      resolve(valueOfAnswer(answer, call));
    }
  });
}

/**
 * Takes the answer to an open call.
 * @param {number} id
 * @param {string} answer
 */
function settle(id, answer) {
  const call = openCalls.get(id);
  if (!call) return;
  openCalls.delete(id);
  currentScope = call.scope;
  try {
    call.resolve?.(valueOfAnswer(answer, call));
  } catch (/** @type {any} */ error) {
    call.reject?.(error);
  }
}

/** @param {Set<number>} kept */
function discardCalls(kept) {
  for (const id of openCalls.keys()) {
    if (!kept.has(id)) openCalls.delete(id);
  }
}

/**
 * Returns an answer's value, or throws its error.
 * @param {string} answer its form, a space, and its text
 * @param {OpenCall} call
 */
function valueOfAnswer(answer, call) {
  const space = answer.indexOf(" ");
  const form = answer.slice(0, space);
  const text = answer.slice(space + 1);
  switch (form) {
    case "undefined":
      return undefined;
    case "text":
      return text;
    case "json":
      return parse(text);
    case "tagged":
      return parse(text, untagValue);
    case "callback":
      return call.callbackOutcome;
  }
  if (form === "dropped") droppedErrors.add(call.error);
  throw Object.defineProperty(call.error, "message", { value: text, writable: true, configurable: true });
}

/**
 * Stands in for a value that JSON would lose or change, so that Go can use it or refuse it.
 * @param {any} value
 * @param {Map<number, Function>} functions
 */
function tagValue(value, functions) {
  if (typeof value === "number") return Number.isFinite(value) ? value : { $cuad: String(value) };
  if (typeof value === "function") {
    const id = functionIds.get(value) ?? ++lastFunctionId;
    functionIds.set(value, id);
    functions.set(id, value);
    return { $cuad: "function", id, text: String(value) };
  }
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof RegExp) return { $cuad: "regexp", text: value.source, flags: value.flags };
  if (value instanceof NativePromise) return { $cuad: "a Promise, which has to be awaited first" };
  if (value instanceof Map || value instanceof Set) return { $cuad: `a ${value.constructor.name}` };
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return { $cuad: "bytes" };
  const handle = handles.get(value);
  return handle ? { $cuad: "handle", kind: handle.kind, text: handle.reference } : value;
}

/**
 * @param {string} _key
 * @param {any} value
 */
function untagValue(_key, value) {
  switch (value?.$cuad) {
    case "handle":
      return objectFor(value.kind, value.text, value.fields);
    case "bytes":
      return Uint8Array.fromBase64(value.text);
    case "url":
      return new URL(value.text);
    case "promised":
      return NativePromise.resolve(value.text);
  }
  return value;
}

/**
 * Calls a function that an open call brought, for Go, and tells Go how it ended.
 * @param {number} run Go's number for this run of it
 * @param {number} callId
 * @param {number} functionId
 * @param {number} scope
 * @param {string} args as JSON
 */
function invoke(run, callId, functionId, scope, args) {
  const call = openCalls.get(callId);
  const callback = call?.functions.get(functionId);
  if (!call || !callback) {
    host("returned", run, 0, "");
    return;
  }
  currentScope = scope;
  call.callbackOutcome = new NativePromise((resolve) => resolve(callback(...parse(args, untagValue))));
  call.callbackOutcome.then(
    (value) => host("returned", run, value ? 1 : 0, ""),
    (error) => host("returned", run, 0, describeInOneLine(error)),
  );
}
