// Text that CSS generates with ::before and ::after.
//
// Asking for a pseudo-element's style is slow. So once a request has asked about many elements, the style sheets are
// read, and only the elements that one of their rules can match are asked about.

const ELEMENTS_BEFORE_READING_SHEETS = 200;

/** This lasts for one request. The selector is empty while any element may have generated text. */
const generatedTextFilter = { elementsAsked: 0, selector: "" };

function resetGeneratedTextFilter() {
  generatedTextFilter.elementsAsked = 0;
  generatedTextFilter.selector = "";
}

/**
 * Returns selectors for the elements to which rules give a ::before or an ::after. It throws if such a rule is nested
 * in another selector or in a scope.
 * @param {CSSRuleList} rules
 * @returns {string[]}
 */
function selectorsWithPseudoElements(rules) {
  return [...rules].flatMap((/** @type {any} */ rule) => {
    const innerRules = rule.cssRules ?? rule.styleSheet?.cssRules;
    const nested = innerRules?.length ? selectorsWithPseudoElements(innerRules) : [];
    if (nested.length && ("selectorText" in rule || "start" in rule)) {
      throw new Error("a nested selector means nothing by itself");
    }
    if (!/:(before|after)/.test(rule.selectorText)) return nested;
    return [rule.selectorText.replace(/::?(before|after)/g, ":where(*)"), ...nested];
  });
}

/** Returns a selector for all of the document's elements that can have generated text, or "" if that is not known. */
function generatedTextSelector() {
  try {
    const sheets = [...document.styleSheets, ...document.adoptedStyleSheets];
    const selectors = sheets.flatMap((sheet) => selectorsWithPseudoElements(sheet.cssRules));
    // The browser's own sheet gives <q> its quotes. Inside :is(), a selector that is not valid is only skipped.
    return `:is(${["q", ...selectors].join()})`;
  } catch {
    return ""; // A rule is nested, or a sheet is another origin's and cannot be read.
  }
}

/** @param {Element} el */
function mayHaveGeneratedText(el) {
  const filter = generatedTextFilter;
  filter.elementsAsked++;
  if (filter.elementsAsked === ELEMENTS_BEFORE_READING_SHEETS) filter.selector = generatedTextSelector();
  if (!filter.selector || builtIns(el).matches(filter.selector)) return true;
  // The sheets of a shadow root were not read. They reach its own elements, its host, and what is slotted into it.
  if (rootOf(el) !== document || shadowOf(el)) return true;
  const parent = builtIns(el).parentElement;
  return Boolean(parent && shadowOf(parent));
}

/**
 * Returns the text of a pseudo-element. Where its content has an alternative text after a slash, that is used.
 * @param {Element} el
 * @param {"::before" | "::after"} pseudo
 */
function generatedText(el, pseudo) {
  const style = getComputedStyle(el, pseudo);
  const content = style.content;
  if (content[0] !== '"' && !content.includes(" / ")) return "";
  if (style.display === "none") return "";
  const spoken = content.split(/ \/ (?=")/).at(-1) ?? "";
  const literals = spoken.match(/"(?:[^"\\]|\\.)*"/g) ?? [];
  const text = literals.map(parseCSSString).join("");
  return style.display === "inline" ? text : ` ${text} `;
}

/** @param {string} literal */
function parseCSSString(literal) {
  return literal
    .slice(1, -1)
    .replace(/\\(?:([0-9a-f]{1,6}) ?|(.))/gi, (_, hex, escaped) => escaped ?? String.fromCodePoint(parseInt(hex, 16)));
}
