// Selecting a range of an element's text. Go finds the range in the text that this file gives it.

/**
 * Returns the text of a target that can be selected, and the pieces that hold it if it is in the document.
 * @param {Target} target
 * @returns {{resolved: Resolved, text: string, pieces?: TextPiece[], inModel?: boolean}}
 */
function textOfTarget(target) {
  const control = resolveControl(target);
  const textBox = resolveTextBox(target);
  // An element around an editor may have text of its own to select.
  const resolved = isCodeEditor(textBox.el) && takesUpMostOf(textBox.el, control.el) ? textBox : control;
  const { el } = resolved;
  if (isCodeEditor(el) && (editorViewOf(el) || showsOnlyPart(el))) {
    return { resolved, text: editorValue(el) ?? "", inModel: true };
  }
  if (isField(el)) return { resolved, text: el.value.toWellFormed() };
  const run = target.index === undefined ? undefined : itemAt(target.index).textNodes;
  const pieces = run ?? textPieces(el);
  return { resolved, text: pieces.map(selectableData).join("").toWellFormed(), pieces };
}

/**
 * Returns the text of a piece with a space for each character that is drawn as one, so that all offsets stay.
 * @param {TextPiece} piece
 */
function selectableData(piece) {
  if (piece === "\n") return piece;
  return piece.data.replace(collapsesSpace(piece) ? /[\t\r\n\u00a0]/g : /\u00a0/g, " ");
}

/**
 * Returns the text in which Go looks for what to select.
 * @param {Target} target
 */
function selectableText(target) {
  const { resolved, text } = textOfTarget(target);
  const { el } = resolved;
  const keepsAllSpace = isField(el) || isCodeEditor(el) || keepsSpace(el);
  return { name: resolved.describe(), text, collapsed: !keepsAllSpace };
}

/**
 * Selects a range of the text that selectableText returned. An empty range places the caret.
 * @param {Target & {text: string, start: number, end: number}} request
 */
async function selectRange(request) {
  const { start, end } = request;
  const { resolved, text, pieces = [], inModel } = textOfTarget(request);
  const { el, describe } = resolved;
  actionElement = el;
  if (text !== request.text)
    throw new Refusal(`the text of ${describe()} has just changed; observe it before you select`);

  if (takesText(el)) takeFocus(resolved);
  else builtIns(/** @type {HTMLElement} */ (focusedElement() ?? el)).blur();
  if (inModel) {
    if (selectInEditor(el, text, start, end)) return;
    throw new Refusal(`${describe()} did not take the selection; if the text is in a fold, open that, or use setValue`);
  }
  if (isField(el)) {
    el.setSelectionRange(start, end);
    return;
  }
  const from = positionInPieces(pieces, start, start < end ? "next" : "either");
  const to = start < end ? positionInPieces(pieces, end, "either") : from;
  getSelection()?.setBaseAndExtent(...from, ...to);
  announceSelection();
  if (!isEditable(el)) return;
  const selected = String(getSelection());
  await waitForSelectionToBeNoted();
  if (String(getSelection()) !== selected) throw new TemporaryRefusal(`${describe()} changed the selection again`);
}

/**
 * Turns an offset in the joined text of some pieces into a node and an offset in that node. An offset between two
 * nodes is in both. The start of a range is in the next one, so that the range has nothing of what comes before.
 * @param {TextPiece[]} pieces
 * @param {number} offset
 * @param {"next" | "either"} side
 * @returns {[Text, number]}
 */
function positionInPieces(pieces, offset, side) {
  let remaining = offset;
  /** @type {Text | undefined} */
  let last;
  for (const piece of pieces) {
    if (piece !== "\n") {
      if (remaining < piece.length || (remaining === piece.length && side === "either")) {
        return [piece, Math.max(remaining, 0)];
      }
      last = piece;
    } else if (remaining === 0 && last && side === "next") {
      break; // The range starts with this line break.
    }
    remaining -= dataOf(piece).length;
  }
  if (!last) throw new Refusal("there is no text to select");
  return [last, last.length];
}
