// Accessible names, by ARIA's rules as Chromium applies them.

/** @param {Element} el */
const hasAriaName = (el) => builtIns(el).matches("[aria-label], [aria-labelledby]");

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
  return builtIns(label).getAttribute("aria-label") || contentOf(label, labelled, !builtIns(label).checkVisibility());
}

/**
 * Returns the text of the elements whose ids an attribute lists.
 * @param {Element} el
 * @param {"aria-labelledby" | "aria-describedby"} attribute
 */
function referencedText(el, attribute) {
  const ids = builtIns(el).getAttribute(attribute)?.split(/\s+/);
  if (!ids) return "";
  const referenced = ids.flatMap((id) => rootOf(el).getElementById(id) ?? []);
  return collapseSpace(referenced.map((other) => labelText(other, el)).join(" "));
}

/**
 * Returns an attribute with its white space collapsed, or "" if it is missing.
 * @param {Element} el
 * @param {string} attribute
 */
const attributeOf = (el, attribute) => collapseSpace(builtIns(el).getAttribute(attribute) ?? "");

/**
 * Returns an element's accessible name, and whether that is an attribute's value rather than text that is shown.
 * @param {Element} el
 * @param {string} role
 * @param {boolean} [fromContent] whether the text inside the element may name it
 * @returns {{name: string, fromAttribute: boolean}}
 */
function computeName(el, role, fromContent = ROLES_NAMED_BY_CONTENT.has(role)) {
  const hasAttributes = builtIns(el).hasAttributes();
  const given = hasAttributes && givenName(el, role);
  if (given) return given;
  const tag = localNameOf(el);
  let shown = collapseSpace(nativeName(el, tag));
  if (!shown && fromContent && tag !== "input") shown = collapseSpace(contentOf(el, el, false));
  if (shown || !hasAttributes) return { name: shown, fromAttribute: false };
  const hint = attributeOf(el, "title") || attributeOf(el, "placeholder") || attributeOf(el, "aria-placeholder");
  return { name: hint, fromAttribute: hint !== "" };
}

/**
 * Returns the name that an element's attributes give it in the place of its text, if they do.
 * @param {Element} el
 * @param {string} role
 */
function givenName(el, role) {
  const referenced = referencedText(el, "aria-labelledby");
  if (referenced) return { name: referenced, fromAttribute: false };
  const takesAlt = role === "img" || role === "link" || role === "button";
  const name = attributeOf(el, "aria-label") || (takesAlt ? attributeOf(el, "alt") : "");
  return name ? { name, fromAttribute: true } : undefined;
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
  if (!followsDigit || !/^[-−+]?\d/.test(builtIns(el).textContent ?? "")) return "";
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
 * The text of an element that is being gathered for a name.
 * @typedef {{el: Element, text: string, runsOn: boolean, mayGenerate: boolean}} Content
 */

/**
 * Starts to gather an element's text.
 * @param {Element} el
 * @param {boolean} runsOn whether it runs on with its neighbours, with no space between
 * @returns {Content}
 */
function startContent(el, runsOn) {
  const mayGenerate = mayHaveGeneratedText(el);
  return { el, text: mayGenerate ? generatedText(el, "::before") : "", runsOn, mayGenerate };
}

/** @param {Content} content */
const endContent = ({ el, text, mayGenerate }) => (mayGenerate ? text + generatedText(el, "::after") : text);

/**
 * Returns the text inside an element, as it counts towards a name.
 * @param {Element} el
 * @param {Element} named the element whose name is being computed, which is left out
 * @param {boolean} includeHidden
 * @returns {string}
 */
function contentOf(el, named, includeHidden) {
  const content = startContent(el, false);
  /** @type {(node: Node, parent: Content) => Content | undefined} */
  const enter = (node, parent) => {
    if (isText(node)) parent.text += node.data;
    else if (isElement(node) && node !== named) return enterContent(node, parent, includeHidden);
    return undefined;
  };
  traverse(el, content, enter, leaveContent);
  return endContent(content);
}

/**
 * Starts on a child element for contentOf. It adds a child that has a text of its own, and does not look inside that.
 * @param {Element} child
 * @param {Content} parent
 * @param {boolean} includeHidden
 */
function enterContent(child, parent, includeHidden) {
  const tag = localNameOf(child);
  if (NEVER_DRAWN.has(tag)) return undefined;
  const { display, visibility } = styleOf(child);
  const hidden = display === "none" || visibility !== "visible" || isAriaHidden(child);
  if (hidden && !includeHidden) return undefined;
  const role = roleOf(child, tag);
  if (ROLES_LEFT_OUT_OF_NAMES.has(role)) return undefined;

  const readAsValue = ROLES_READ_AS_VALUE.has(role);
  const runsOn = tag !== "br" && role !== "button" && (display === "inline" || display === "contents");
  let ownText = readAsValue ? valueOf(child, role) : builtIns(child).getAttribute("aria-label");
  if (!ownText && role === "img") ownText = nameOf(child, role);
  if (!ownText && role === "button") ownText = givenName(child, role)?.name || nativeName(child, tag);
  if (ownText) parent.text += ` ${ownText} `;
  else if (!readAsValue) return startContent(child, runsOn);
  else if (!runsOn) parent.text += " ";
  return undefined;
}

/**
 * Adds the text of a child element to that of its parent.
 * @param {Content} content
 * @param {Content} parent
 */
function leaveContent(content, parent) {
  const { el, runsOn } = content;
  const text = endContent(content) || builtIns(el).getAttribute("title") || "";
  parent.text += runsOn ? raisedOrLoweredSign(el, localNameOf(el), parent.text) + text : ` ${text} `;
}
