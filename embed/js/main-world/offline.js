// A data: or blank page that a script opened needs no approval, so it gets no network.

function blockNetwork() {
  // No content security policy covers WebRTC.
  Reflect.deleteProperty(window, "RTCPeerConnection");
  Reflect.deleteProperty(window, "webkitRTCPeerConnection");
  if (window === window.top) addPolicy("default-src data: blob: 'unsafe-inline' 'unsafe-eval'");
}

if (origin === "null" && /^(data|about):/.test(location.protocol)) blockNetwork();
