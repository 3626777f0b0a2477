// The browser never reports the end of an answer whose body the page leaves unread. So Go waits for the body of a
// fetch only if the page is reading it, which only the page's world can see.

const urlOfResponse = getterOf(Response.prototype, "url");

/**
 * Returns a wrapper that tells of each call, once the call has been made.
 * @param {string} event
 * @returns {Wrapper}
 */
function announcing(event) {
  return (original, args, response) => {
    const result = original(args);
    if (isPrototypeOf(RESPONSE_PROTOTYPE, response)) announce(event, urlOfResponse(response));
    return result;
  };
}

const RESPONSE_PROTOTYPE = Response.prototype;
for (const method of ["arrayBuffer", "blob", "bytes", "formData", "json", "text"]) {
  hook(RESPONSE_PROTOTYPE, method, announcing("cuad:body-read"));
}
const bodyGetter = /** @type {Function} */ (Object.getOwnPropertyDescriptor(RESPONSE_PROTOTYPE, "body")?.get);
Object.defineProperty(RESPONSE_PROTOTYPE, "body", {
  get: /** @type {() => unknown} */ (wrapped(bodyGetter, announcing("cuad:body-streamed"))),
});
