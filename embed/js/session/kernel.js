// The kernel runs scripts, keeps their names, and carries calls to Go and back.
// The files of this folder are joined into one module, so they share one scope.

const host = __cuadHost;
Reflect.deleteProperty(globalThis, "__cuadHost");
const { parse, stringify } = JSON;

/** Defines globals that a script may replace. @param {object} values */
function expose(values) {
  for (const [name, value] of Object.entries(values)) {
    Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
  }
}

/** Calls a method that answers at once. @param {string} method @param {unknown} [args] @returns {any} */
function callSync(method, args = {}) {
  return parse(host(method, stringify(args)));
}

/** @type {Map<number, {resolve: (value: any) => void, reject: (error: Error) => void, error: Error}>} */
const calls = new Map();
let lastCall = 0;
/** The stack of the script's latest call, for errors that a helper throws after an await. */
let lastStack = "";

/** Calls a method that has to wait. @param {string} method @param {unknown} [args] @returns {Promise<any>} */
function call(method, args = {}) {
  const error = new Error(); // made here, where the script's line is still on the stack
  if (error.stack?.includes("<eval>")) lastStack = error.stack;
  return new Promise((resolve, reject) => {
    host(method, stringify(args), ++lastCall);
    calls.set(lastCall, { resolve, reject, error });
  });
}

/** @param {number} id @param {"error" | "text" | "json"} how @param {string} text */
function settle(id, how, text) {
  const waiting = calls.get(id);
  if (!waiting) return;
  calls.delete(id);
  if (how === "error") waiting.reject(Object.defineProperty(waiting.error, "message", { value: text, writable: true, configurable: true }));
  else waiting.resolve(how === "text" ? text : text ? parse(text) : undefined);
}

/** @typedef {{id: number, due: number, every?: number, run: () => void}} Timer */
/** @type {Timer[]} soonest first */
let timers = [];
let lastTimer = 0;

/** @param {Timer} timer */
function schedule(timer) {
  timers.splice(timers.findLastIndex((other) => other.due <= timer.due) + 1, 0, timer);
  if (timers[0] === timer) setAlarm();
}

function setAlarm() {
  if (timers.length) host("alarm", String(Math.max(0, timers[0].due - callSync("now"))));
}

/** @param {unknown} callback @param {unknown} delay @param {unknown[]} args @param {boolean} repeats */
function addTimer(callback, delay, args, repeats) {
  if (typeof callback !== "function") throw new TypeError("a timer's callback must be a function");
  const ms = Math.min(Math.max(Number(delay) || 0, repeats ? 1 : 0), 2 ** 31);
  schedule({ id: ++lastTimer, due: callSync("now") + ms, every: repeats ? ms : undefined, run: () => callback(...args) });
  return lastTimer;
}

/** @param {unknown} id */
function clearTimer(id) {
  timers = timers.filter((timer) => timer.id !== id);
}

/** Runs one timer, so that promise jobs come between it and the next. */
function alarm() {
  const timer = timers[0]?.due <= callSync("now") ? timers.shift() : undefined;
  if (timer?.every) schedule({ ...timer, due: callSync("now") + timer.every });
  setAlarm();
  try {
    timer?.run();
  } catch (error) {
    host("note", `uncaught in a timer: ${describe(error).replace(/\n +/g, " ")}`);
  }
}

/** @typedef {{name: string, kind: "let" | "var" | "function", line: number, get: () => unknown, set: (value: unknown) => void}} Declaration */
/** @type {(Declaration & {before?: PropertyDescriptor})[]} those of the running script */
let declared = [];

/** Makes a script's top-level names global, as live bindings. @param {Declaration[]} declarations */
function share(declarations) {
  declared = [];
  for (const declaration of declarations) {
    const { name, get, set } = declaration;
    const before = Object.getOwnPropertyDescriptor(globalThis, name);
    if (before?.configurable === false) continue;
    const entry = { ...declaration, before };
    const earlier = () => (entry.before?.get ? entry.before.get() : entry.before?.value);
    if (declaration.kind === "var") set(earlier());
    declared.push(entry);
    Object.defineProperty(globalThis, name, {
      configurable: true,
      get: () => (isInitialised(get) ? get() : earlier()),
      set(value) {
        try {
          set(value);
        } catch {
          expose({ [name]: value }); // an earlier call's const
        }
      },
    });
  }
}

/** @param {() => unknown} get */
function isInitialised(get) {
  try {
    get();
    return true;
  } catch {
    return false;
  }
}

/** Takes back the names that a script did not reach. @param {number} [line] where it stopped, if it did not finish */
function unshare(line) {
  for (const entry of declared) {
    const { name, kind, get, before } = entry;
    const unreached = line !== undefined && (kind === "var" ? get() === undefined : entry.line > line);
    if (unreached || !isInitialised(get)) {
      if (before) Object.defineProperty(globalThis, name, before);
      else Reflect.deleteProperty(globalThis, name);
    }
    entry.before = undefined; // or each redeclaration would keep all earlier values alive
  }
  declared = [];
}

let firstLineOffset = 0;

/** The frames of a stack that are the user's, innermost first. @param {unknown} stack */
function framesOf(stack) {
  return [...String(stack).matchAll(/at (?:(\S+) \()?(<eval>|\/[^\n]*)(?:\?\d+)?:(\d+):(\d+)/g)].map(([, within, file, line, column]) => ({
    within: within?.startsWith("<") ? undefined : within,
    file: file === "<eval>" ? undefined : file.replace(/\?\d+$/, ""),
    line: Number(line),
    column: Number(column) - (file === "<eval>" && line === "1" ? firstLineOffset : 0),
  }));
}

/** @param {unknown} thrown */
function whereThrown(thrown) {
  if (!(thrown instanceof Error)) return [];
  const frames = framesOf(thrown.stack);
  return frames.length ? frames : framesOf(lastStack);
}

/** @param {unknown} thrown */
function describe(thrown) {
  if (!(thrown instanceof Error)) return `Uncaught ${inspect(thrown)}`;
  const lines = whereThrown(thrown)
    .slice(0, 5)
    .map(({ within, file, line, column }) => `    at ${file ? `${file}, ` : ""}line ${line}, column ${column}${within ? `, in ${within}` : ""}`);
  return [`${thrown.name}: ${thrown.message}`, ...new Set(lines)].join("\n");
}

/** @type {Map<Promise<unknown>, unknown>} */
const rejected = new Map();
/** @type {Set<Promise<unknown>>} what a script's end waits for, awaited or not */
const unfinished = new Set();
/** @type {string | undefined} what the script threw, or "", once it has ended */
let ending;
let running = false;

/** @param {(share: (declarations: Declaration[]) => void) => Promise<void>} script @param {number} offset */
async function run(script, offset) {
  firstLineOffset = offset;
  lastStack = "";
  running = true;
  let failure = "";
  try {
    await script(share);
    unshare();
  } catch (thrown) {
    unshare(whereThrown(thrown).findLast((frame) => !frame.file)?.line ?? Infinity);
    failure = describe(thrown);
  }
  if (unfinished.size) await Promise.allSettled(unfinished);
  ending = failure;
  running = false;
}

/** Runs when no promise job is left, so a rejection that has no handler by now is a stray. */
function idle() {
  // On a full heap the engine can lose a script's error, and the script would seem to wait. This throws instead.
  if (running) new ArrayBuffer(16384);
  for (const reason of rejected.values()) host("note", `unhandled rejection: ${describe(reason).replace(/\n +/g, " ")}`);
  rejected.clear();
  if (ending !== undefined) host("end", ending);
  ending = undefined;
}

/** Forgets all that an interrupted script was waiting for. */
function drop() {
  timers = [];
  calls.clear();
  rejected.clear();
  unfinished.clear();
  ending = undefined;
  running = false;
  unshare(Infinity);
}

const events = { run, settle, alarm, idle, drop };

/** Go calls this with an event's name, and the engine with a rejected promise. @param {keyof typeof events | Promise<unknown>} event @param {any[]} args */
function kernel(event, ...args) {
  if (typeof event === "string") Reflect.apply(events[event], undefined, args);
  else if (args.length) rejected.set(event, args[0]);
  else rejected.delete(event);
}

Object.defineProperty(globalThis, "__cuadKernel", { value: kernel });
