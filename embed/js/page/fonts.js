// Finding text that is drawn as boxes, because neither the page nor the machine has a font for it.
//
// The questions get dearer in turn, and most pages end at the first: is there text that is not Latin, does the machine
// lack a font for its script, and is such text in the picture without a font from the page.

/** @typedef {{name: string, property: string, sample: string}} WritingSystem */
/** @typedef {{x: number, y: number, width: number, height: number}} Area */

/** Latin letters, and the punctuation that goes with them. */
const LATIN_TEXT = /[\0-\u036f\u1e00-\u22ff]+/g;
/** No font has this character, so it is drawn as the box that stands for a missing one. */
const NO_CHARACTER = "\u{10ffff}";
/** Of each script, this many pieces of text are tried. A page whose own font draws that many has one for it. */
const MAX_TEXTS_TRIED = 200;
/** Only this many elements are asked for a shadow root, so that a huge page does not slow its screenshots down. */
const MAX_HOSTS_ASKED = 2000;

/** @type {OffscreenCanvasRenderingContext2D | undefined} */
let glyphMeasurer;

/**
 * Reports whether a character is drawn as a box. A canvas falls back to the same fonts as the page does.
 * @param {string} character
 * @param {string} fontFamily
 */
function lacksGlyph(character, fontFamily) {
  glyphMeasurer ??= /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
  const measurer = glyphMeasurer;
  measurer.font = `100px ${fontFamily}`;
  /** @param {string} text */
  const outline = (text) => {
    const metrics = measurer.measureText(text);
    const { actualBoundingBoxLeft, actualBoundingBoxRight, actualBoundingBoxAscent, actualBoundingBoxDescent } =
      metrics;
    return [
      metrics.width,
      actualBoundingBoxLeft,
      actualBoundingBoxRight,
      actualBoundingBoxAscent,
      actualBoundingBoxDescent,
    ].join();
  };
  return outline(character) === outline(NO_CHARACTER);
}

/** Returns the document and the shadow roots in it. */
function allRoots() {
  /** @type {(Element | ShadowRoot)[]} */
  const roots = [document.body ?? document.documentElement];
  let asked = 0;
  for (const root of roots) {
    for (const host of root.querySelectorAll(POSSIBLE_HOSTS)) {
      if (++asked > MAX_HOSTS_ASKED) return roots;
      const shadow = shadowOf(host);
      if (shadow) roots.push(shadow);
    }
  }
  return roots;
}

/**
 * Returns the fields in a root, each with the text that it shows.
 * @param {Element | ShadowRoot} root
 * @returns {[Element, string][]}
 */
function fieldTexts(root) {
  const selector = "input:not([type=password], [type=hidden], [type=checkbox], [type=radio]), textarea";
  const fields = /** @type {NodeListOf<Field>} */ (root.querySelectorAll(selector));
  return Array.from(fields, (field) => [field, field.value || field.placeholder]);
}

/**
 * Yields each piece of text in a root, with the element that draws it.
 * @param {Element | ShadowRoot} root
 * @returns {Generator<[Element, string]>}
 */
function* textsIn(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = /** @type {Text} */ (walker.currentNode);
    const el = builtIns(node).parentElement ?? parentOf(node);
    if (el) yield [el, node.data];
  }
  yield* fieldTexts(root);
}

/**
 * Reports whether an element can be seen in an area of the page.
 * @param {Element} el
 * @param {Area} area
 */
function showsIn(el, { x, y, width, height }) {
  if (!builtIns(el).checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
  const box = builtIns(el).getBoundingClientRect();
  // Text for screen readers is kept in a box of one pixel.
  if (box.width <= 1 || box.height <= 1) return false;
  const left = box.left + scrollX;
  const top = box.top + scrollY;
  return left < x + width && left + box.width > x && top < y + height && top + box.height > y;
}

/**
 * Reports whether an area has a box in the place of a character that matches.
 * @param {(Element | ShadowRoot)[]} roots
 * @param {RegExp} characters
 * @param {Area} area
 */
function showsBoxes(roots, characters, area) {
  let tried = 0;
  for (const root of roots) {
    for (const [el, text] of textsIn(root)) {
      const character = characters.exec(text)?.[0];
      if (!character || !showsIn(el, area)) continue;
      if (lacksGlyph(character, styleOf(el).fontFamily)) return true;
      if (++tried === MAX_TEXTS_TRIED) return false;
    }
  }
  return false;
}

/**
 * Returns the names of the writing systems whose text is drawn as boxes in an area of the page.
 * @param {WritingSystem[]} systems
 * @param {Area} area
 */
function systemsWithoutFont(systems, area) {
  const roots = allRoots();
  const texts = roots.flatMap((root) => [root.textContent ?? "", ...fieldTexts(root).map(([, text]) => text)]);
  const unusual = texts.map((text) => text.replace(LATIN_TEXT, "")).join("");
  if (!unusual || document.fonts.status === "loading") return [];
  const missing = systems.filter(({ property, sample }) => {
    const characters = new RegExp(`[\\p{${property}}--[\\p{Mark}\\p{Format}]]`, "v");
    return characters.test(unusual) && lacksGlyph(sample, "sans-serif") && showsBoxes(roots, characters, area);
  });
  return missing.map(({ name }) => name);
}
