// Finding the elements of a locator. Go has parsed it into steps, and has dealt with the steps that enter frames.

/** @typedef {{text?: string, exact?: boolean, regexp?: string, flags?: string}} TextMatch */
/** @typedef {Element | Document} Scope */

/**
 * One part of a locator. Its kind says which of the other fields it has.
 * @typedef {object} Step
 * @property {string} kind
 * @property {string} [value] a selector, a role, or the name of an attribute
 * @property {string[][]} [chains] those of a CSS selector's alternatives that have combinators. In a chain, compound
 *   selectors alternate with the combinators between them, so "a > b c" is ["a", ">", "b", "", "c"].
 * @property {TextMatch} [match]
 * @property {Step[]} [steps] an inner locator
 * @property {Record<string, unknown>} [states] the states that an element with a role must have
 * @property {number} [n] the position for "nth"
 * @property {boolean} [not] whether a filter is reversed
 */

/**
 * Returns a test for texts. White space is collapsed first. Unless the match is exact, case does not count, and a part
 * of the text is enough.
 * @param {TextMatch} [match]
 * @returns {(candidate: string) => boolean}
 */
function textMatcher({ text = "", exact, regexp, flags } = {}) {
  if (regexp !== undefined) return (candidate) => new RegExp(regexp, flags).test(collapseSpace(candidate));
  const wanted = collapseSpace(text);
  if (exact) return (candidate) => collapseSpace(candidate) === wanted;
  const wantedLower = wanted.toLowerCase();
  return (candidate) => collapseSpace(candidate).toLowerCase().includes(wantedLower);
}

/** This leaves out common elements that can have no shadow root, since each element that a script touches costs. */
const POSSIBLE_HOSTS = ":not(a, td, tr, li, button, option, img, code, path)";

/**
 * Returns the matches of a selector in a scope and in every shadow root under it.
 * @param {Scope | ShadowRoot} scope
 * @param {string} selector
 * @returns {Element[]}
 */
function queryDeep(scope, selector) {
  const found = [...builtIns(scope).querySelectorAll(selector)];
  const ownShadow = scope instanceof Element ? shadowOf(scope) : undefined;
  if (ownShadow) {
    // Inside the scope's own shadow root, :scope matches nothing.
    const unscoped = selector.replace(/^:scope\s*>?/, "") || ":not(*)";
    for (const el of queryDeep(ownShadow, unscoped)) found.push(el);
  }
  const hosts = builtIns(scope).querySelectorAll(POSSIBLE_HOSTS);
  const count = hosts.length;
  for (let i = 0; i < count; i++) {
    const shadow = shadowOf(hosts[i]);
    if (!shadow) continue;
    for (const el of queryDeep(shadow, selector)) found.push(el);
  }
  return found;
}

/**
 * Returns what queryDeep does, and also what is slotted into the scope from outside, as a dialog's content may be.
 * @param {Scope} scope
 * @param {string} [selector]
 * @returns {Element[]}
 */
function drawnInside(scope, selector = "*") {
  const found = queryDeep(scope, selector);
  if (!(scope instanceof Element) || rootOf(scope) === document) return found;
  for (const slot of [scope, ...builtIns(scope).querySelectorAll("slot")]) {
    if (!(slot instanceof HTMLSlotElement)) continue;
    for (const el of slot.assignedElements()) {
      if (builtIns(el).matches(selector)) found.push(el);
      for (const inner of drawnInside(el, selector)) found.push(inner);
    }
  }
  return found;
}

/**
 * Reports whether an element matches one of a step's chains, where a shadow host counts as its root's parent.
 * @param {Element} el
 * @param {string[]} chain
 * @param {Scope} scope
 * @returns {boolean}
 */
function matchesChain(el, chain, scope) {
  const compound = chain.at(-1) ?? "";
  const matchesLast = compound === ":scope" ? el === scope : builtIns(el).matches(compound);
  if (!matchesLast) return false;
  const combinator = chain.at(-2);
  if (combinator === undefined) return true;

  const rest = chain.slice(0, -2);
  const amongSiblings = combinator === "+" || combinator === "~";
  const onlyNearest = combinator === "+" || combinator === ">";
  /** @type {(from: Element) => Element | null | undefined} */
  const next = (from) => {
    if (amongSiblings) return builtIns(from).previousElementSibling;
    return builtIns(from).parentElement ?? Reflect.get(rootOf(from), "host");
  };
  for (let other = next(el); other; other = next(other)) {
    if (matchesChain(other, rest, scope)) return true;
    if (onlyNearest) break;
  }
  return false;
}

/**
 * Returns the matches of a CSS selector. As in Playwright, its combinators also lead into shadow roots.
 * @param {Scope} scope
 * @param {Step} step
 */
function queryCSS(scope, { value: selector = "", chains = [] }) {
  const parent = builtIns(scope).parentElement;
  if (/^:scope\s*[+~]/.test(selector) && scope instanceof Element && parent) {
    // A query finds only descendants, so the scope's siblings have to be asked of its parent.
    const position = [...builtIns(parent).children].indexOf(scope) + 1;
    return [...builtIns(parent).querySelectorAll(selector.replace(":scope", `:scope > :nth-child(${position})`))];
  }
  const found = queryDeep(scope, selector);
  if (!chains.length) return found;
  const lastCompounds = chains.map((chain) => chain.at(-1)).join();
  const inShadowRoots = queryDeep(scope, lastCompounds).filter((el) => rootOf(el) !== rootOf(scope));
  return [...found, ...inShadowRoots.filter((el) => chains.some((chain) => matchesChain(el, chain, scope)))];
}

/**
 * Returns the elements of an XPath. A path that starts with a slash starts at the scope.
 * @param {Scope} scope
 * @param {string} path
 */
function queryXPath(scope, path) {
  const scoped = path.startsWith("/") && scope !== document ? `.${path}` : path;
  const result = document.evaluate(scoped, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: result.snapshotLength }, (_, i) => /** @type {Node} */ (result.snapshotItem(i)));
  return nodes.filter(isElement);
}

/** @type {Map<Element, string>} The results of fullText. They last for one request. */
const fullTextCache = new Map();

/**
 * Returns all the text in an element, hidden or not, with that of shadow roots and of inputs that are buttons.
 * @param {Element} el
 * @returns {string}
 */
function fullText(el) {
  const cached = fullTextCache.get(el);
  if (cached !== undefined) return cached;
  if (NEVER_DRAWN.has(localNameOf(el))) return "";
  /** @param {Element} inner */
  const start = (inner) => {
    const isButton = inner instanceof HTMLInputElement && /^(submit|button|reset)$/.test(inner.type);
    return { el: inner, text: isButton ? inner.value : "" };
  };
  /** @type {(node: Node, parent: typeof whole) => typeof whole | undefined} */
  const enter = (node, parent) => {
    if (node instanceof Text) parent.text += node.data;
    if (!isElement(node) || NEVER_DRAWN.has(localNameOf(node))) return undefined;
    const known = fullTextCache.get(node);
    parent.text += known ?? "";
    return known === undefined ? start(node) : undefined;
  };
  const whole = start(el);
  traverse(el, whole, enter, (inner, parent) => {
    fullTextCache.set(inner.el, inner.text);
    parent.text += inner.text;
  });
  fullTextCache.set(el, whole.text);
  return whole.text;
}

/**
 * Returns the candidates whose text matches, and that have no child whose text matches too.
 * @param {Element[]} candidates
 * @param {(text: string) => boolean} matches
 */
function innermostWithText(candidates, matches) {
  return candidates.filter((el) => {
    if (!matches(fullText(el)) || document.head?.contains(el)) return false;
    let childMatches = false;
    eachChild(el, (child) => {
      childMatches ||= isElement(child) && matches(fullText(child));
    });
    return !childMatches;
  });
}

/** @type {[option: string, read: (el: Element) => unknown][]} The options of getByRole that ask for a state. */
const ROLE_STATE_READERS = [
  ["checked", checkedState],
  ["pressed", checkedState],
  ["disabled", isDisabled],
  ["expanded", expandedState],
  ["selected", isSelected],
  ["level", levelOf],
];

/**
 * Reports whether an element has the role, the name and the states that a step asks for.
 * @param {Element} el
 * @param {Step} step
 * @param {(name: string) => boolean} matchesName
 */
function matchesRole(el, { value, match, states = {} }, matchesName) {
  const role = roleOf(el);
  if (role !== (value === "image" ? "img" : value)) return false;
  const namedByContent = ROLES_NAMED_BY_CONTENT.has(role) || TABULAR_ROLES.has(role);
  if (match && !matchesName(nameOf(el, role, namedByContent))) return false;
  for (const [option, readState] of ROLE_STATE_READERS) {
    if (states[option] !== undefined && readState(el) !== states[option]) return false;
  }
  return Boolean(states.includeHidden) || !isHiddenFromRoles(el, role);
}

/**
 * Reports whether getByRole skips an element as hidden. An option is as visible as its <select>, and a control that is
 * operated by its label is as visible as that.
 * @param {Element} el
 * @param {string} role
 */
function isHiddenFromRoles(el, role) {
  const select = role === "option" ? builtIns(el).closest("select") : null;
  const label = builtIns(el).matches(OPERATED_BY_LABEL) ? labelsOf(el).find(isVisible) : undefined;
  const drawn = select ?? label ?? el;
  if (!builtIns(drawn).checkVisibility({ visibilityProperty: true }) && !isVisible(drawn)) return true;
  return Boolean(closest(el, (outer) => builtIns(outer).getAttribute("aria-hidden") === "true"));
}

const POSSIBLY_LABELLED = "input, select, textarea, button, meter, output, progress, [aria-label], [aria-labelledby]";

/**
 * Returns each text that labels an element.
 * @param {Element} el
 */
function labelTextsOf(el) {
  const texts = [
    referencedText(el, "aria-labelledby"),
    builtIns(el).getAttribute("aria-label") ?? "",
    ...labelsOf(el).map((label) => contentOf(label, el, true)),
  ];
  return texts.filter(Boolean);
}

/**
 * Returns what a step that searches finds in one scope.
 * @param {Scope} scope
 * @param {Step} step
 * @returns {Element[]}
 */
function search(scope, step) {
  const { kind, value = "" } = step;
  const matches = textMatcher(step.match);
  switch (kind) {
    case "css":
      return queryCSS(scope, step);
    case "xpath":
      return queryXPath(scope, value);
    case "role":
      return drawnInside(scope).filter((el) => matchesRole(el, step, matches));
    case "text": {
      const inside = drawnInside(scope);
      return innermostWithText(scope instanceof Element ? [scope, ...inside] : inside, matches);
    }
    case "label":
      return drawnInside(scope, POSSIBLY_LABELLED).filter((el) => labelTextsOf(el).some(matches));
    default: // The step matches the text of an attribute.
      return drawnInside(scope, `[${value}]`).filter((el) => matches(builtIns(el).getAttribute(value) ?? ""));
  }
}

/**
 * Sorts elements as they are in the document, and drops repeats.
 * @param {Element[]} elements
 */
function inDocumentOrder(elements) {
  const unique = [...new Set(elements)];
  return unique.sort((a, b) => (builtIns(a).compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
}

/**
 * Returns what one step makes of the elements that were found so far.
 * @param {Element[]} found
 * @param {Step} step
 * @param {Scope} root where the whole locator started
 * @returns {Element[]}
 */
function applyStep(found, step, root) {
  const inner = step.steps ?? [];
  const matches = textMatcher(step.match);
  /** @param {(el: Element) => boolean} test */
  const keep = (test) => found.filter((el) => (step.not ? !test(el) : test(el)));
  switch (step.kind) {
    case "nth": {
      const el = found.at(step.n ?? 0);
      return el ? [el] : [];
    }
    case "visible":
      return keep(isVisible);
    case "has":
      return keep((el) => locate(inner, el).length > 0);
    case "hasText":
      return keep((el) => matches(fullText(el)));
    case "ownText":
      return innermostWithText(found, matches);
    case "and":
      return [...new Set(found).intersection(new Set(locate(inner, root)))];
    case "or":
      return inDocumentOrder([...found, ...locate(inner, root)]);
    case "any":
      return inDocumentOrder(found.flatMap((scope) => inner.flatMap((choice) => locate(choice.steps ?? [], scope))));
    default:
      return [...new Set(found.flatMap((scope) => search(scope, step)))];
  }
}

/**
 * Returns all the elements of a locator.
 * @param {Step[]} steps
 * @param {Scope} [root]
 */
function locate(steps, root = document) {
  let found = /** @type {Element[]} */ ([root]); // The first step's search takes the document's place.
  for (const step of steps) found = applyStep(found, step, root);
  return found;
}

/** How many of the matches of an ambiguous locator a message lists. */
const LISTED_MATCHES = 5;

/**
 * Returns the one element of a locator: its only match, or the only one that is visible.
 * @param {Step[]} steps
 */
function locateOne(steps) {
  const found = locate(steps);
  if (!found.length) throw new TemporaryRefusal("nothing matches");
  if (found.length === 1) return found[0];
  const visible = found.filter(isVisible);
  if (visible.length === 1) return visible[0];
  if (!visible.length) {
    throw new TemporaryRefusal(`strict mode violation: ${found.length} elements match, and none is visible`);
  }
  const listed = visible.slice(0, LISTED_MATCHES).map((el, i) => `${i + 1}) ${describeElement(el)}`);
  if (visible.length > LISTED_MATCHES) listed.push("…");
  throw new Refusal(
    `strict mode violation: ${visible.length} elements match: ${listed.join(" ")}; ` +
      "narrow the locator, or use first() or nth()",
  );
}
