// The kernel runs scripts, and takes the events that Go sends. The files of this folder are joined into one module,
// so they share their top-level names. This file comes first.

const host = __cuadHost;
Reflect.deleteProperty(globalThis, "__cuadHost");
const { parse, stringify } = JSON;

/**
 * Defines globals that a script may replace.
 * @param {object} values
 */
function expose(values) {
  for (const [name, value] of Object.entries(values)) {
    Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
  }
}

/**
 * Calls one of the functions in builtin_globals.go.
 * @param {string} name
 * @param {unknown} [argument]
 * @returns {any}
 */
function callSync(name, argument = {}) {
  return parse(host(name, stringify(argument)));
}

/**
 * The promises that were rejected and have no handler yet, with their reasons.
 * @type {Map<Promise<unknown>, unknown>}
 */
const unhandled = new Map();

/**
 * What the end of a script waits for, whether or not the script awaits it.
 * @type {Set<Promise<unknown>>}
 */
const unfinished = new Set();

/**
 * The job whose script has begun. Its `thrown` is set once the script has ended, and is empty if it threw nothing.
 * @type {{scope: number, thrown?: string} | undefined}
 */
let job;

/**
 * Runs a job's script.
 * @param {number} scope
 * @param {(share: (declarations: Declaration[]) => void) => Promise<void>} script
 * @param {number} prefixLength how many characters Go put before the script's first line
 */
async function run(scope, script, prefixLength) {
  const started = { scope, thrown: /** @type {string | undefined} */ (undefined) };
  job = started;
  openScope(scope);
  currentScope = scope;
  resetErrorPlaces(prefixLength);
  refusalsLeft = MAX_REFUSALS;

  let thrown = "";
  try {
    await script(shareNames);
    withdrawUnreachedNames();
  } catch (error) {
    withdrawUnreachedNames(whereThrown(error).findLast((frame) => !frame.file)?.line ?? Infinity);
    thrown = describeThrown(error);
  }
  if (unfinished.size) await Promise.allSettled(unfinished);
  started.thrown = thrown;
}

/**
 * Runs whenever no promise job is left.
 * @returns {boolean} whether it has started more
 */
function idle() {
  if (runDeferred()) return true;

  // On a full heap the engine can lose a script's error, and the script would seem to wait. This throws instead.
  if (job && job.thrown === undefined) new ArrayBuffer(16384);

  for (const reason of unhandled.values()) {
    if (!isDropped(reason)) host("note", `unhandled rejection: ${describeInOneLine(reason)}`);
  }
  unhandled.clear();

  if (job?.thrown !== undefined) {
    closeScope(job.scope);
    host("end", job.thrown);
    job = undefined;
  }
  currentScope = NO_SCOPE;
  return false;
}

/**
 * Forgets all that the code which Go has just stopped was waiting for.
 * @param {string} keptCalls the JSON of the ids of the calls that go on
 */
function discard(keptCalls) {
  discardScopes();
  discardTimers();
  discardCalls(new Set(parse(keptCalls)));
  unhandled.clear();
  unfinished.clear();
  job = undefined;
  withdrawUnreachedNames(Infinity);
}

/**
 * Returns the JSON of the positions of the lines that a regular expression matches.
 * @param {string} source
 * @param {string} flags
 * @param {string} text
 */
function match(source, flags, text) {
  const expression = new RegExp(source, flags);
  const lines = text.split("\n");
  const positions = [];
  for (let position = 0; position < lines.length; position++) {
    if (expression.test(lines[position])) positions.push(position);
  }
  return stringify(positions);
}

const events = { run, idle, discard, match, alarm, settle, invoke, openScope, closeScope };

/**
 * Go calls this with an event's name and arguments.
 * The engine calls it with a promise and its reason when that is rejected, and with the promise alone when that
 * gets a handler after all.
 * @param {keyof typeof events | Promise<unknown>} event
 * @param {any[]} args
 */
function kernel(event, ...args) {
  if (typeof event === "string") {
    const result = Reflect.apply(events[event], undefined, args);
    return typeof result === "object" ? undefined : result; // Go would copy an object
  }
  if (args.length) unhandled.set(event, args[0]);
  else unhandled.delete(event);
}

Object.defineProperty(globalThis, "__cuadKernel", { value: kernel });
