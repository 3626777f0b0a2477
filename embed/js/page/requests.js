// What Go can ask of a frame, and the global through which it asks.

/** @type {Record<string, (el: any, argument: string) => unknown>} What `read` can say of a locator's one element. */
const ELEMENT_READERS = {
  innerText: (el) => el.innerText ?? el.textContent,
  textContent: (el) => el.textContent,
  getAttribute: (el, name) => el.getAttribute(name),
  isEnabled: (el) => !isDisabled(el),
  inputValue(el) {
    const control = el.control ?? el;
    if (isField(control) || control instanceof HTMLSelectElement) return control.value;
    throw new Refusal(`${describeElement(el)} is not an <input>, a <textarea> or a <select>`);
  },
};

/**
 * Answers a locator's question. It can run while an action is under way, so it changes nothing.
 * @param {Target & {what: string, text?: string}} request
 */
function read(request) {
  const { what, steps = [], text = "" } = request;
  switch (what) {
    case "count":
      return locate(steps).length;
    case "allTextContents":
      return locate(steps).map((el) => el.textContent);
    case "isVisible":
      return locate(steps).some(isVisible) && isVisible(locateOne(steps));
    case "isChecked":
      return checkboxState(request).checked;
    default:
      return ELEMENT_READERS[what](locateOne(steps), text);
  }
}

/**
 * Refuses until a locator is in a state.
 * @param {Target & {state: "attached" | "detached" | "visible" | "hidden"}} request
 */
function checkState({ steps = [], state }) {
  const found = locate(steps);
  const present = state === "attached" || state === "detached" ? found.length > 0 : found.some(isVisible);
  const wantsPresent = state === "attached" || state === "visible";
  if (present !== wantsPresent) throw new TemporaryRefusal(found.length ? `it is not ${state}` : "nothing matches");
}

/** @param {Target} target */
function frameOfTarget(target) {
  const { el, describe } = resolveTarget(target);
  if (roleOf(el) !== "iframe") throw new Refusal(`${describe()} is not a frame`);
  return frameIdOf(el);
}

/** Says which child frame has the focus, or else whether any element has it. */
function focusPlace() {
  const el = focusedElement();
  if (el && roleOf(el) === "iframe") return { frame: frameIdOf(el) };
  return { onElement: el !== null && (el !== document.body || takesText(el)) };
}

/**
 * Returns the top left and the bottom right corner of a target, or no points if it is not visible.
 * @param {Target} target
 */
function boundingCorners(target) {
  const { el } = resolveTarget(target);
  if (!isVisible(el)) return { points: [] };
  const rect = el.getBoundingClientRect();
  const topLeft = [rect.left, rect.top];
  const bottomRight = [rect.right, rect.bottom];
  return { points: [topLeft, bottomRight] };
}

/** @type {Element[]} A reply is JSON and can hold no element, so Go takes these by reference in a call of its own. */
let collected = [];

/**
 * Collects a target's element, or all the elements of a locator, and returns how many they are.
 * @param {Target & {all?: boolean}} request
 */
function collectElements(request) {
  collected = request.all ? locate(request.steps ?? []) : [resolveTarget(request).el];
  return collected.length;
}

/**
 * Collects the target if it is a file input, and reports whether it is.
 * @param {Target & {count: number}} request `count` is how many files it has to take
 */
function collectFileInput(request) {
  const resolved = startActionOnControl(request);
  const { el, describe } = resolved;
  checkEnabled(resolved);
  if (!isFileInput(el)) return false;
  if (request.count > 1 && !el.multiple) throw new Refusal(`${describe()} takes only one file`);
  collected = [el];
  return true;
}

/** @param {Target} target */
function clearFiles(target) {
  const resolved = startActionOnControl(target);
  const { el, describe } = resolved;
  checkEnabled(resolved);
  if (!isFileInput(el)) throw new Refusal(`${describe()} is no file input`);
  el.value = "";
  dispatchInputAndChange(el);
}

/**
 * Starts a download of what a target shows or links to.
 * @param {Target} target
 */
async function saveMedia(target) {
  const { el, describe } = resolveTarget(target);
  const source = Reflect.get(el, "currentSrc") || Reflect.get(el, "href");
  if (!source) throw new Refusal(`${describe()} has no media or link to download`);
  const response = await fetch(source).catch(() => undefined);
  if (!response?.ok) {
    const address = truncate(source, QUOTED_VALUE_LIMIT);
    throw new Refusal(`this page cannot fetch ${address}; open that address, and download it there`);
  }
  const link = document.createElement("a");
  link.download = fileNameOf(source);
  link.href = URL.createObjectURL(await response.blob());
  link.click();
}

/** @param {string} address */
function fileNameOf(address) {
  if (!address.startsWith("http")) return "media";
  return decodeURIComponent(new URL(address).pathname.split("/").at(-1) ?? "");
}

/** @type {(() => void)[]} The functions that undo what prepareScreenshot did to the page. */
const screenshotCleanups = [];

/**
 * Hides the frames that are not approved, draws the indices if asked to, and returns the page's measures.
 * @param {{hide?: string[], annotate?: boolean}} request
 */
function prepareScreenshot({ hide = [], annotate }) {
  if (hide.length) hideFrames(hide);
  if (annotate) drawIndices();
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  return {
    view: { x: scrollX, y: scrollY, ...viewportSize() },
    page: { width: scrollWidth, height: scrollHeight },
    ratio: devicePixelRatio,
  };
}

function restoreAfterScreenshot() {
  for (const cleanUp of screenshotCleanups.splice(0)) cleanUp();
}

/** @param {string[]} frameIds */
function hideFrames(frameIds) {
  for (const owner of queryDeep(document, FRAME_OWNERS)) {
    if (!frameIds.includes(reported.frameIds.get(owner) ?? "")) continue;
    // Unlike a style, an animation changes nothing in the DOM.
    const animation = owner.animate({ opacity: [0, 0] }, { fill: "forwards" });
    screenshotCleanups.push(() => animation.cancel());
  }
}

/** How an index is drawn. The measures are in CSS pixels. */
const INDEX_BADGE = { font: "bold 11px sans-serif", color: "#d0006f", height: 13, baseline: 10, padding: 2 };

/** Outlines each control that the pointer can reach, with its index, on a canvas above the page. */
function drawIndices() {
  const canvas = document.createElement("canvas");
  canvas.width = innerWidth;
  canvas.height = innerHeight;
  canvas.popover = "manual"; // A popover is in the top layer, so it is drawn even over a modal dialog.
  canvas.style.cssText = "all: initial; position: fixed; inset: 0; pointer-events: none";
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.font = INDEX_BADGE.font;
  for (const { index, node, role, states } of indexedItems) {
    const isControl = INTERACTIVE_ROLES.has(role) || states.includes(STATE.clickable);
    if (!isControl || !isElement(node)) continue;
    const [rect] = rectsOf(node);
    const reachable = rect && samplePoints([rect]).some((point) => reaches(node, elementAt(...point)));
    if (reachable) drawIndex(context, String(index), rect);
  }
  document.documentElement.append(canvas);
  canvas.showPopover();
  screenshotCleanups.push(() => canvas.remove());
}

/**
 * Outlines a rectangle, and puts a badge on its top edge.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {DOMRect} rect
 */
function drawIndex(context, text, rect) {
  const { color, height, baseline, padding } = INDEX_BADGE;
  const badgeTop = Math.max(0, rect.top + context.lineWidth - height);
  context.strokeStyle = color;
  context.strokeRect(rect.left, rect.top, rect.width, rect.height);
  context.fillStyle = color;
  context.fillRect(rect.left, badgeTop, context.measureText(text).width + 2 * padding, height);
  context.fillStyle = "#fff";
  context.fillText(text, rect.left + padding, badgeTop + baseline);
}

/** Go names a request by its key here. Each takes one JSON value, and returns one or throws. */
const requests = {
  tree,
  title: () => document.title.toWellFormed(),
  read,
  checkState,
  checkboxState,
  expandedState: (/** @type {Target} */ target) => expandedState(resolveTarget(target).el) ?? null,
  boundingCorners,
  frameOfTarget,
  collectElements,

  findPoints,
  mapFromFrame,
  frameAt,
  waitForPaint,
  inputOutcome,
  stillChecked,

  focusPlace,
  beginFill,
  endFill,
  beginInput,
  endInput,
  selectOptions,
  chooseCurrentOption,
  selectableText,
  selectRange,
  clipboardEvent,

  collectFileInput,
  clearFiles,
  saveMedia,

  prepareScreenshot,
  restoreAfterScreenshot,
};

/** The page may change between two requests, so nothing that was cached during one outlasts it. */
function clearRequestCaches() {
  labelCache.clear();
  fullTextCache.clear();
  resetGeneratedTextFilter();
}

Object.assign(globalThis, {
  cuad: {
    /**
     * Runs a request. The reply has its value, or else why it failed and whether it is worth trying again.
     * @param {keyof typeof requests} name
     * @param {any} request
     */
    async request(name, request) {
      try {
        return { value: await requests[name](request ?? {}) };
      } catch (/** @type {any} */ error) {
        return { problem: String(error?.message).toWellFormed(), retry: error?.retry };
      } finally {
        clearRequestCaches();
      }
    },

    takeCollected: () => collected.splice(0),

    /**
     * Takes note of nodes that the browser reported.
     * @param {"listeners" | "roots" | "frames"} kind
     * @param {string} frameId for "frames", the id of the frame that the node holds
     * @param {any[]} nodes
     */
    register(kind, frameId, ...nodes) {
      for (const node of nodes) {
        if (kind === "listeners") reported.clickListeners.add(node);
        else if (kind === "roots") reported.closedRoots.set(node.host, node);
        else reported.frameIds.set(node, frameId);
      }
    },
  },
});
