// Keeping the frames that are not approved out of a screenshot.

/** Each of these hides an element by itself, and none moves anything or takes the focus away. */
const HIDING_STYLES = { opacity: "0", clipPath: "inset(50%)", filter: "opacity(0)" };

/**
 * What is hidden for the time of one screenshot.
 * @typedef {object} FrameCover
 * @property {Set<Element>} owners
 * @property {(() => void)[]} cleanups
 * @property {{hidden: string[], others: number, failed: boolean}} outcome see coverOutcome in Go
 */

/** @type {FrameCover | undefined} */
let frameCover;

/**
 * Hides every frame but those to show, and also each one that is added, until uncoverFrames.
 * @param {{hide: string[], show: string[]}} request
 */
function coverFrames({ hide, show }) {
  uncoverFrames();
  /** @type {FrameCover} */
  const cover = { owners: new Set(), cleanups: [], outcome: { hidden: [], others: 0, failed: false } };
  frameCover = cover;
  const owners = queryDeep(document, FRAME_OWNERS);
  for (const owner of owners) {
    const id = frameIdOf(owner);
    if (hide.includes(id)) {
      cover.outcome.hidden.push(id);
      cover.owners.add(owner);
    } else if (!show.includes(id) && Reflect.get(owner, "contentWindow")) {
      cover.outcome.others++;
      cover.owners.add(owner);
    }
  }

  // An observer is called before the page is drawn again.
  const observer = new MutationObserver((records) => {
    for (const { addedNodes } of records) addedNodes.forEach((node) => coverAddedFrames(cover, node));
    keepHidden(cover);
  });
  for (const root of new Set([document, ...owners.flatMap(ancestryOf).map(rootOf)])) {
    observer.observe(root, { subtree: true, childList: true, attributeFilter: ["class", "style"] });
  }
  cover.cleanups.push(() => observer.disconnect());
  const keepHiddenInEachFrame = () => {
    if (frameCover !== cover) return;
    keepHidden(cover);
    requestAnimationFrame(keepHiddenInEachFrame);
  };
  keepHiddenInEachFrame();
}

/**
 * @param {FrameCover} cover
 * @param {Node} node
 */
function coverAddedFrames(cover, node) {
  if (!isElement(node)) return;
  for (const owner of builtIns(node).matches(FRAME_OWNERS) ? [node] : queryDeep(node, FRAME_OWNERS)) {
    if (!cover.owners.has(owner)) cover.outcome.others++;
    cover.owners.add(owner);
  }
}

/** @param {Element} owner */
function isHiddenFrame(owner) {
  const style = styleOf(owner);
  const isDrawn = owner.isConnected && style.opacity !== "";
  return !isDrawn || Object.entries(HIDING_STYLES).some(([name, value]) => Reflect.get(style, name) === value);
}

/** @param {FrameCover} cover */
function keepHidden(cover) {
  // A view transition shows a picture of the page as it was.
  Reflect.get(document, "activeViewTransition")?.skipTransition();
  for (const owner of cover.owners) {
    if (cover.outcome.failed || isHiddenByCover(owner)) continue;
    // Unlike a style, an animation changes nothing in the DOM. But what is marked as important outranks it.
    const animation = owner.animate([HIDING_STYLES, HIDING_STYLES], { fill: "forwards", id: COVER_ANIMATION });
    cover.cleanups.push(() => animation.cancel());
    if (!isHiddenFrame(owner)) cover.cleanups.push(hideByOwnStyle(/** @type {HTMLElement} */ (owner)));
    if (!isHiddenFrame(owner)) cover.outcome.failed = true;
  }
}

const COVER_ANIMATION = "cuad";

/**
 * Reports whether a frame is hidden, and not only by the page itself, which may be about to fade it in.
 * @param {Element} owner
 */
function isHiddenByCover(owner) {
  const isCovered = !owner.isConnected || owner.getAnimations().some(({ id }) => id === COVER_ANIMATION);
  return isCovered && isHiddenFrame(owner);
}

/**
 * Returns the function that puts the style back, but for what the page has changed meanwhile.
 * @param {HTMLElement} owner
 */
function hideByOwnStyle(owner) {
  const { style } = owner;
  const attributeBefore = owner.getAttribute("style");
  const hiding = { "transition-property": "none", opacity: "0", "clip-path": HIDING_STYLES.clipPath };
  const undos = Object.entries(hiding).map(([name, value]) => {
    const [before, priority] = [style.getPropertyValue(name), style.getPropertyPriority(name)];
    style.setProperty(name, value, "important");
    return () => style.getPropertyValue(name) === value && style.setProperty(name, before, priority);
  });
  const attributeAfter = owner.getAttribute("style");
  return () => {
    const isUntouched = owner.getAttribute("style") === attributeAfter;
    for (const undo of undos.reverse()) {
      undo();
      isHiddenFrame(owner); // This applies the style while transitions are still off.
    }
    if (!isUntouched) return;
    const restored = style.cssText;
    owner.setAttribute("style", attributeBefore ?? "");
    if (attributeBefore === null) owner.removeAttribute("style");
    else if (!style.length) style.cssText = restored; // The page's security policy forbids the attribute.
  };
}

/** A change is on the screen once this many later frames have begun, since the browser works on a few at a time. */
const FRAMES_UNTIL_DRAWN = 4;
const DRAWING_LIMIT_MS = 2000;
/** A document whose root is out of view may still show what overflows it. It then gets a frame within this time. */
const OFF_SCREEN_MS = 100;

/** Waits until the document has been drawn with its frames hidden. If that cannot be known, the cover has failed. */
async function waitForCoverDrawn() {
  const cover = frameCover;
  if (!cover) return;
  /** @type {IntersectionObserver | undefined} */
  let observer;
  const isDrawn = new Promise((resolve) => {
    let frames = 0;
    const count = () => (frames++ < FRAMES_UNTIL_DRAWN ? requestAnimationFrame(count) : resolve(true));
    count();
    // A document that is off the screen gets no frames, and the browser keeps no picture of it.
    observer = new IntersectionObserver(([{ isIntersecting }]) => {
      if (!isIntersecting) setTimeout(() => frames === 1 && resolve(true), OFF_SCREEN_MS);
    });
    observer.observe(document.documentElement);
    setTimeout(resolve, DRAWING_LIMIT_MS, false);
  });
  if (!callbacksRun() || !(await isDrawn)) cover.outcome.failed = true;
  observer?.disconnect();
}

/** Shows the frames again, and says what was hidden. */
function uncoverFrames() {
  const cover = frameCover;
  if (!cover) return undefined;
  frameCover = undefined;
  cover.outcome.failed ||= ![...cover.owners].every(isHiddenFrame);
  for (const cleanUp of cover.cleanups.reverse()) cleanUp();
  return cover.outcome;
}
