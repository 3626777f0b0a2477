// An error is shown with the lines of the script and of its modules, and with none of the kernel's.

/** The engine's name for the file of a script. */
const SCRIPT_FILE = "<eval>";
const STACK_FRAME = /at (?:(\S+) \()?(<eval>|\/[^\n]*)(?:\?\d+)?:(\d+):(\d+)/g;
const MAX_SHOWN_FRAMES = 5;

/** How many characters Go put before the script's first line. */
let firstLineOffset = 0;

/** The stack of the script's latest call. It places an error that a helper throws after an await. */
let lastCallStack = "";

/** @param {number} prefixLength */
function resetErrorPlaces(prefixLength) {
  firstLineOffset = prefixLength;
  lastCallStack = "";
}

/** Makes the error with which a call may fail, while the script's line is still on the stack. */
function errorForCall() {
  const error = new Error();
  if (error.stack?.includes(SCRIPT_FILE)) lastCallStack = error.stack;
  return error;
}

/**
 * Returns the frames of a stack that are the user's, innermost first.
 * @param {unknown} stack
 */
function framesOf(stack) {
  return [...String(stack).matchAll(STACK_FRAME)].map(([, within, file, line, column]) => {
    const inScript = file === SCRIPT_FILE;
    return {
      within: within?.startsWith("<") ? undefined : within,
      file: inScript ? undefined : file.replace(/\?\d+$/, ""),
      line: Number(line),
      column: Number(column) - (inScript && line === "1" ? firstLineOffset : 0),
    };
  });
}

/** @param {unknown} thrown */
function whereThrown(thrown) {
  if (!(thrown instanceof Error)) return [];
  const frames = framesOf(thrown.stack);
  return frames.length ? frames : framesOf(lastCallStack);
}

/** @param {unknown} thrown */
function describeThrown(thrown) {
  if (!(thrown instanceof Error)) return `Uncaught ${inspect(thrown)}`;
  const places = whereThrown(thrown)
    .slice(0, MAX_SHOWN_FRAMES)
    .map(({ within, file, line, column }) => {
      const parts = [file, `line ${line}`, `column ${column}`, within && `in ${within}`];
      return `    at ${parts.filter(Boolean).join(", ")}`;
    });
  return [`${thrown.name}: ${thrown.message}`, ...new Set(places)].join("\n");
}

/** @param {unknown} thrown */
function describeInOneLine(thrown) {
  return describeThrown(thrown).replace(/\n +/g, " ");
}
