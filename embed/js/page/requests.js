// What Go can ask of a frame.

/** @type {Record<string, (el: any, argument: string) => unknown>} */
const READERS = {
  innerText: (el) => el.innerText ?? el.textContent,
  textContent: (el) => el.textContent,
  getAttribute: (el, name) => el.getAttribute(name),
  isEnabled: (el) => !isDisabled(el),
  inputValue(el) {
    const control = el.control ?? el;
    if (!isField(control) && !(control instanceof HTMLSelectElement)) throw new Problem(`${tagOf(el)} is not an <input>, a <textarea> or a <select>`);
    return control.value;
  },
};

/** @param {Aim & {what: string, text?: string}} request */
function read(request) {
  const { what, steps = [], text = "" } = request;
  if (what === "count") return locate(steps).length;
  if (what === "allTextContents") return locate(steps).map((el) => el.textContent);
  if (what === "isVisible") return locate(steps).some(isVisible) && isVisible(locateOne(steps));
  return what === "isChecked" ? isChecked(request) : READERS[what](locateOne(steps), text);
}

/** @param {Aim & {state: string}} request */
function checkState({ steps = [], state }) {
  const found = locate(steps);
  const shown = state === "attached" || state === "detached" ? found.length > 0 : found.some(isVisible);
  if (shown !== (state === "attached" || state === "visible")) throw new Problem(found.length ? `it is not ${state}` : "nothing matches", true);
}

/** @type {Element[]} for Go to take by reference */
let picked = [];
/** @type {(() => void)[]} */
let undoDressing = [];

/** Readies the page for a screenshot: hides frames that are not approved, and draws indices. @param {{hide?: string[], annotate?: boolean}} request */
function prepareScreenshot({ hide = [], annotate }) {
  for (const owner of hide.length ? queryDeep(document, FRAME_OWNERS) : []) {
    if (!hide.includes(adopted.frames.get(owner) ?? "")) continue;
    const hidden = owner.animate({ opacity: [0, 0] }, { fill: "forwards" }); // changes nothing in the DOM
    undoDressing.push(() => hidden.cancel());
  }
  if (annotate) drawIndices();
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  return { view: { x: scrollX, y: scrollY, ...viewport() }, page: { width: scrollWidth, height: scrollHeight }, ratio: devicePixelRatio };
}

function drawIndices() {
  const canvas = Object.assign(document.createElement("canvas"), viewport(), { popover: "manual" });
  canvas.style.cssText = "all: initial; position: fixed; inset: 0; pointer-events: none";
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.font = "bold 11px sans-serif";
  for (const { index, node, role, states } of indexed) {
    if (!isElement(node) || !(INTERACTIVE.has(role) || states.includes("k"))) continue;
    const [rect] = rectsOf(node);
    if (!rect || !pointsIn([rect]).some((point) => reaches(node, elementAt(...point)))) continue;
    const top = Math.max(0, rect.top - 12);
    pen.strokeStyle = pen.fillStyle = "#d0006f";
    pen.strokeRect(rect.left, rect.top, rect.width, rect.height);
    pen.fillRect(rect.left, top, pen.measureText(String(index)).width + 4, 13);
    pen.fillStyle = "#fff";
    pen.fillText(String(index), rect.left + 2, top + 10);
  }
  document.documentElement.append(canvas);
  canvas.showPopover();
  undoDressing.push(() => canvas.remove());
}

const requests = {
  tree,
  findPoints,
  mapFromFrame,
  frameAt,
  inputOutcome,
  waitForPaint,
  beginFill,
  endFill,
  beginInput,
  endInput,
  isChecked,
  stillChecked,
  selectOptions,
  chooseCurrentOption,
  selectText,
  clipboardEvent,
  read,
  checkState,
  prepareScreenshot,
  restoreAfterScreenshot: () => undoDressing.splice(0).forEach((undo) => undo()),
  title: () => document.title.toWellFormed(),
  /** @param {Aim} aim */
  frameOfTarget(aim) {
    const { el, name } = markOf(aim);
    if (roleOf(el) !== "iframe") throw new Problem(`${name()} is not a frame`);
    return adopted.frames.get(el) ?? "unknown";
  },
  /** @param {Aim & {all?: boolean}} aim */
  collectElements: (aim) => (picked = aim.all ? locate(aim.steps ?? []) : [markOf(aim).el]).length,
  /** @param {Aim & {count: number}} request */
  collectFileInput(request) {
    const mark = controlAt(request);
    checkEnabled(mark);
    if (!(mark.el instanceof HTMLInputElement) || mark.el.type !== "file") return false;
    if (request.count > 1 && !mark.el.multiple) throw new Problem(`${mark.name()} takes only one file`);
    picked = [mark.el];
    return true;
  },
  /** @param {Aim} aim */
  clearFiles(aim) {
    const mark = controlAt(aim);
    checkEnabled(mark);
    if (!(mark.el instanceof HTMLInputElement) || mark.el.type !== "file") throw new Problem(`${mark.name()} is no file input`);
    mark.el.value = "";
    announce(mark.el);
  },
  /** @param {Aim} aim */
  expandedState: (aim) => isExpanded(markOf(aim).el) ?? null,
  /** @param {Aim} aim */
  boundingCorners(aim) {
    const { el } = markOf(aim);
    const { left, top, right, bottom } = el.getBoundingClientRect();
    return { points: isVisible(el) ? [[left, top], [right, bottom]] : [] };
  },
  /** @param {Aim} aim */
  async saveMedia(aim) {
    const { el, name } = markOf(aim);
    const source = Reflect.get(el, "currentSrc") || Reflect.get(el, "href");
    if (!source) throw new Problem(`${name()} has no media or link to download`);
    const response = await fetch(source).catch(() => undefined);
    if (!response?.ok) throw new Problem(`this page cannot fetch ${source.slice(0, 200)}; open that address, and download it there`);
    const download = source.startsWith("http") ? decodeURIComponent(new URL(source).pathname.split("/").pop() ?? "") : "media";
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(await response.blob()), download }).click();
  },
};

Object.assign(globalThis, {
  cuad: {
    /** @param {keyof typeof requests} name @param {any} request */
    async request(name, request) {
      try {
        return { value: await requests[name](request ?? {}) };
      } catch (/** @type {any} */ error) {
        return { problem: String(error?.message).toWellFormed(), retry: error?.retry };
      } finally {
        labelIndex.clear();
        textCache.clear();
        Object.assign(generating, { asked: 0, selector: "" });
      }
    },
    takeCollected: () => picked.splice(0),
    /** @param {"listeners" | "roots" | "frames"} kind @param {string} frame @param {any[]} nodes */
    register(kind, frame, ...nodes) {
      for (const node of nodes) {
        if (kind === "listeners") adopted.listeners.add(node);
        else if (kind === "roots") adopted.roots.set(node.host, node);
        else adopted.frames.set(node, frame);
      }
    },
  },
});
