// Roles, names, values and states, by ARIA's rules as Chromium applies them.

const INTERACTIVE_ROLES = setOf(`
  button link checkbox radio switch textbox searchbox combobox listbox option slider spinbutton tab
  menuitem menuitemcheckbox menuitemradio treeitem
`);
const ROLES_NAMED_BY_CONTENT = setOf(`
  button link checkbox radio switch option tab menuitem menuitemcheckbox menuitemradio treeitem heading tooltip
`);
const TABULAR_ROLES = setOf("cell gridcell columnheader rowheader row");
const CHECKABLE_ROLES = setOf("checkbox radio switch menuitemcheckbox menuitemradio");
const RANGE_ROLES = setOf("slider spinbutton progressbar meter scrollbar");
const TEXT_ENTRY_ROLES = setOf("textbox searchbox combobox");
const KNOWN_ROLES = new Set([
  ...INTERACTIVE_ROLES,
  ...ROLES_NAMED_BY_CONTENT,
  ...TABULAR_ROLES,
  ...RANGE_ROLES,
  ...setOf(`
    alert alertdialog application article banner blockquote caption complementary contentinfo definition dialog feed
    figure form grid group img list listitem log main menu menubar navigation note paragraph radiogroup region
    rowgroup search separator status table tablist tabpanel term timer toolbar tree treegrid
  `),
]);

// prettier-ignore
const ROLE_OF_TAG = new Map(Object.entries({
  article: "article", aside: "complementary", audio: "video", blockquote: "blockquote", button: "button",
  canvas: "img", caption: "caption", dd: "definition", details: "group", dialog: "dialog", dt: "term",
  fieldset: "group", figure: "figure", form: "form", frame: "iframe",
  h1: "heading", h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading",
  hr: "separator", iframe: "iframe", li: "listitem", main: "main", menu: "list", meter: "meter", nav: "navigation",
  ol: "list", optgroup: "group", option: "option", output: "status", p: "paragraph", progress: "progressbar",
  search: "search", summary: "button", table: "table", td: "cell", textarea: "textbox", tr: "row", ul: "list",
  video: "video",
}));

/** @type {Record<string, string>} An input of any other type is a textbox. */
const ROLE_OF_INPUT = {
  button: "button",
  checkbox: "checkbox",
  file: "button",
  hidden: "",
  image: "button",
  number: "spinbutton",
  radio: "radio",
  range: "slider",
  reset: "button",
  search: "searchbox",
  submit: "button",
};
const TEXT_INPUT_TYPES = setOf("text search email url tel password number");
/** The types of input whose value a person picks, and does not type. */
const PICKER_INPUT_TYPES = setOf("date time datetime-local month week color range");

/**
 * Reports whether an element is the outermost one of a piece of editable rich text.
 * @param {Element} el
 */
const isEditingHost = (el) => el instanceof HTMLElement && el.isContentEditable && !el.parentElement?.isContentEditable;

/**
 * Returns an element's role, or "" for one that is only layout.
 * @param {Element} el
 * @param {string} [tag] the element's local name, if the caller has read it already
 * @returns {string}
 */
function roleOf(el, tag = localNameOf(el)) {
  if ((tag === "object" || tag === "embed" || tag === "frame") && reported.frameIds.has(el)) return "iframe";
  if (el.hasAttributes()) {
    const attribute = el.getAttribute("role");
    const role = attribute && tag !== "iframe" ? explicitRole(el, attribute) : undefined;
    if (role !== undefined) return role;
    if (el.hasAttribute("contenteditable") && isEditingHost(el)) return "textbox";
  }
  return implicitRole(el, tag);
}

/**
 * Returns the role that a role attribute gives: "" if it takes the role away, and undefined if it has no effect.
 * @param {Element} el
 * @param {string} attribute
 */
function explicitRole(el, attribute) {
  const words = attribute.toLowerCase().split(/\s+/);
  for (const word of words) {
    if (KNOWN_ROLES.has(word)) return word;
    if (word === "image") return "img";
    if (/^doc-(backlink|noteref|biblioref|glossref)$/.test(word)) return "link";
  }
  const removesRole = words[0] === "none" || words[0] === "presentation";
  return removesRole && !el.matches("a[href], button, input, select, textarea") ? "" : undefined;
}

/**
 * Returns the role that HTML gives an element.
 * @param {Element} el
 * @param {string} tag
 * @returns {string}
 */
function implicitRole(el, tag) {
  switch (tag) {
    case "a":
    case "area":
      return el.hasAttribute("href") || el.hasAttribute("xlink:href") ? "link" : "";
    case "input": {
      const { type, list } = /** @type {HTMLInputElement} */ (el);
      if (list && TEXT_INPUT_TYPES.has(type)) return "combobox";
      return ROLE_OF_INPUT[type] ?? "textbox";
    }
    case "select":
      return el instanceof HTMLSelectElement && (el.multiple || el.size > 1) ? "listbox" : "combobox";
    case "img":
      return el.getAttribute("alt") === "" ? "" : "img";
    case "svg":
      return nameOf(el, "img") ? "img" : "";
    case "th": {
      const scope = el.getAttribute("scope");
      if (scope === "row") return "rowheader";
      return scope !== "col" && el.parentElement?.querySelector("td") ? "rowheader" : "columnheader";
    }
    case "section":
      return hasAriaName(el) ? "region" : "";
    case "header":
    case "footer":
      if (el.parentElement?.closest("article, aside, main, nav, section")) return "";
      return tag === "header" ? "banner" : "contentinfo";
    default:
      return ROLE_OF_TAG.get(tag) ?? "";
  }
}

/** @param {Element} el */
const isInteractive = (el) => INTERACTIVE_ROLES.has(roleOf(el));

/** @param {Element} el */
const hasAriaName = (el) => el.matches("[aria-label], [aria-labelledby]");

/** The controls that pages often hide, and draw anew inside their label. */
const OPERATED_BY_LABEL = "[type=checkbox], [type=radio], [type=file]";
const LABELABLE_TAGS = setOf("button input meter output progress select textarea");
/** @type {HTMLLabelElement[]} */
const NO_LABELS = [];

/**
 * The labels of each control, for each document or shadow root. It lasts for one request. Reading a control's own
 * `labels` would search the whole page each time.
 * @type {Map<Node, Map<Element, HTMLLabelElement[]>>}
 */
const labelCache = new Map();

/**
 * Returns the labels of a control or a custom element.
 * @param {Element} el
 * @param {string} [tag] the element's local name, if the caller has read it already
 */
function labelsOf(el, tag = localNameOf(el)) {
  if (!LABELABLE_TAGS.has(tag) && !tag.includes("-")) return NO_LABELS;
  const root = rootOf(el);
  let byControl = labelCache.get(root);
  if (!byControl) {
    byControl = new Map();
    for (const label of root.querySelectorAll("label")) {
      const { control } = label;
      if (control) byControl.set(control, [...(byControl.get(control) ?? NO_LABELS), label]);
    }
    labelCache.set(root, byControl);
  }
  return byControl.get(el) ?? NO_LABELS;
}

/**
 * Returns what a label says. One that is hidden as a whole still counts.
 * @param {Element} label
 * @param {Element} labelled
 */
function labelText(label, labelled) {
  return label.getAttribute("aria-label") || contentOf(label, labelled, !label.checkVisibility());
}

/**
 * Returns the text of the elements whose ids an attribute lists.
 * @param {Element} el
 * @param {"aria-labelledby" | "aria-describedby"} attribute
 */
function referencedText(el, attribute) {
  const ids = el.getAttribute(attribute)?.split(/\s+/);
  if (!ids) return "";
  const referenced = ids.flatMap((id) => rootOf(el).getElementById(id) ?? []);
  return collapseSpace(referenced.map((other) => labelText(other, el)).join(" "));
}

/**
 * Returns an attribute with its white space collapsed, or "" if it is missing.
 * @param {Element} el
 * @param {string} attribute
 */
const attributeOf = (el, attribute) => collapseSpace(el.getAttribute(attribute) ?? "");

/**
 * Returns an element's accessible name, and whether that is an attribute's value rather than text that is shown.
 * @param {Element} el
 * @param {string} role
 * @param {boolean} [fromContent] whether the text inside the element may name it
 * @returns {{name: string, fromAttribute: boolean}}
 */
function computeName(el, role, fromContent = ROLES_NAMED_BY_CONTENT.has(role)) {
  const hasAttributes = el.hasAttributes();
  if (hasAttributes) {
    const referenced = referencedText(el, "aria-labelledby");
    if (referenced) return { name: referenced, fromAttribute: false };
    const takesAlt = role === "img" || role === "link" || role === "button";
    const given = attributeOf(el, "aria-label") || (takesAlt ? attributeOf(el, "alt") : "");
    if (given) return { name: given, fromAttribute: true };
  }
  const tag = localNameOf(el);
  let shown = collapseSpace(nativeName(el, tag));
  if (!shown && fromContent && tag !== "input") shown = collapseSpace(contentOf(el, el, false));
  if (shown || !hasAttributes) return { name: shown, fromAttribute: false };
  const hint = attributeOf(el, "title") || attributeOf(el, "placeholder") || attributeOf(el, "aria-placeholder");
  return { name: hint, fromAttribute: hint !== "" };
}

/**
 * Returns just the name that computeName finds.
 * @param {Element} el
 * @param {string} role
 * @param {boolean} [fromContent]
 */
const nameOf = (el, role, fromContent) => computeName(el, role, fromContent).name;

/** The child that names each of these elements. */
const CAPTION_TAGS = new Map([
  ["fieldset", "legend"],
  ["figure", "figcaption"],
  ["svg", "title"],
  ["table", "caption"],
]);

/**
 * Returns the name that HTML gives an element: by a caption, by its labels, or as the text on an input's button.
 * @param {Element} el
 * @param {string} tag
 * @returns {string}
 */
function nativeName(el, tag) {
  if (tag === "option" || tag === "optgroup") return /** @type {HTMLOptionElement} */ (el).label;
  if (CAPTION_TAGS.has(tag)) {
    const caption = el.querySelector(`:scope > ${CAPTION_TAGS.get(tag)}`);
    if (!caption) return "";
    return tag === "svg" ? (caption.textContent ?? "") : contentOf(caption, el, false);
  }
  const labels = labelsOf(el, tag);
  if (labels.length) return labels.map((label) => labelText(label, el)).join(" ");
  if (tag !== "input" || !(el instanceof HTMLInputElement) || ROLE_OF_INPUT[el.type] !== "button") return "";
  if (el.type === "file") return "Choose File";
  if (el.type === "submit") return el.value || "Submit";
  if (el.type === "reset") return el.value || "Reset";
  return el.value;
}

/**
 * Returns "^" or "_" for a raised or lowered number that follows a digit, so that $89⁹⁹ does not read as $8999.
 * @param {Element} el
 * @param {string} tag
 * @param {string} textBefore
 */
function raisedOrLoweredSign(el, tag, textBefore) {
  const last = textBefore[textBefore.length - 1];
  const followsDigit = last >= "0" && last <= "9";
  if (!followsDigit || !/^[-−+]?\d/.test(el.textContent ?? "")) return "";
  const { verticalAlign } = styleOf(el);
  if (tag === "sub" || verticalAlign === "sub") return "_";
  if (tag === "sup" || /super|top/.test(verticalAlign)) return "^";
  return "";
}

/** What is inside one of these is no part of the name of an element around it. */
const ROLES_LEFT_OUT_OF_NAMES = setOf("group menu tree listbox iframe");
/** One of these adds its value to the name of an element around it. */
const ROLES_READ_AS_VALUE = setOf("textbox searchbox combobox spinbutton slider");

/**
 * Returns the text inside an element, as it counts towards a name.
 * @param {Element} el
 * @param {Element} named the element whose name is being computed, which is left out
 * @param {boolean} includeHidden
 * @returns {string}
 */
function contentOf(el, named, includeHidden) {
  const mayGenerate = mayHaveGeneratedText(el);
  let text = mayGenerate ? generatedText(el, "::before") : "";
  eachChild(el, (child) => {
    if (isText(child)) text += child.data;
    else if (isElement(child) && child !== named) text += contentOfChild(child, named, includeHidden, text);
  });
  return mayGenerate ? text + generatedText(el, "::after") : text;
}

/**
 * Returns what one child element adds to contentOf. It has spaces around it unless it runs on with its neighbours.
 * @param {Element} child
 * @param {Element} named
 * @param {boolean} includeHidden
 * @param {string} textBefore
 * @returns {string}
 */
function contentOfChild(child, named, includeHidden, textBefore) {
  const tag = localNameOf(child);
  if (NEVER_DRAWN.has(tag)) return "";
  const { display, visibility } = styleOf(child);
  const hidden = display === "none" || visibility !== "visible" || child.getAttribute("aria-hidden") === "true";
  if (hidden && !includeHidden) return "";
  const role = roleOf(child, tag);
  if (ROLES_LEFT_OUT_OF_NAMES.has(role)) return "";

  const readAsValue = ROLES_READ_AS_VALUE.has(role);
  let ownText = readAsValue ? valueOf(child, role) : child.getAttribute("aria-label");
  if (!ownText && (role === "img" || role === "button")) ownText = nameOf(child, role);
  if (ownText) return ` ${ownText} `;

  const text = readAsValue ? "" : contentOf(child, named, includeHidden) || child.getAttribute("title") || "";
  const runsOn = tag !== "br" && (display === "inline" || display === "contents");
  return runsOn ? raisedOrLoweredSign(child, tag, textBefore) + text : ` ${text} `;
}

const SECRET_FIELD_HINT = /passw|passcode|one-?time-?code|cc-csc|(\b|_)(t?otp|2fa|mfa|cvv|cvc)(\b|_|\d)/i;

/** @type {WeakSet<Element>} A field stays secret once it was, so that a "show password" button reveals nothing here. */
const secretFields = new WeakSet();

/**
 * Reports whether a field is for a password, a one-time code or a card's security code.
 * @param {Element} el
 */
function isSecret(el) {
  if (!isField(el) || !takesText(el)) return false;
  const hints = `${el.type} ${el.autocomplete} ${el.name} ${el.id}`;
  const masked = styleOf(el).getPropertyValue("-webkit-text-security") !== "none";
  if (masked || SECRET_FIELD_HINT.test(hints)) secretFields.add(el);
  return secretFields.has(el);
}

/**
 * Returns whether an element is checked or pressed.
 * @param {Element} el
 * @returns {boolean | "mixed"}
 */
function checkedState(el) {
  if (el instanceof HTMLInputElement && (el.type === "checkbox" || el.type === "radio")) {
    return el.indeterminate ? "mixed" : el.checked;
  }
  const state = el.getAttribute("aria-checked") ?? el.getAttribute("aria-pressed");
  return state === "mixed" ? state : state === "true";
}

/**
 * Reports whether an element has a checked state, as a toggle button has too.
 * @param {Element} el
 * @param {string} role
 */
const isCheckable = (el, role) => CHECKABLE_ROLES.has(role) || (role === "button" && el.hasAttribute("aria-pressed"));

/** The vendor's tree gives a checked state as a number. */
const CHECKED_VALUES = { false: "0", true: "1", mixed: "2" };

/**
 * Returns a control's value as the tree shows it, which for a secret field is only dots.
 * @param {Element} el
 * @param {string} role
 * @returns {string}
 */
function valueOf(el, role) {
  if (isCheckable(el, role)) return CHECKED_VALUES[`${checkedState(el)}`];
  if (el instanceof HTMLSelectElement) return Array.from(el.selectedOptions, (option) => option.label).join(", ");
  if (isFileInput(el)) return Array.from(el.files ?? [], (file) => file.name).join(", ");
  if (isField(el)) {
    if (role === "button") return "";
    return isSecret(el) && el.value ? "••••" : el.value;
  }
  if (RANGE_ROLES.has(role)) {
    return el.getAttribute("aria-valuetext") ?? el.getAttribute("aria-valuenow") ?? el.getAttribute("value") ?? "";
  }
  return TEXT_ENTRY_ROLES.has(role) && el instanceof HTMLElement ? enteredText(el) : "";
}

/**
 * Returns what a field or a piece of rich text holds, even if that is secret.
 * @param {Element} el
 */
function enteredText(el) {
  return isField(el) ? el.value : /** @type {HTMLElement} */ (el).innerText.replace(/\n+$/, "");
}

/**
 * Reports whether an ARIA attribute is there, and is neither empty nor "false".
 * @param {Element} el
 * @param {string} attribute
 */
const isAriaSet = (el, attribute) => (el.getAttribute(attribute) || "false") !== "false";

/** @param {Element} el */
function isDisabled(el) {
  return el.matches(":disabled") || el.closest("[aria-disabled]")?.getAttribute("aria-disabled") === "true";
}

/** @param {Element} el */
const isReadOnly = (el) => el.matches("input[readonly], textarea[readonly], [aria-readonly=true]");

/** @param {Element} el */
function takesText(el) {
  if (el instanceof HTMLInputElement) return TEXT_INPUT_TYPES.has(el.type);
  return el instanceof HTMLTextAreaElement || (el instanceof HTMLElement && el.isContentEditable);
}

/** @param {Element} el */
const isPicker = (el) => el instanceof HTMLInputElement && PICKER_INPUT_TYPES.has(el.type);

/**
 * Reports whether an element is an input that takes files.
 * @param {Element} el
 * @returns {el is HTMLInputElement & {type: "file"}}
 */
const isFileInput = (el) => el instanceof HTMLInputElement && el.type === "file";

/** @param {Element} el */
function isSelected(el) {
  return el instanceof HTMLOptionElement ? el.selected : el.getAttribute("aria-selected") === "true";
}

const DEFAULT_HEADING_LEVEL = 2;

/** @param {Element} el */
function levelOf(el) {
  return Number(el.getAttribute("aria-level") ?? /^h(\d)$/.exec(localNameOf(el))?.[1] ?? DEFAULT_HEADING_LEVEL);
}

/**
 * Returns whether an element is expanded, or undefined if it is not one that expands.
 * @param {Element} el
 * @returns {boolean | undefined}
 */
function expandedState(el) {
  if (localNameOf(el) === "summary" && el.parentElement instanceof HTMLDetailsElement) return el.parentElement.open;
  if (el instanceof HTMLSelectElement && !el.multiple && el.size <= 1) return false;
  return el.hasAttribute("aria-expanded") ? el.getAttribute("aria-expanded") === "true" : undefined;
}
