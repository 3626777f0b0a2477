// Roles, names and states, by ARIA's rules as Chromium applies them.

/** @param {string} words */
const setOf = (words) => new Set(words.split(" "));

const INTERACTIVE = setOf(
  "button link checkbox radio switch textbox searchbox combobox listbox option slider spinbutton tab menuitem menuitemcheckbox menuitemradio treeitem",
);
const NAMED_BY_CONTENT = setOf("button link checkbox radio switch option tab menuitem menuitemcheckbox menuitemradio treeitem heading tooltip");
const TABULAR = setOf("cell gridcell columnheader rowheader row");
const CHECKABLE = setOf("checkbox radio switch menuitemcheckbox menuitemradio");
const RANGED = setOf("slider spinbutton progressbar meter scrollbar");
const KNOWN_ROLES = new Set([
  ...INTERACTIVE,
  ...NAMED_BY_CONTENT,
  ...TABULAR,
  ...RANGED,
  ...setOf("alert alertdialog application article banner blockquote caption complementary contentinfo definition dialog feed figure form grid group img list listitem log main menu menubar navigation note paragraph radiogroup region rowgroup search separator status table tablist tabpanel term timer toolbar tree treegrid"),
]);

/** @type {Map<string, string>} */
const ROLE_OF_TAG = new Map(
  Object.entries({
    article: "article", aside: "complementary", blockquote: "blockquote", button: "button", caption: "caption", dd: "definition",
    details: "group", dialog: "dialog", dt: "term", fieldset: "group", figure: "figure", form: "form", h1: "heading", h2: "heading",
    h3: "heading", h4: "heading", h5: "heading", h6: "heading", hr: "separator", li: "listitem", main: "main", menu: "list",
    meter: "meter", nav: "navigation", ol: "list", optgroup: "group", option: "option", output: "status", p: "paragraph",
    progress: "progressbar", search: "search", summary: "button", table: "table", td: "cell", textarea: "textbox", tr: "row", ul: "list",
    iframe: "iframe", frame: "iframe", canvas: "img", video: "video", audio: "video",
  }),
);

/** @type {Record<string, string>} */
const ROLE_OF_INPUT = {
  button: "button", submit: "button", reset: "button", image: "button", file: "button", checkbox: "checkbox", radio: "radio",
  range: "slider", number: "spinbutton", search: "searchbox", hidden: "",
};
const TYPED_INPUTS = setOf("text search email url tel password number");
const PICKED_INPUTS = setOf("date time datetime-local month week color range");

/** @param {Element} el */
const isEditingHost = (el) => el instanceof HTMLElement && el.isContentEditable && !el.parentElement?.isContentEditable;

/** @param {Element} el @param {string} attribute @returns {string | undefined} */
function givenRole(el, attribute) {
  const words = attribute.toLowerCase().split(/\s+/);
  const role = words.map((word) => (word === "image" ? "img" : /^doc-(backlink|noteref|biblioref|glossref)$/.test(word) ? "link" : word)).find((word) => KNOWN_ROLES.has(word));
  return role ?? (/^(none|presentation)$/.test(words[0]) && !el.matches("a[href], button, input, select, textarea") ? "" : undefined);
}

/** @param {Element} el @returns {string} empty for an element that is only layout */
function roleOf(el, tag = localNameOf(el)) {
  if ((tag === "object" || tag === "embed" || tag === "frame") && adopted.frames.has(el)) return "iframe";
  if (el.hasAttributes()) {
    const given = el.getAttribute("role");
    const role = given && tag !== "iframe" ? givenRole(el, given) : undefined;
    if (role !== undefined) return role;
    if (el.hasAttribute("contenteditable") && isEditingHost(el)) return "textbox";
  }
  switch (tag) {
    case "a":
    case "area":
      return el.hasAttribute("href") || el.hasAttribute("xlink:href") ? "link" : "";
    case "input": {
      const { type, list } = /** @type {HTMLInputElement} */ (el);
      return list && TYPED_INPUTS.has(type) ? "combobox" : (ROLE_OF_INPUT[type] ?? "textbox");
    }
    case "select":
      return el instanceof HTMLSelectElement && (el.multiple || el.size > 1) ? "listbox" : "combobox";
    case "img":
      return el.getAttribute("alt") === "" ? "" : "img";
    case "svg":
      return nameOf(el, "img") ? "img" : "";
    case "th":
      return el.getAttribute("scope") === "row" || (el.getAttribute("scope") !== "col" && el.parentElement?.querySelector("td")) ? "rowheader" : "columnheader";
    case "section":
      return el.matches("[aria-label], [aria-labelledby]") ? "region" : "";
    case "header":
    case "footer":
      return el.parentElement?.closest("article, aside, main, nav, section") ? "" : tag === "header" ? "banner" : "contentinfo";
  }
  return ROLE_OF_TAG.get(tag) ?? "";
}

/** @type {Map<Node, Map<Element, HTMLLabelElement[]>>} for one request: asking each control would search the page each time */
const labelIndex = new Map();

/** Controls that pages often hide, and draw anew in their label. */
const USED_BY_LABEL = "[type=checkbox], [type=radio], [type=file]";
const LABELABLE = setOf("button input meter output progress select textarea");
/** @type {HTMLLabelElement[]} */
const NO_LABELS = [];

/** @param {Element} el */
function labelsOf(el, tag = localNameOf(el)) {
  if (!LABELABLE.has(tag) && !tag.includes("-")) return NO_LABELS;
  const root = rootOf(el);
  let index = labelIndex.get(root);
  if (!index) {
    labelIndex.set(root, (index = new Map()));
    for (const label of root.querySelectorAll("label")) {
      if (label.control) index.set(label.control, [...(index.get(label.control) ?? []), label]);
    }
  }
  return index.get(el) ?? NO_LABELS;
}

/** @param {Element} el @param {string} attribute */
function referredText(el, attribute) {
  const ids = el.getAttribute(attribute)?.split(/\s+/);
  if (!ids) return "";
  const targets = ids.flatMap((id) => rootOf(el).getElementById(id) ?? []);
  return squeeze(targets.map((target) => target.getAttribute("aria-label") || contentOf(target, el, !target.checkVisibility())).join(" "));
}

/** Whether the last name came from an attribute, and not from text that is shown. */
let namedByAttribute = false;

/** @param {Element} el @param {string} name */
const attributeOf = (el, name) => squeeze(el.getAttribute(name) ?? "");

/** @param {Element} el @param {string} role @returns {string} */
function nameOf(el, role, byContent = NAMED_BY_CONTENT.has(role)) {
  const tag = localNameOf(el);
  const attributed = el.hasAttributes();
  const referred = attributed ? referredText(el, "aria-labelledby") : "";
  const given = referred || !attributed ? "" : attributeOf(el, "aria-label") || (role === "img" || role === "link" || role === "button" ? attributeOf(el, "alt") : "");
  const shown = given ? "" : referred || squeeze(nativeName(el, tag)) || (byContent && tag !== "input" ? squeeze(contentOf(el, el, false)) : "");
  namedByAttribute = !shown;
  return given || shown || (attributed ? attributeOf(el, "title") || attributeOf(el, "placeholder") || attributeOf(el, "aria-placeholder") : "");
}

const CAPTIONS = new Map(Object.entries({ fieldset: "legend", table: "caption", figure: "figcaption", svg: "title" }));

/** @param {Element} el @param {string} tag */
function nativeName(el, tag) {
  if (tag === "option" || tag === "optgroup") return /** @type {HTMLOptionElement} */ (el).label;
  if (CAPTIONS.has(tag)) {
    const caption = el.querySelector(`:scope > ${CAPTIONS.get(tag)}`);
    return !caption ? "" : tag === "svg" ? (caption.textContent ?? "") : contentOf(caption, el, false);
  }
  const labels = labelsOf(el, tag);
  if (labels.length) return labels.map((label) => label.getAttribute("aria-label") || contentOf(label, el, !label.checkVisibility())).join(" ");
  if (tag !== "input" || !(el instanceof HTMLInputElement) || ROLE_OF_INPUT[el.type] !== "button") return "";
  return el.type === "file" ? "Choose File" : el.value || { submit: "Submit", reset: "Reset" }[el.type] || "";
}

/** For one request. Asking for a pseudo-element's style is dear, so on a large page the style sheets say who can have one. */
const generating = { asked: 0, selector: "" };

/** @param {CSSRuleList} rules @returns {string[]} */
function generatingSelectors(rules) {
  return [...rules].flatMap((/** @type {any} */ rule) => {
    const inner = rule.cssRules ?? rule.styleSheet?.cssRules;
    const nested = inner?.length ? generatingSelectors(inner) : [];
    const own = /:(before|after)/.test(rule.selectorText) ? [rule.selectorText.replace(/::?(before|after)/g, ":where(*)")] : [];
    if (nested.length && ("selectorText" in rule || "start" in rule)) throw new Error("a nested selector means nothing by itself");
    return [...own, ...nested];
  });
}

/** @param {Element} el */
function mayGenerate(el) {
  if (++generating.asked === 200) {
    try {
      const selectors = [...document.styleSheets, ...document.adoptedStyleSheets].flatMap((sheet) => generatingSelectors(sheet.cssRules));
      generating.selector = `:is(${["q", ...selectors]})`; // which forgives what it does not know
    } catch {} // as another origin's sheet cannot be read: then every element may
  }
  // The sheets of a shadow root reach its own elements, its host, and what is slotted into it.
  return !generating.selector || el.matches(generating.selector) || rootOf(el) !== document || Boolean(shadowOf(el) || (el.parentElement && shadowOf(el.parentElement)));
}

/** @param {Element} el @param {string} pseudo */
function generatedText(el, pseudo) {
  const style = getComputedStyle(el, pseudo);
  const content = style.content;
  if (content[0] !== '"' && !content.includes(" / ")) return "";
  const strings = (content.split(/ \/ (?=")/).at(-1) ?? "").match(/"(?:[^"\\]|\\.)*"/g) ?? [];
  const text = strings.map((s) => s.slice(1, -1).replace(/\\(?:([0-9a-f]{1,6}) ?|(.))/gi, (_, hex, c) => c ?? String.fromCodePoint(parseInt(hex, 16)))).join("");
  return style.display === "none" ? "" : style.display === "inline" ? text : ` ${text} `;
}

/** Keeps a raised or lowered number, as in $89⁹⁹, from reading as more digits. @param {Element} el @param {string} tag @param {string} before the text before it */
function shiftOf(el, tag, before) {
  const last = before[before.length - 1];
  if (!(last >= "0" && last <= "9") || !/^[-−+]?\d/.test(el.textContent ?? "")) return "";
  const { verticalAlign } = styleOf(el);
  return tag === "sub" || verticalAlign === "sub" ? "_" : tag === "sup" || /super|top/.test(verticalAlign) ? "^" : "";
}

/** @param {Element} el @param {Element} named whose name this is for @param {boolean} hiddenToo @returns {string} */
function contentOf(el, named, hiddenToo) {
  const generates = mayGenerate(el);
  let text = generates ? generatedText(el, "::before") : "";
  eachChild(el, (child) => {
    if (isText(child)) return void (text += child.data);
    if (!isElement(child) || child === named) return;
    const tag = localNameOf(child);
    if (NEVER_DRAWN.has(tag)) return;
    const { display, visibility } = styleOf(child);
    if (!hiddenToo && (display === "none" || visibility !== "visible" || child.getAttribute("aria-hidden") === "true")) return;
    const role = roleOf(child, tag);
    if (/^(group|menu|tree|listbox|iframe)$/.test(role)) return;
    const isField = /^(textbox|searchbox|combobox|spinbutton|slider)$/.test(role);
    const own = isField ? valueOf(child, role) : child.getAttribute("aria-label") || (role === "img" || role === "button" ? nameOf(child, role) : "");
    const part = own || (isField ? "" : contentOf(child, named, hiddenToo) || child.getAttribute("title") || "");
    text += own || tag === "br" || (display !== "inline" && display !== "contents") ? ` ${part} ` : shiftOf(child, tag, text) + part;
  });
  return generates ? text + generatedText(el, "::after") : text;
}

/** @type {WeakSet<Element>} so that "show password" shows nothing here */
const secrets = new WeakSet();

/** @param {Element} el */
function isSecret(el) {
  if (!isField(el) || !takesText(el)) return false;
  const hints = `${el.type} ${el.autocomplete} ${el.name} ${el.id}`;
  const masked = styleOf(el).getPropertyValue("-webkit-text-security") !== "none";
  if (masked || /passw|passcode|one-?time-?code|cc-csc|(\b|_)(t?otp|2fa|mfa|cvv|cvc)(\b|_|\d)/i.test(hints)) secrets.add(el);
  return secrets.has(el);
}

/** @param {Element} el @returns {boolean | "mixed"} */
function checkedState(el) {
  if (el instanceof HTMLInputElement && (el.type === "checkbox" || el.type === "radio")) return el.indeterminate ? "mixed" : el.checked;
  const state = el.getAttribute("aria-checked") ?? el.getAttribute("aria-pressed");
  return state === "mixed" ? state : state === "true";
}

/** @param {Element} el @param {string} role */
const isCheckable = (el, role) => CHECKABLE.has(role) || (role === "button" && el.hasAttribute("aria-pressed"));

/** @param {Element} el @param {string} role @returns {string} */
function valueOf(el, role) {
  if (isCheckable(el, role)) return { false: "0", true: "1", mixed: "2" }[`${checkedState(el)}`];
  if (el instanceof HTMLSelectElement) return Array.from(el.selectedOptions, (option) => option.label).join(", ");
  if (el instanceof HTMLInputElement && el.type === "file") return Array.from(el.files ?? [], (file) => file.name).join(", ");
  if (isField(el)) return role === "button" ? "" : isSecret(el) && el.value ? "••••" : el.value;
  if (RANGED.has(role)) return el.getAttribute("aria-valuetext") ?? el.getAttribute("aria-valuenow") ?? el.getAttribute("value") ?? "";
  return /^(textbox|searchbox|combobox)$/.test(role) && el instanceof HTMLElement ? el.innerText.replace(/\n+$/, "") : "";
}

/** @param {Element} el @param {string} attribute */
const isSet = (el, attribute) => (el.getAttribute(attribute) || "false") !== "false";
/** @param {Element} el */
const isDisabled = (el) => el.matches(":disabled") || el.closest("[aria-disabled]")?.getAttribute("aria-disabled") === "true";
/** @param {Element} el */
const isReadOnly = (el) => el.matches("input[readonly], textarea[readonly], [aria-readonly=true]");
/** @param {Element} el */
const takesText = (el) => (el instanceof HTMLInputElement ? TYPED_INPUTS.has(el.type) : el instanceof HTMLTextAreaElement || (el instanceof HTMLElement && el.isContentEditable));
/** @param {Element} el */
const isPicked = (el) => el instanceof HTMLInputElement && PICKED_INPUTS.has(el.type);
/** @param {Element} el */
const isSelected = (el) => (el instanceof HTMLOptionElement ? el.selected : el.getAttribute("aria-selected") === "true");
/** @param {Element} el */
const levelOf = (el) => Number(el.getAttribute("aria-level") ?? /^h(\d)$/.exec(localNameOf(el))?.[1] ?? 2);

/** @param {Element} el @returns {boolean | undefined} */
function isExpanded(el) {
  if (localNameOf(el) === "summary" && el.parentElement instanceof HTMLDetailsElement) return el.parentElement.open;
  if (el instanceof HTMLSelectElement && !el.multiple && el.size <= 1) return false;
  return el.hasAttribute("aria-expanded") ? el.getAttribute("aria-expanded") === "true" : undefined;
}
