// Working a code editor's model, which is out of this world's reach, through what every editor obeys: the keys that
// move its selection, and the events of the clipboard. The events are made here, so that the browser does nothing of
// its own for them, and so that it shows whether the editor took them.

const KEY_CODES = { a: 65, PageDown: 34, Home: 36, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 };

const IS_MAC = navigator.platform.startsWith("Mac");
const COMMAND_KEY = IS_MAC ? { metaKey: true } : { ctrlKey: true };

/**
 * Sends one event of a key, and reports whether the page took it.
 * @param {Element} el
 * @param {"keydown" | "keypress" | "keyup"} type
 * @param {KeyboardEventInit} key
 */
function sendKeyEvent(el, type, key) {
  const event = new KeyboardEvent(type, { ...key, bubbles: true, cancelable: true, composed: true });
  return !builtIns(el).dispatchEvent(event);
}

/**
 * Gives an editor the command of a key, and reports whether it took it.
 * @param {Element} el
 * @param {keyof typeof KEY_CODES} key
 * @param {KeyboardEventInit} [modifiers]
 */
function sendCommand(el, key, modifiers) {
  const init = { key, code: key === "a" ? "KeyA" : key, keyCode: KEY_CODES[key], ...modifiers };
  const taken = sendKeyEvent(el, "keydown", init);
  sendKeyEvent(el, "keyup", init);
  return taken;
}

/** Tells an editor at once that the selection was changed. The browser does so only later. */
const announceSelection = () => document.dispatchEvent(new Event("selectionchange"));

/** Some editors take note of the selection only ten times a second, and until then would paste over the last one. */
const SELECTION_THROTTLE_MS = 120;

const waitForSelectionToBeNoted = () => new Promise((resolve) => setTimeout(resolve, SELECTION_THROTTLE_MS));

/**
 * Selects all the text of a focused text box, and reports whether it is an editor that did so in its model.
 * @param {Element} el
 */
function selectAllText(el) {
  if (isCodeEditor(el) && sendCommand(el, "a", COMMAND_KEY)) return true;
  if (isField(el)) {
    el.select();
  } else {
    // An editor that draws its lines from a model maps only a selection that ends inside a line.
    if (isEditingHost(el) && hasLineBlocks(el)) document.execCommand("selectAll");
    else getSelection()?.selectAllChildren(el);
    announceSelection();
  }
  return false;
}

/**
 * Returns the text that is selected in an editor, or undefined if it does not tell. With nothing selected, many
 * editors give the caret's line.
 * @param {Element} el
 */
function copiedText(el) {
  const { taken, data } = sendClipboardEvent(el, "copy");
  if (taken) return data["text/plain"]?.replaceAll("\r\n", "\n");
  const inField = isField(el) ? el.value.slice(el.selectionStart ?? 0, el.selectionEnd ?? 0) : "";
  return inField || undefined;
}

/**
 * Selects all the text of a focused code editor and returns it, or undefined if the editor does not tell.
 * @param {Element} el
 */
function selectAndCopyAll(el) {
  selectAllText(el);
  const text = copiedText(el);
  // That is the line which an empty editor gives for want of a selection.
  return text === "\n" ? "" : text;
}

/**
 * Reports whether what looked like rich text turns out to have a model of plain text. That is then all selected.
 * @param {Element} el
 */
function actsAsCodeEditor(el) {
  if (!sendCommand(el, "a", COMMAND_KEY)) return false;
  const { taken, data } = sendClipboardEvent(el, "copy");
  if (taken && data["text/plain"] && !data["text/html"]) provenCodeEditors.add(el);
  return provenCodeEditors.has(el);
}

/**
 * Puts the caret at one end of what is selected in an editor.
 * @param {Element} el
 * @param {"ArrowLeft" | "ArrowRight"} key
 */
function collapseSelection(el, key) {
  if (sendCommand(el, key) || isField(el)) return;
  getSelection()?.modify("move", key === "ArrowLeft" ? "backward" : "forward", "character");
}

/**
 * Returns all the text of a focused code editor, or undefined if it does not tell. The caret is then at the end.
 * @param {Element} el
 */
function wholeText(el) {
  const text = selectAndCopyAll(el);
  collapseSelection(el, "ArrowRight");
  return text;
}

/**
 * Returns the text before the caret of a focused code editor, or undefined if it does not tell. The caret stays.
 * @param {Element} el
 */
function textBeforeCaret(el) {
  if (!sendCommand(el, IS_MAC ? "ArrowUp" : "Home", { ...COMMAND_KEY, shiftKey: true })) return undefined;
  const text = copiedText(el);
  collapseSelection(el, "ArrowRight");
  return text;
}

/** @param {string} text */
const countLines = (text) => text.split("\n").length;

/** @param {string} text */
const countCharacters = (text) => [...new Intl.Segmenter().segment(text)].length;

/** A way of more lines than this is gone by pages, which are shorter on any screen. */
const LINES_FOR_PAGING = 150;
/** A selection that has not come right after this many corrections never will, as when its end is in a fold. */
const MAX_CORRECTIONS = 60;

/**
 * Selects the text that follows an editor's caret, and reports whether that came right. Lines may be wrapped or
 * folded, so the selection is read back and corrected until it is the text.
 * @param {Element} el
 * @param {string} wanted
 */
function extendSelection(el, wanted) {
  /** @type {(key: keyof typeof KEY_CODES, times: number) => void} */
  const extend = (key, times) => {
    for (let i = 0; i < times; i++) sendCommand(el, key, { shiftKey: true });
  };
  /** @type {string | undefined} */
  let selected = "";
  for (let i = 0; i < MAX_CORRECTIONS && selected !== undefined && selected !== wanted; i++) {
    const missingLines = countLines(wanted) - countLines(selected);
    if (missingLines > LINES_FOR_PAGING) extend("PageDown", Math.floor(missingLines / LINES_FOR_PAGING) * 2);
    else if (missingLines > 0) extend("ArrowDown", missingLines);
    else if (missingLines < -1) extend("ArrowUp", -missingLines - 1);
    else if (selected.length < wanted.length) extend("ArrowRight", countCharacters(wanted.slice(selected.length)));
    else extend("ArrowLeft", countCharacters(selected.slice(wanted.length)));
    selected = copiedText(el);
  }
  return selected === wanted;
}

/**
 * Selects a range of the whole text of a focused code editor, and reports whether that came right.
 * @param {Element} el
 * @param {string} text
 * @param {number} start
 * @param {number} end
 */
function selectInEditor(el, text, start, end) {
  selectAllText(el);
  collapseSelection(el, "ArrowLeft");
  if (!extendSelection(el, text.slice(0, start))) return false;
  if (start > 0) collapseSelection(el, "ArrowRight");
  return extendSelection(el, text.slice(start, end));
}

/**
 * Returns all the text of a text box that is no plain field, or undefined for any other element. A code editor gets
 * the focus for that, and its caret moves to the end.
 * @param {Element} target the text box, or an element around it
 */
function editorValue(target) {
  const el = textBoxIn(target) ?? target;
  if (!isCodeEditor(el)) {
    if (!isEditingHost(el)) return undefined;
    if (!showsOnlyPart(el)) return enteredText(el).toWellFormed();
  }
  takeFocus(resolvedElement(el));
  const text = wholeText(el) ?? (showsOnlyPart(el) ? undefined : enteredText(el));
  if (text !== undefined) return text.toWellFormed();
  throw new Refusal(
    `${describeElement(el)} may show only a part of its text, and copies none; innerText has that part`,
  );
}
