// Many pages cancel every drop, only to keep the browser from opening the file. So a page has taken dropped files
// only if it has asked for them, which only the page's world can see.

/** @type {Wrapper} */
const announcingFiles = (original, args) => {
  const result = original(args);
  announce("cuad:files-read");
  return result;
};

for (const method of ["getAsFile", "getAsFileSystemHandle", "webkitGetAsEntry"]) {
  hook(DataTransferItem.prototype, method, announcingFiles);
}
const filesGetter = /** @type {Function} */ (Object.getOwnPropertyDescriptor(DataTransfer.prototype, "files")?.get);
Object.defineProperty(DataTransfer.prototype, "files", {
  get: /** @type {() => unknown} */ (wrapped(filesGetter, announcingFiles)),
});

// After this call no listener of cuad's runs, so it is the last chance to keep the browser from opening the file.
const DRAG_EVENT_PROTOTYPE = DragEvent.prototype;
hook(Event.prototype, "stopImmediatePropagation", (original, args, event) => {
  if (isPrototypeOf(DRAG_EVENT_PROTOTYPE, event)) announce("cuad:drag-event-stopped");
  return original(args);
});
