// Waiting for a target to stop moving. The usual target stands still, and that is found without waiting for a frame.

/** A target that has moved for this long may never stop, so it is aimed at as it is. It is less than Go's limit. */
const MOTION_PATIENCE_MS = 2500;
/** A target that was last seen moving this long ago is moving for a new reason. */
const MOTION_MEMORY_MS = 1000;
/** A script may move an element in steps that are some frames apart. */
const FRAMES_TO_COME_TO_REST = 4;

/** The properties that move a box, as a keyframe or a style attribute names them. */
const GEOMETRY_PROPERTY = /^(transform|translate|scale|rotate|inset|left|top|right|bottom|margin|offset(Dist|-dist))/;

/** The properties by which one box pushes others aside, as a panel that unfolds does. */
const PUSHING_PROPERTY = /^((min|max)?(width|height)|margin|padding|gridTemplate|flex)/i;

/** @type {WeakMap<Element, {since: number, last: number}>} When each target was first and last seen moving. */
const motions = new WeakMap();

/**
 * Refuses a target that is on its way somewhere. A dialog that is sliding in, for one, often ignores clicks.
 * It reports whether it had to watch the target, which it does only if an animation or a script may be moving it.
 * @param {Resolved} resolved
 */
async function waitedForMotion({ el, rects, describe }) {
  const known = motions.get(el);
  const earlier = known && performance.now() - known.last < MOTION_MEMORY_MS ? known : undefined;
  const effects = endingEffects(el);
  const isCarried = effects.some((effect) => carries(effect, el));
  const isSuspect = Boolean(earlier) || effects.some((effect) => animates(effect, PUSHING_PROPERTY));
  if (!isCarried && !isSuspect && !closest(el, isPlacedByScript)) return false;
  // What an endless animation moves, such as a button that pulses, is not worth waiting for.
  if (!isCarried && closest(el, movesForever)) return false;

  if (isCarried || (await movesWithin(rects, isSuspect ? FRAMES_TO_COME_TO_REST : 1))) {
    const now = performance.now();
    const since = earlier?.since ?? now;
    motions.set(el, { since, last: now });
    if (now - since < MOTION_PATIENCE_MS) throw new NotReady(`${describe()} is still moving`);
  } else {
    motions.delete(el);
    for (const outer of ancestryOf(el)) restingStyles.set(outer, inlineStyleOf(outer));
  }
  return true;
}

/**
 * Reports whether an effect moves an element, or a box that the element is in.
 * @param {KeyframeEffect} effect
 * @param {Element} el
 */
function carries(effect, el) {
  const { target, pseudoElement } = effect;
  return target !== null && !pseudoElement && encloses(target, el) && animates(effect, GEOMETRY_PROPERTY);
}

/**
 * Reports whether some boxes move within a number of frames.
 * @param {() => DOMRect[]} rects
 * @param {number} frames
 */
async function movesWithin(rects, frames) {
  const before = JSON.stringify(rects());
  for (let frame = 0; frame < frames; frame++) {
    await nextAnimationFrame();
    if (JSON.stringify(rects()) !== before) return true;
  }
  return false;
}

/**
 * Returns the effects of the running animations that will end, in each tree of nodes that an element is drawn in.
 * @param {Element} el
 */
function endingEffects(el) {
  const roots = new Set(ancestryOf(el).map(rootOf));
  return [...roots].flatMap((root) => runningEffects(root.getAnimations())).filter(hasEnd);
}

/** @param {Animation[]} animations */
function runningEffects(animations) {
  return animations
    .filter(({ playState, timeline }) => playState === "running" && timeline === document.timeline)
    .map(({ effect }) => /** @type {KeyframeEffect} */ (effect));
}

/** @param {KeyframeEffect} effect */
const hasEnd = (effect) => effect.getComputedTiming().endTime !== Infinity;

/**
 * Reports whether an effect changes a property whose name matches.
 * @param {KeyframeEffect} effect
 * @param {RegExp} property
 */
const animates = (effect, property) =>
  effect.getKeyframes().some((keyframe) => Object.keys(keyframe).some((name) => property.test(name)));

/** @param {Element} el */
function movesForever(el) {
  const effects = runningEffects(builtIns(el).getAnimations());
  return effects.some((effect) => !hasEnd(effect) && animates(effect, GEOMETRY_PROPERTY));
}

/** @type {WeakMap<Element, string>} The style attribute that each element had when it was last seen standing still. */
const restingStyles = new WeakMap();

/** @param {Element} el */
const inlineStyleOf = (el) => builtIns(el).getAttribute("style") ?? "";

/**
 * Reports whether an element's style attribute gives it a new place, as it does when a script animates the element.
 * @param {Element} el
 */
function isPlacedByScript(el) {
  const style = inlineStyleOf(el);
  if (!style || style === restingStyles.get(el)) return false;
  // The browser puts a space after the colon of what a script has set.
  return style
    .split("; ")
    .some((declaration) => GEOMETRY_PROPERTY.test(declaration) && /: .*\d(px|%)/.test(declaration));
}

/** A page that is not being drawn gets no animation frames, so each is waited for only this long. */
const ANIMATION_FRAME_WAIT_MS = 100;

function nextAnimationFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, ANIMATION_FRAME_WAIT_MS);
  });
}

/** Waits until the screen has caught up with a scroll, which is so when the frame after the next one starts. */
async function waitForPaint() {
  await nextAnimationFrame();
  await nextAnimationFrame();
}
