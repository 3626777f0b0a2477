// A block editor has an editable element for each paragraph, heading or item. So text of several lines may end up in
// new blocks beside the one in which it was entered.

/**
 * Reports whether an editable element is itself a paragraph or a heading, which has no room for others inside.
 * @param {Element} el
 */
const isOneBlock = (el) => builtIns(el).matches("p, h1, h2, h3, h4, h5, h6, figcaption");

/**
 * Returns the editable elements that the page has added during an entry into rich text.
 * @param {Entry} entry
 */
function newBlocks(entry) {
  if (entry.kind !== "rich") return [];
  const added = addedElsewhere(entry).filter(isElement);
  const candidates = added.flatMap((outer) => [outer, ...builtIns(outer).querySelectorAll("[contenteditable]")]);
  return [...new Set(candidates)].filter((block) => isEditingHost(block) && block !== entry.el && isVisible(block));
}

/**
 * Returns the text of an entry's element and of the new blocks, in the order of the page.
 * @param {Entry} entry
 */
function textWithNewBlocks(entry) {
  const blocks = [entry.el, ...newBlocks(entry)];
  blocks.sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
  return blocks.map(enteredText).filter(Boolean).join("\n");
}
