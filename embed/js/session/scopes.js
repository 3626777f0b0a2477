// All of a script's code runs in a scope: that of a job, or that of one run of a handler. Go lets an operation
// begin only in a scope that is open (see builtin_scope.go). This file knows which scope is running.
//
// A continuation belongs to the scope that attached it, whichever scope settles its promise. So the code after a
// later job's `await stored` may act, and what an earlier job chained to the same promise may not.
// Promise jobs run one scope at a time: a continuation of another scope waits until the queue is empty.

const NO_SCOPE = 0;
let currentScope = NO_SCOPE;

/** @type {Set<number>} */
const openScopes = new Set();

/**
 * The continuations that wait for their own scope's turn.
 * @type {{scope: number, run: () => void}[]}
 */
let deferred = [];

const NativePromise = Promise;
const nativeThen = Promise.prototype.then;

/** @param {number} scope */
function openScope(scope) {
  openScopes.add(scope);
}

/** @param {number} scope */
function closeScope(scope) {
  openScopes.delete(scope);
  dropTimersOf(scope);
}

function discardScopes() {
  openScopes.clear();
  deferred = [];
  currentScope = NO_SCOPE;
}

/**
 * Makes a promise's handler run in the scope that is running now.
 * @param {any} handler
 */
function inCurrentScope(handler) {
  if (typeof handler !== "function") return handler;
  const scope = currentScope;
  return (/** @type {unknown} */ value) => (currentScope === scope ? handler(value) : defer(scope, handler, value));
}

/**
 * @param {number} scope
 * @param {(value: unknown) => unknown} handler
 * @param {unknown} value
 * @returns {Promise<unknown>} of the handler's result
 */
function defer(scope, handler, value) {
  const { promise, resolve, reject } = NativePromise.withResolvers();
  const run = () => {
    try {
      resolve(handler(value));
    } catch (error) {
      reject(error);
    }
  };
  deferred.push({ scope, run });
  // Passing its result on is no code of a script's. If that were deferred in its turn, it would never end.
  promise.then = nativeThen;
  return promise;
}

/** Runs the oldest continuation that waits for its scope, and says whether there was one. */
function runDeferred() {
  const next = deferred.shift();
  if (!next) return false;
  currentScope = next.scope;
  next.run();
  return true;
}

/**
 * @this {Promise<unknown>}
 * @param {unknown} onFulfilled
 * @param {unknown} onRejected
 */
function then(onFulfilled, onRejected) {
  return nativeThen.call(this, inCurrentScope(onFulfilled), inCurrentScope(onRejected));
}

// `await` calls `then` only on a promise whose constructor is not the engine's own. So all promises get another,
// which differs from that in nothing but its identity.
const ScopedPromise = new Proxy(NativePromise, {});
Object.assign(NativePromise.prototype, { then, constructor: ScopedPromise });
expose({ Promise: ScopedPromise });
