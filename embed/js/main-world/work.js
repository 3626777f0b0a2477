// A page may read a file, take a token from its database, or sign something, before it sends a write.
// Nothing of that shows as a request or a timer, so it is waited for as a timer is.

const workNatives = { listen: unbound(EventTarget.prototype.addEventListener), then: unbound(Promise.prototype.then) };
let lastWorkId = 0;

/** Has a piece of work waited for, and returns the function that ends it. */
function beginWork() {
  const key = `work${++lastWorkId}`;
  beginTimer(key, { delay: 0, awaited: true, since: native.now(), activity: activityCount });
  return () => void endTimer(key);
}

/** Work that begins long after an action is the page's own. */
const followsAction = () => native.now() - lastActivityAt < LONG_TIMER_MS;

/** @type {Wrapper} */
function awaitingPromise(original, args) {
  const promise = original(args);
  if (!followsAction()) return promise;
  const end = beginWork();
  // The page gets the new promise, so that a rejection that it does not handle is still reported.
  return workNatives.then(
    promise,
    (/** @type {unknown} */ value) => {
      end();
      return value;
    },
    (/** @type {unknown} */ error) => {
      end();
      throw error;
    },
  );
}

/**
 * Returns a wrapper for a method whose work ends with an event, on what it returns or else on its receiver.
 * @param {string[]} endings
 * @returns {Wrapper}
 */
function awaitingEvent(...endings) {
  return (original, args, receiver) => {
    const result = original(args);
    if (!followsAction()) return result;
    const end = beginWork();
    for (let i = 0; i < endings.length; i++) workNatives.listen(result ?? receiver, endings[i], end);
    return result;
  };
}

hook(IDBFactory.prototype, "open", awaitingEvent("success", "error", "blocked"));
hook(IDBDatabase.prototype, "transaction", awaitingEvent("complete", "abort"));
for (const method of ["readAsArrayBuffer", "readAsBinaryString", "readAsDataURL", "readAsText"]) {
  hook(FileReader.prototype, method, awaitingEvent("loadend"));
}
for (const method of ["arrayBuffer", "bytes", "text"]) hook(Blob.prototype, method, awaitingPromise);
for (const method of ["decrypt", "deriveBits", "deriveKey", "digest", "encrypt", "generateKey", "importKey", "sign"]) {
  hook(window.SubtleCrypto?.prototype, method, awaitingPromise);
}
