// A data: or blank page that a script opened needs no approval, so it gets no network.

function blockNetwork() {
  // No content security policy covers WebRTC.
  Reflect.deleteProperty(window, "RTCPeerConnection");
  Reflect.deleteProperty(window, "webkitRTCPeerConnection");
  if (window === window.top) addPolicy("default-src data: blob: 'unsafe-inline' 'unsafe-eval'");
}

/**
 * Adds a content security policy to the document, for good.
 * @param {string} content
 */
function addPolicy(content) {
  // With the namespace named, these are HTML elements in an SVG or XML document too.
  const XHTML = "http://www.w3.org/1999/xhtml";
  const policy = /** @type {HTMLMetaElement} */ (document.createElementNS(XHTML, "meta"));
  policy.httpEquiv = "Content-Security-Policy";
  policy.content = content;
  // A policy takes effect when its element enters a head, and stays when the element is removed.
  if (document.head) {
    document.head.append(policy);
    policy.remove();
    return;
  }
  const head = document.createElementNS(XHTML, "head");
  head.append(policy);
  (document.documentElement ?? document).append(head);
  head.remove();
}

if (origin === "null" && /^(data|about):/.test(location.protocol)) blockNetwork();
