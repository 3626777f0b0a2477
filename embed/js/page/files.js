// Files that go into the page, and out of it.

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
 * The files that Go is dragging over this document.
 * @type {{watching: AbortController, over?: DragEvent, dropped: boolean, read: boolean} | undefined}
 */
let fileDrop;

function watchFileDrop() {
  endFileDrop();
  /** @type {NonNullable<typeof fileDrop>} */
  const drop = { watching: new AbortController(), dropped: false, read: false };
  fileDrop = drop;
  const { signal } = drop.watching;
  addEventListener("dragover", (event) => (drop.over = event), { capture: true, signal });
  // Files that have left may be over a frame, whose site has no approval for them.
  addEventListener("dragleave", () => (drop.over = undefined), { capture: true, signal });
  /** @param {DragEvent} event */
  const recordDrop = (event) => {
    drop.dropped = true;
    // The browser itself puts the files into a file input.
    drop.read = isFileInput(/** @type {Element} */ (event.composedPath()[0]));
    if (!drop.read) cancelAfterThePage(event, signal);
  };
  addEventListener("drop", recordDrop, { capture: true, signal });
  performance.addEventListener("cuad:files-read", () => (drop.read = drop.dropped), { signal });
}

/**
 * Keeps the browser from opening a dropped file. That comes last, since editors ignore a drop that is cancelled.
 * @param {Event} event
 * @param {AbortSignal} signal
 */
function cancelAfterThePage(event, signal) {
  performance.addEventListener("cuad:drag-event-stopped", () => event.preventDefault(), { signal });
  for (const stop of event.composedPath()) {
    builtIns(stop).addEventListener("drop", () => (event.cancelBubble || stop === window) && event.preventDefault(), {
      signal,
    });
  }
}

function fileDropOutcome() {
  const { over, dropped, read } = fileDrop ?? {};
  const hovered = over && elementAt(over.clientX, over.clientY);
  // What can be typed in takes a drop without asking for it.
  const wanted = over?.defaultPrevented || (hovered && takesText(hovered));
  return { wanted: Boolean(wanted), dropped, read };
}

function endFileDrop() {
  fileDrop?.watching.abort();
  fileDrop = undefined;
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

const fileRequests = { collectFileInput, clearFiles, watchFileDrop, fileDropOutcome, endFileDrop, saveMedia };
