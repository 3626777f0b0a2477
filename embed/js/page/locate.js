// Locators. Go has parsed them into steps, and has dealt with frames.

/** @typedef {{text?: string, exact?: boolean, regexp?: string, flags?: string}} Match */
/** @typedef {{kind: string, value?: string, match?: Match, steps?: Step[], states?: Record<string, unknown>, n?: number, not?: boolean}} Step */
/** @typedef {Element | Document} Scope */

/** @param {Match | undefined} match @returns {(text: string) => boolean} */
function matcher({ text = "", exact, regexp, flags } = {}) {
  if (regexp !== undefined) return (found) => new RegExp(regexp, flags).test(squeeze(found));
  const wanted = exact ? squeeze(text) : squeeze(text).toLowerCase();
  return (found) => (exact ? squeeze(found) === wanted : squeeze(found).toLowerCase().includes(wanted));
}

/** Leaves out common elements that can have no shadow root, since each one that a script touches costs. */
const MAYBE_HOSTS = ":not(a, td, tr, li, button, option, img, code, path)";

/** @param {Scope | ShadowRoot} scope @param {string} selector @returns {Element[]} also from shadow roots */
function queryDeep(scope, selector) {
  const found = [...scope.querySelectorAll(selector)];
  const all = scope.querySelectorAll(MAYBE_HOSTS);
  for (let i = scope instanceof Element ? -1 : 0, count = all.length; i < count; i++) {
    const shadow = shadowOf(i < 0 ? /** @type {Element} */ (scope) : all[i]);
    if (shadow) for (const el of queryDeep(shadow, i < 0 ? selector.replace(/^:scope\s*>?/, "") || ":not(*)" : selector)) found.push(el);
  }
  return found;
}

/** Splits CSS into alternatives, each of compounds with a combinator between them. @param {string} selector */
function splitCSS(selector) {
  const alternatives = [[""]];
  let depth = 0;
  for (const token of selector.trim().match(/\\.|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\s*[>+~,]\s*|\s+|./gs) ?? []) {
    const parts = alternatives[alternatives.length - 1];
    depth += "([".includes(token) ? 1 : ")]".includes(token) ? -1 : 0;
    if (depth || !/^[\s>+~,]/.test(token)) parts[parts.length - 1] += token;
    else if (token.includes(",")) alternatives.push([""]);
    else parts.push(token.trim(), "");
  }
  return alternatives;
}

/** queryDeep, with combinators that also lead into shadow roots, as Playwright's do. @param {Scope} scope @param {string} selector */
function queryPiercing(scope, selector) {
  /** @param {Element} el @param {string[]} parts @returns {boolean} */
  const fits = (el, parts) => {
    const [combinator, compound] = [parts.at(-2), parts.at(-1) ?? ""];
    if (compound === ":scope" ? el !== scope : !el.matches(compound)) return false;
    if (combinator === undefined) return true;
    const step = (/** @type {Element} */ from) => (/[+~]/.test(combinator) ? from.previousElementSibling : (from.parentElement ?? Reflect.get(rootOf(from), "host")));
    for (let other = step(el); other; other = /[>+]/.test(combinator) ? null : step(other)) if (fits(other, parts.slice(0, -2))) return true;
    return false;
  };
  const found = queryDeep(scope, selector);
  const chains = splitCSS(selector).filter((parts) => parts.length > 1);
  const shadowed = chains.length ? queryDeep(scope, chains.map((parts) => parts.at(-1)).join()).filter((el) => rootOf(el) !== rootOf(scope)) : [];
  return [...found, ...shadowed.filter((el) => chains.some((parts) => fits(el, parts)))];
}

/** @type {Map<Element, string>} for one request */
const textCache = new Map();

/** @param {Element} el @returns {string} */
function fullText(el) {
  let text = textCache.get(el);
  if (text !== undefined) return text;
  text = el instanceof HTMLInputElement && /^(submit|button|reset)$/.test(el.type) ? el.value : "";
  if (!NEVER_DRAWN.has(localNameOf(el))) eachChild(el, (child) => (text += child instanceof Text ? child.data : isElement(child) ? fullText(child) : ""));
  textCache.set(el, text);
  return text;
}

/** The innermost elements whose text matches. @param {Element[]} candidates @param {Match | undefined} match */
function innermost(candidates, match) {
  const matches = matcher(match);
  return candidates.filter((el) => {
    let inside = false;
    if (!matches(fullText(el)) || document.head?.contains(el)) return false;
    eachChild(el, (child) => (inside ||= isElement(child) && matches(fullText(child))));
    return !inside;
  });
}

/** @type {Record<string, (el: Element) => unknown>} */
const STATES = { checked: checkedState, pressed: checkedState, disabled: isDisabled, expanded: isExpanded, selected: isSelected, level: levelOf };

/** @param {Element} el @param {Step} step @param {(text: string) => boolean} named */
function hasRole(el, { value, match, states = {} }, named) {
  const role = roleOf(el);
  if (role !== (value === "image" ? "img" : value) || (match && !named(nameOf(el, role, NAMED_BY_CONTENT.has(role) || TABULAR.has(role))))) return false;
  const drawn = (role === "option" && el.closest("select")) || (el.matches(USED_BY_LABEL) && labelsOf(el).find(isVisible)) || el;
  const hidden = () => !(drawn.checkVisibility({ visibilityProperty: true }) || isVisible(drawn)) || closest(el, (outer) => outer.getAttribute("aria-hidden") === "true");
  return Object.keys(STATES).every((state) => states[state] === undefined || STATES[state](el) === states[state]) && Boolean(states.includeHidden || !hidden());
}

/** @param {Scope} scope @param {Step} step @returns {Element[]} */
function search(scope, step) {
  const { kind, value = "" } = step;
  const matches = matcher(step.match);
  switch (kind) {
    case "css":
      if (/^:scope\s*[+~]/.test(value) && scope instanceof Element && scope.parentElement) {
        const place = [...scope.parentElement.children].indexOf(scope) + 1;
        return [...scope.parentElement.querySelectorAll(value.replace(":scope", `:scope > :nth-child(${place})`))];
      }
      return queryPiercing(scope, value);
    case "xpath": {
      const found = document.evaluate(value.startsWith("/") && scope !== document ? `.${value}` : value, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
      return Array.from({ length: found.snapshotLength }, (_, i) => /** @type {Node} */ (found.snapshotItem(i))).filter(isElement);
    }
    case "role":
      return queryDeep(scope, "*").filter((el) => hasRole(el, step, matches));
    case "text":
      return innermost([...(scope instanceof Element ? [scope] : []), ...queryDeep(scope, "*")], step.match);
    case "label":
      return queryDeep(scope, "input, select, textarea, button, meter, output, progress, [aria-label], [aria-labelledby]").filter((el) =>
        [referredText(el, "aria-labelledby"), el.getAttribute("aria-label") ?? "", ...labelsOf(el).map((label) => contentOf(label, el, true))].some((text) => text && matches(text)),
      );
    default:
      return queryDeep(scope, `[${value}]`).filter((el) => matches(el.getAttribute(value) ?? ""));
  }
}

/** @param {Element[]} elements */
const inOrder = (elements) => [...new Set(elements)].sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));

/** @param {Step[]} steps @param {Scope} root @returns {Element[]} */
function locate(steps, root = document) {
  /** @type {any[]} */
  let found = [root];
  for (const step of steps) {
    const inner = step.steps ?? [];
    /** @param {(el: Element) => boolean} test */
    const keep = (test) => found.filter((el) => test(el) !== Boolean(step.not));
    if (step.kind === "nth") found = [found.at(step.n ?? 0) ?? []].flat();
    else if (step.kind === "visible") found = keep(isVisible);
    else if (step.kind === "has") found = keep((el) => locate(inner, el).length > 0);
    else if (step.kind === "hasText") found = keep((el) => matcher(step.match)(fullText(el)));
    else if (step.kind === "ownText") found = innermost(found, step.match);
    else if (step.kind === "and") found = [...new Set(found).intersection(new Set(locate(inner, root)))];
    else if (step.kind === "or") found = inOrder([...found, ...locate(inner, root)]);
    else if (step.kind === "any") found = inOrder(found.flatMap((scope) => inner.flatMap((one) => locate(one.steps ?? [], scope))));
    else found = [...new Set(found.flatMap((scope) => search(scope, step)))];
  }
  return found;
}

/** A locator's one element: its only match, or the only one that is visible. @param {Step[]} steps */
function locateOne(steps) {
  const found = locate(steps);
  if (!found.length) throw new Problem("nothing matches", true);
  const visible = found.length > 1 ? found.filter(isVisible) : found;
  if (visible.length === 1) return visible[0];
  if (!visible.length) throw new Problem(`strict mode violation: ${found.length} elements match, and none is visible`, true);
  const list = visible.slice(0, 5).map((el, i) => `${i + 1}) ${tagOf(el)}`);
  throw new Problem(`strict mode violation: ${visible.length} elements match: ${list.join(" ")}${visible.length > 5 ? " …" : ""}; narrow the locator, or use first() or nth()`);
}
