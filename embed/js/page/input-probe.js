// A dialog of the browser's own shows only in that input no longer arrives. So Go sends the release of a key that no
// keyboard has, and asks whether it came. The page does not get it.

/** This is probeKeyCode in browser_auth_dialog.go. */
const PROBE_KEY_CODE = 0xe8;
let sawProbe = false;

/** @param {KeyboardEvent} event */
function swallowProbe(event) {
  if (!event.isTrusted || event.keyCode !== PROBE_KEY_CODE) return;
  event.stopImmediatePropagation();
  sawProbe = true;
}

addEventListener("keyup", swallowProbe, true);

/** The list of a select, and the picker of a date or a colour, take the keys while they are open. */
const OPEN_PICKERS = ":is(select:open, input:open)";
const EMBEDDERS = "iframe, frame, object, embed";

/** Reports whether a key would come to this document, and not to one of its frames or pickers. */
function getsKeys() {
  const focused = focusedElement();
  if (focused && builtIns(focused).matches(`${EMBEDDERS}, ${OPEN_PICKERS}`)) return false;
  return callbacksRun() && !document.querySelector(OPEN_PICKERS);
}

function beginInputProbe() {
  addEventListener("keyup", swallowProbe, true); // A call of document.open() removes all listeners.
  sawProbe = false;
  return getsKeys();
}

const missedInputProbe = () => !sawProbe && getsKeys();

const inputProbeRequests = { beginInputProbe, missedInputProbe };
