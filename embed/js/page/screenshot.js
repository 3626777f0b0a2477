// What is done to the page for the time of a screenshot.

/** @type {(() => void)[]} The functions that undo what prepareScreenshot did to the page. */
const screenshotCleanups = [];

/**
 * Hides the frames that are not approved, draws the indices if asked to, and returns the page's measures.
 * It also says which writing systems the picture will show as boxes.
 * @param {object} request
 * @param {{hide: string[], show: string[]}} [request.cover]
 * @param {boolean} [request.annotate]
 * @param {WritingSystem[]} request.systems
 * @param {Area} [request.clip]
 * @param {boolean} [request.fullPage]
 */
function prepareScreenshot({ cover, annotate, systems, clip, fullPage }) {
  if (cover) coverFrames(cover);
  if (annotate) drawIndices();
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  const view = { x: scrollX, y: scrollY, ...viewportSize() };
  const page = { width: scrollWidth, height: scrollHeight };
  const area = clip ?? (fullPage ? { x: 0, y: 0, ...page } : view);
  return { view, area, ratio: devicePixelRatio, withoutFont: systemsWithoutFont(systems, area) };
}

function restoreAfterScreenshot() {
  for (const cleanUp of screenshotCleanups.splice(0)) cleanUp();
  return uncoverFrames();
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

const screenshotRequests = { prepareScreenshot, waitForCoverDrawn, restoreAfterScreenshot };
