// Getting a field ready for real input, and reading back what it then holds.

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */
/** @param {Element} el @returns {el is Field} */
const isField = (el) => el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement;

/** The control that an aim means, through its label. @param {Aim} aim @returns {Mark} */
function controlAt(aim) {
  const mark = markOf(aim);
  const label = INTERACTIVE.has(roleOf(mark.el)) ? null : mark.el.closest("label");
  const el = label?.control ?? mark.el;
  current = el;
  return el === mark.el ? mark : { el, rects: () => rectsOf(el), name: () => tagOf(el) };
}

/** @param {Mark} mark */
function checkWritable(mark) {
  checkEnabled(mark);
  if (isReadOnly(mark.el)) throw new Problem(`${mark.name()} is read-only`, true);
}

/** A field has to be in a person's reach, but may lie under its own placeholder or styling. @param {Mark} mark */
function checkInReach(mark) {
  if (!isVisible(mark.el)) throw new Problem(`${mark.name()} is not visible`, true);
  const { points, cover } = reachablePoints(mark);
  if (points.length || !cover || encloses(mark.el, cover) || encloses(cover, mark.el)) return;
  if (mark.el.parentElement === document.body || !mark.el.parentElement?.contains(cover) || cover.getBoundingClientRect().height > mark.rects()[0].height * 2) {
    throw obstruction(mark, cover);
  }
}

/** @param {Mark} mark */
function takeFocus({ el, name }) {
  const host = closest(el, isEditingHost) ?? el;
  if (focusedElement() !== host || !document.hasFocus()) /** @type {HTMLElement} */ (host).focus();
  if (!encloses(host, focusedElement()) && host !== document.documentElement && host !== document.body) {
    throw new Problem(`${name()} ${isVisible(el) ? "does not take the focus" : "is not visible"}`, true);
  }
}

/** @param {Element} el */
function announce(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {HTMLSelectElement} select @param {HTMLOptionElement[]} chosen */
function chooseOptions(select, chosen) {
  const mark = { el: select, rects: () => rectsOf(select), name: () => tagOf(select) };
  checkEnabled(mark);
  checkInReach(mark);
  const disabled = chosen.find(isDisabled);
  if (disabled) throw new Problem(`the option ${JSON.stringify(disabled.label)} is disabled`, true);
  if (chosen.length > 1 && !select.multiple) throw new Problem(`${mark.name()} takes only one option`);
  select.focus();
  select.selectedIndex = -1;
  for (const option of chosen) option.selected = true;
  const values = chosen.map((option) => option.value);
  announce(select);
  if (select.isConnected && !values.every((value) => [...select.selectedOptions].some((option) => option.value === value))) {
    throw new Problem(`the page set ${mark.name()} back to ${JSON.stringify(valueOf(select, ""))}`);
  }
  return values;
}

/** Chooses the option that was last aimed at. */
function chooseCurrentOption() {
  const select = current?.closest("select");
  if (!select?.isConnected) throw new Problem("the option is no longer on the page", true);
  chooseOptions(select, [/** @type {HTMLOptionElement} */ (current)]);
}

/** @param {Aim & {options: {text?: string, value?: string, label?: string, index?: number}[]}} request */
function selectOptions(request) {
  const { el, name } = controlAt(request);
  if (!(el instanceof HTMLSelectElement)) throw new Problem(`${name()} is not a <select>; click it, and then the option`);
  const all = [...el.options];
  const chosen = request.options.map(({ text, value, label, index }) => {
    const fits = (/** @type {HTMLOptionElement} */ o) => (value ?? o.value) === o.value && (label ?? o.label) === o.label && (index ?? o.index) === o.index;
    // The tree shows labels, and a selector's user knows values.
    const [byLabel, byValue] = [all.find((o) => o.label === text), all.find((o) => o.value === text)];
    const option = text === undefined ? all.find(fits) : request.steps ? (byValue ?? byLabel) : (byLabel ?? byValue);
    if (option) return option;
    const offered = all.slice(0, 50).map((o) => JSON.stringify(o.label));
    throw new Problem(`${name()} has no option ${JSON.stringify(text ?? label ?? value ?? index)}; it offers ${offered.join(", ") || "none"}`, all.length < 2);
  });
  return chooseOptions(el, chosen);
}

/** Refuses text that a field would silently cut or drop. @param {Mark} mark @param {string} text @param {number} kept how much of its value stays */
function checkFits({ el, name }, text, kept, byKeys = false) {
  if (!isField(el)) return;
  // A code's boxes take a key each and pass the focus on, which shows only afterwards.
  if (!byKeys && el.maxLength >= 0 && kept + text.length > el.maxLength) throw new Problem(`${name()} takes at most ${el.maxLength} characters, not ${kept + text.length}`);
  if (el instanceof HTMLInputElement && /[\r\n]/.test(text)) throw new Problem(`${name()} takes one line; to submit it, use pressKey("Return")`);
  if (el.type === "number" && (kept ? /[^\d.e+-]/i.test(text) : Number.isNaN(Number(text)))) throw new Problem(`${name()} takes a number, not ${JSON.stringify(text)}`);
}

/**
 * Does all of setValue that needs no real input, and says what is left to do.
 * @param {Aim & {text: string}} request
 */
function beginFill(request) {
  const mark = controlAt(request);
  const { el, name } = mark;
  const { text } = request;
  if (el instanceof HTMLSelectElement) return selectOptions({ ...request, options: [{ text }] }), { next: "nothing" };
  if (isCheckable(el, roleOf(el)) && !request.steps) return { next: "check" };
  if (!takesText(el) && !isPicked(el)) throw new Problem(`${request.steps ? name() : `Accessibility element ${request.index}, ${name()},`} has no settable value`);
  checkWritable(mark);
  checkFits(mark, text, 0);
  if (!request.force) checkInReach(mark);
  takeFocus(mark);
  if (el instanceof HTMLInputElement && isPicked(el)) {
    const probe = /** @type {HTMLInputElement} */ (el.cloneNode());
    probe.value = text;
    if (probe.value !== text && !(el.type === "color" && probe.value === text.toLowerCase())) {
      const shapes = { date: "2030-01-31", time: "13:45", "datetime-local": "2030-01-31T13:45", month: "2030-01", week: "2030-W05", color: "#00ff00" };
      throw new Problem(`${name()} does not take ${JSON.stringify(text)}; it takes a value like ${Reflect.get(shapes, el.type) ?? `${probe.value}, within its range and steps`}`);
    }
    el.value = text;
    announce(el);
    return { next: "verify" };
  }
  if (isField(el)) el.select();
  else getSelection()?.selectAllChildren(el);
  noteCaret(el);
  return { next: text || heldBy(el) ? "type" : "nothing", secret: isSecret(el) };
}

/** @param {Element} el */
const heldBy = (el) => (isField(el) ? el.value : /** @type {HTMLElement} */ (el).innerText.replace(/\n+$/, ""));

/** @param {Element} el */
const holding = (el) => `${tagOf(el)} now holds ${isSecret(el) ? "something else" : JSON.stringify(heldBy(el).slice(0, 200))}`;

/** @type {string | undefined} what the field held before typing, if the typing has to change that */
let heldBefore;

/** Returns a note if the page only reformatted the text. @param {{text: string}} request */
function endFill({ text }) {
  if (!current?.isConnected) return "";
  mendCaret(current, text);
  const held = heldBy(current);
  const lines = (/** @type {string} */ s) => (current && isField(current) ? s.replace(/\r\n?/g, "\n") : squeeze(s));
  const essence = (/** @type {string} */ s) => s.toLowerCase().replace(/[^\p{L}\p{N}.]/gu, "");
  if (lines(held) === lines(text)) return "";
  const holds = holding(current);
  if (essence(text) && essence(held) === essence(text) && held.startsWith("-") === text.startsWith("-")) return `the page reformatted the value: ${holds}`;
  throw new Problem(`the value was entered, but the page changed it: ${holds}`);
}

/**
 * Gives the focus to the aim, or says which frame has it.
 * @param {Aim & {text?: string, typing?: boolean, keys?: boolean}} request
 */
function beginInput(request) {
  const aimed = request.index !== undefined || request.steps;
  const focused = focusedElement() ?? document.documentElement;
  if (!aimed && roleOf(focused) === "iframe") return { frame: adopted.frames.get(focused) ?? "unknown" };
  const mark = aimed ? controlAt(request) : { el: (current = focused), rects: () => [], name: () => `the focused element ${tagOf(focused).split(" ")[0]}` };
  const { el } = mark;
  if (roleOf(el) === "iframe") return takeFocus(mark), { frame: adopted.frames.get(el) ?? "unknown" };
  if (aimed) checkEnabled(mark);
  if (request.typing) {
    if (!takesText(el) && !(isPicked(el) && request.steps)) throw new Problem(`${mark.name()} takes no text; give a text field's index, or use pressKey`);
    checkWritable(mark);
    if (aimed && mark.rects()[0]?.width > 4) checkInReach(mark); // code editors type into a speck
  }
  if (aimed && el !== focused) {
    takeFocus(mark);
    if (isField(el) && el.selectionStart !== null) el.setSelectionRange(el.value.length, el.value.length);
    else if (takesText(el)) getSelection()?.modify("move", "forward", "documentboundary");
  } else if (aimed) takeFocus(mark);
  const replaced = String(getSelection()).length;
  const keys = request.keys || (isField(el) && el.maxLength === 1); // one box of a code
  if (request.typing && isField(el) && !isPicked(el)) checkFits(mark, request.text ?? "", el.value.length - replaced, keys);
  heldBefore = request.typing && request.text && !replaced && mark.rects()[0]?.width > 4 ? heldBy(el) : undefined;
  noteCaret(el);
  sawInput = false;
  invalid = undefined;
  addEventListener("input", noteInput, true);
  return { secret: isSecret(el), keys };
}

let sawInput = false;
const noteInput = () => (sawInput = true);

/** Returns a note if the field does not hold what was typed, which may be the page's way of taking it. @param {{text: string}} request */
function endInput({ text }) {
  if (!current?.isConnected) return "";
  mendCaret(current, text);
  const held = heldBy(current);
  if (held === heldBefore && !sawInput) throw new Problem(`${tagOf(current)} did not take the text: the page blocked it`);
  const readable = takesText(current) && encloses(current, focusedElement()) && rectsOf(current)[0]?.width > 4;
  if (!readable || text.includes("\t") || squeeze(held).includes(squeeze(text))) return "";
  if (isField(current) && held.length === current.maxLength) throw new Problem(`the text was cut at ${held.length} characters: ${holding(current)}`);
  return `the page changed what was typed: ${holding(current)}`;
}

/** @param {Aim & {checked?: boolean}} request with the state that is wanted, if any */
function isChecked(request) {
  const { el, name } = controlAt(request);
  if (!isCheckable(el, roleOf(el))) throw new Problem(`${name()} is not a checkbox, a radio button or a switch`);
  if (request.checked === false && el.matches("input[type=radio]:checked")) throw new Problem(`${name()} is a radio button; check another of its group instead`);
  return checkedState(el) === true;
}

/** The state of the element that was just clicked, or null if that is gone. */
function stillChecked() {
  const el = current?.closest("label")?.control ?? current;
  return el?.isConnected ? checkedState(el) === true : null;
}

/** @param {Aim & {text: string, prefix?: string, suffix?: string, selectionType?: string}} request */
function selectText(request) {
  const mark = controlAt(request);
  const { el } = mark;
  const { text, prefix = "", suffix = "", selectionType } = request;
  const walker = document.createTreeWalker(el, NodeFilter.SHOW_TEXT);
  /** @type {Text[]} */
  const texts = (request.index !== undefined && itemAt(request.index).texts) || [];
  if (!texts.length) while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
  const whole = isField(el) ? el.value : texts.map((node) => node.data).join("");
  const loose = (/** @type {string} */ s) => s.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  const found = [...whole.matchAll(new RegExp(`(?<=${loose(prefix)})${loose(text)}(?=${loose(suffix)})`, "g"))];
  if (found.length !== 1) throw new Problem(`${mark.name()} has ${JSON.stringify(text)} ${found.length ? `${found.length} times; give a prefix or a suffix` : "nowhere"}`);
  const [from, to] = [found[0].index, found[0].index + found[0][0].length];
  const [start, end] = selectionType === "cursor_before" ? [from, from] : selectionType === "cursor_after" ? [to, to] : [from, to];
  if (takesText(el)) takeFocus(mark);
  else /** @type {HTMLElement | null} */ (focusedElement())?.blur();
  if (isField(el)) return el.setSelectionRange(start, end);
  /** @param {number} offset @returns {[Text, number]} */
  const position = (offset) => {
    const node = texts.find((candidate) => offset <= candidate.length || ((offset -= candidate.length), false)) ?? texts[0];
    return [node, offset];
  };
  getSelection()?.setBaseAndExtent(...position(start), ...position(end));
}

/**
 * Fires a clipboard event on the runtime's own clipboard, which is not the desktop's.
 * @param {{type: "copy" | "cut" | "paste", data?: Record<string, string>}} request
 */
function clipboardEvent({ type, data = {} }) {
  const el = focusedElement() ?? document.body;
  const clipboardData = new DataTransfer();
  for (const [mime, text] of Object.entries(data)) clipboardData.setData(mime, text);
  const selected = isSecret(el) ? "" : String(getSelection());
  const handled = !el.dispatchEvent(new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }));
  if (type !== "paste") {
    if (type === "cut" && !handled && selected) document.execCommand("delete");
    return handled ? Object.fromEntries(clipboardData.types.map((mime) => [mime, clipboardData.getData(mime)])) : selected ? { "text/plain": selected } : {};
  }
  if (handled) return {};
  const rich = data["text/html"] && !isField(el);
  const text = data["text/plain"] ?? "";
  const mark = { el, rects: () => [], name: () => tagOf(el).split(" ")[0] };
  if (!takesText(el)) throw new Problem(`the focused element ${mark.name()} takes no pasted text`);
  checkWritable(mark);
  if (isField(el)) checkFits(mark, text, el.value.length - selected.length);
  if (text && !document.execCommand(rich ? "insertHTML" : "insertText", false, rich ? data["text/html"] : text)) throw new Problem(`${mark.name()} did not take the text`);
  return {};
}
