// What Go can ask of a frame, and the global through which it asks.

/** @type {Record<string, (el: any, argument: string) => unknown>} What `read` can say of a locator's one element. */
const ELEMENT_READERS = {
  innerText: (el) => builtIns(el).innerText ?? builtIns(el).textContent,
  textContent: (el) => builtIns(el).textContent,
  getAttribute: (el, name) => builtIns(el).getAttribute(name),
  isEnabled: (el) => !isDisabled(el),
  inputValue(el) {
    const control = (el instanceof HTMLLabelElement && el.control) || el;
    const ofEditor = editorValue(control);
    if (ofEditor !== undefined) return ofEditor;
    if (isField(control) || control instanceof HTMLSelectElement) return control.value;
    throw new Refusal(`${describeElement(el)} is not an <input>, a <textarea>, a <select> or an editor`);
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
      return locate(steps).map((el) => builtIns(el).textContent);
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

/**
 * Returns the top left and the bottom right corner of a target, or no points if it is not visible.
 * @param {Target} target
 */
function boundingCorners(target) {
  const { el } = resolveTarget(target);
  if (!isVisible(el)) return { points: [] };
  const rect = boxOf(el);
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
 * Runs what may take long on a huge page, and keeps Go from taking that time for the page's own.
 * @template T
 * @param {() => T} work
 */
function asOwnWork(work) {
  reportToRuntime({ walking: true });
  try {
    return work();
  } finally {
    reportToRuntime({ walking: false });
  }
}

/**
 * Tells Go something that it has not asked for.
 * @param {object} report
 */
function reportToRuntime(report) {
  Reflect.get(globalThis, "cuadReport")?.(JSON.stringify(report));
}

/** Go names a request by its key here. Each takes one JSON value, and returns one or throws. */
const requests = {
  tree: (/** @type {TreeRequest} */ request) => asOwnWork(() => tree(request)),
  waitForQuiet,
  waitForPaint,
  title: () => document.title.toWellFormed(),
  read,
  checkState,
  expandedState: (/** @type {Target} */ target) => expandedState(resolveTarget(target).el) ?? null,
  boundingCorners,
  frameOfTarget,
  collectElements,
  readBack,
  selectableText,
  selectRange,
  copySelection,
  paste,
  ...accessGuardRequests,
  ...inputProbeRequests,
  ...inputCheckRequests,
  ...pointerRequests,
  ...scrollRequests,
  ...dragRequests,
  ...dropRequests,
  ...checkboxRequests,
  ...editRequests,
  ...optionRequests,
  ...choiceRequests,
  ...fileRequests,
  ...screenshotRequests,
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
        return { value: await /** @type {Function} */ (requests[name])(request ?? {}) };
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
