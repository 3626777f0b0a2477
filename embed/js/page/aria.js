// Roles, values and states, by ARIA's rules as Chromium applies them.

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
const isEditingHost = (el) => isEditable(el) && !isEditable(builtIns(el).parentElement);

/** @param {Element | null} el */
const isEditable = (el) => el instanceof HTMLElement && builtIns(el).isContentEditable;

/** @param {Element} el */
const isAriaHidden = (el) => builtIns(el).getAttribute("aria-hidden") === "true";

/**
 * Returns an element's role, or "" for one that is only layout.
 * @param {Element} el
 * @param {string} [tag] the element's local name, if the caller has read it already
 * @returns {string}
 */
function roleOf(el, tag = localNameOf(el)) {
  if ((tag === "object" || tag === "embed" || tag === "frame") && reported.frameIds.has(el)) return "iframe";
  if (builtIns(el).hasAttributes()) {
    const attribute = builtIns(el).getAttribute("role");
    const role = attribute && tag !== "iframe" ? explicitRole(el, attribute) : undefined;
    if (role !== undefined) return role;
    if (builtIns(el).hasAttribute("contenteditable") && isEditingHost(el)) return "textbox";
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
  return removesRole && !builtIns(el).matches("a[href], button, input, select, textarea") ? "" : undefined;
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
      const row = el.parentElement;
      return scope !== "col" && row && builtIns(row).querySelector("td") ? "rowheader" : "columnheader";
    }
    case "section":
      return hasAriaName(el) ? "region" : "";
    case "header":
    case "footer":
      if (el.matches(":is(article, aside, main, nav, section) *")) return "";
      return tag === "header" ? "banner" : "contentinfo";
    default:
      return ROLE_OF_TAG.get(tag) ?? "";
  }
}

/** @param {Element} el */
const isInteractive = (el) => INTERACTIVE_ROLES.has(roleOf(el));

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
  const state = builtIns(el).getAttribute("aria-checked") ?? builtIns(el).getAttribute("aria-pressed");
  return state === "mixed" ? state : state === "true";
}

/**
 * Reports whether an element has a checked state, as a toggle button has too.
 * @param {Element} el
 * @param {string} role
 */
const isCheckable = (el, role) =>
  CHECKABLE_ROLES.has(role) || (role === "button" && builtIns(el).hasAttribute("aria-pressed"));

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
    return isSecret(el) && el.value ? "••••" : enteredText(el);
  }
  if (RANGE_ROLES.has(role)) {
    return (
      builtIns(el).getAttribute("aria-valuetext") ??
      builtIns(el).getAttribute("aria-valuenow") ??
      builtIns(el).getAttribute("value") ??
      ""
    );
  }
  return TEXT_ENTRY_ROLES.has(role) && el instanceof HTMLElement ? enteredText(el) : "";
}

/**
 * Returns what a field or a piece of rich text holds, even if that is secret. Of a code editor it is what is drawn.
 * @param {Element} el
 */
function enteredText(el) {
  const view = editorViewOf(el);
  if (view) return drawnText(view);
  return isField(el) ? el.value : richText(el);
}

/**
 * Reports whether an ARIA attribute is there, and is neither empty nor "false".
 * @param {Element} el
 * @param {string} attribute
 */
const isAriaSet = (el, attribute) => (builtIns(el).getAttribute(attribute) || "false") !== "false";

/** @param {Element} el */
function isDisabled(el) {
  if (builtIns(el).matches(":disabled")) return true;
  const marked = builtIns(el).closest("[aria-disabled]");
  return marked !== null && builtIns(marked).getAttribute("aria-disabled") === "true";
}

/** @param {Element} el */
const isReadOnly = (el) => builtIns(el).matches("input[readonly], textarea[readonly], [aria-readonly=true]");

/** @param {Element} el */
function takesText(el) {
  if (el instanceof HTMLInputElement) return TEXT_INPUT_TYPES.has(el.type);
  return el instanceof HTMLTextAreaElement || isEditable(el) || hasEditContext(el);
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
  return el instanceof HTMLOptionElement ? el.selected : builtIns(el).getAttribute("aria-selected") === "true";
}

const DEFAULT_HEADING_LEVEL = 2;

/** @param {Element} el */
function levelOf(el) {
  return Number(
    builtIns(el).getAttribute("aria-level") ?? /^h(\d)$/.exec(localNameOf(el))?.[1] ?? DEFAULT_HEADING_LEVEL,
  );
}

/**
 * Returns whether an element is expanded, or undefined if it is not one that expands.
 * @param {Element} el
 * @returns {boolean | undefined}
 */
function expandedState(el) {
  if (localNameOf(el) === "summary" && el.parentElement instanceof HTMLDetailsElement) return el.parentElement.open;
  if (el instanceof HTMLSelectElement && !el.multiple && el.size <= 1) return false;
  return builtIns(el).hasAttribute("aria-expanded") ? builtIns(el).getAttribute("aria-expanded") === "true" : undefined;
}
