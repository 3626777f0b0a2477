// The browser cannot be given files for a picker of the File System Access API. So the picker that opens files is
// played by a file input, whose chooser the script can answer. The page gets handles that can only be read, since
// an upload is all that the user approves.

const pickerNatives = {
  createElement: document.createElement.bind(document),
  listen: unbound(EventTarget.prototype.addEventListener),
  click: unbound(HTMLElement.prototype.click),
  filesOf: getterOf(HTMLInputElement.prototype, "files"),
  create: Object.create,
  defineProperty: Object.defineProperty,
  handlePrototype: window.FileSystemFileHandle?.prototype,
};

/** Cancels the picker that is waiting for files, if there is one. */
let cancelFilePicker = () => {};

// A person would have closed the picker before the next click, and a page may ignore its button until then.
addEventListener("pointerdown", () => cancelFilePicker(), { capture: true, passive: true });

/**
 * Returns a handle through which a file can be read.
 * @param {File} file
 */
function readOnlyHandle(file) {
  /** @param {{mode?: string}} [wanted] */
  const permission = async (wanted) => (wanted?.mode === "readwrite" ? "denied" : "granted");
  const refuseWriting = async () => {
    throw new native.DOMException("A file that cuad has uploaded cannot be written to.", "NotAllowedError");
  };
  /** @type {Record<string, unknown>} */
  const members = {
    kind: "file",
    name: file.name,
    getFile: async () => file,
    isSameEntry: async (/** @type {unknown} */ other) => other === handle,
    queryPermission: permission,
    requestPermission: permission,
    createWritable: refuseWriting,
    move: refuseWriting,
    remove: refuseWriting,
  };
  const handle = pickerNatives.create(pickerNatives.handlePrototype);
  const names = native.keys(members);
  // As on a real handle, none is enumerable, so the handle can be put in a database without an error.
  for (let i = 0; i < names.length; i++) pickerNatives.defineProperty(handle, names[i], { value: members[names[i]] });
  return handle;
}

/** @param {boolean} multiple */
function pickFiles(multiple) {
  cancelFilePicker();
  return new native.Promise((resolve, reject) => {
    const input = pickerNatives.createElement("input");
    input.type = "file";
    input.multiple = multiple;
    cancelFilePicker = () => {
      input.disabled = true; // This also keeps the input alive for as long as the picker is open.
      reject(new native.DOMException("The user aborted a request.", "AbortError"));
    };
    pickerNatives.listen(input, "change", () => {
      const files = pickerNatives.filesOf(input);
      const handles = [];
      for (let i = 0; i < files.length; i++) handles[i] = readOnlyHandle(files[i]);
      resolve(handles);
    });
    pickerNatives.click(input);
  });
}

/** Reports whether the browser would show a picker now. If not, it is left to throw its own error. */
function mayShowPicker() {
  try {
    return navigator.userActivation.isActive && window.top?.origin === origin;
  } catch {
    return false; // The top frame is another origin's.
  }
}

hook(window, "showOpenFilePicker", (original, args) => {
  return mayShowPicker() ? pickFiles(Boolean(args[0]?.multiple)) : original(args);
});
