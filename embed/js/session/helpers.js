/** Defines the helpers, which use only `cua` and `nodeRepl` and so are the same on every runtime. */
function __cuadHelpers() {
  /** @type {any} */
  const session = globalThis;
  if (session.__cuadShot) return;

  session.CUATAB ??= undefined; // so that a strict script may assign it

  const QA = async () => (session.__cuadChrome ??= await session.cua.getApp("com.google.Chrome"));

  async function target() {
    const chosen = session.CUATAB ?? session.cua.lastUsed;
    if (chosen) return chosen;
    if (!("lastUsed" in session.cua)) return QA();
    throw new Error("there is no tab or app to work on yet; start with: cuad open URL");
  }

  /** @param {any} on @returns {Promise<string[]>} */
  const linesOf = async (on) => (await on.getAXState({ emit: false, disableDiffing: true, keepBaseline: true })).split("\n");

  /** @param {any} on @param {string | RegExp} pattern a RegExp, or text to find in any case @param {number} limit */
  async function find(on, pattern, limit) {
    const found = [];
    const text = String(pattern).toLowerCase();
    for (const line of await linesOf(on)) {
      if (found.length >= limit) break;
      if (typeof pattern === "object" ? line.search(pattern) < 0 : !line.toLowerCase().includes(text)) continue;
      const index = /^\s*(\d+)/.exec(line);
      if (index) found.push({ n: Number(index[1]), line: line.trim() });
    }
    return found;
  }

  /** Says so when it had to choose. @param {any} on @param {string | RegExp} pattern @param {number} [nth] */
  async function pick(on, pattern, nth) {
    const found = await find(on, pattern, Infinity);
    const hit = found[nth ?? 0];
    if (!hit) throw new Error(`${found.length ? `only ${found.length} lines match` : "no line matches"} ${pattern}; look with OBS() or TREE()`);
    if (nth === undefined && found.length > 1) session.nodeRepl.write(`${found.length} lines match ${pattern}; the first is taken: ${hit.line.slice(0, 200)}\n`);
    return hit;
  }

  /** The helper's own first call to the runtime comes at once if it can, so that errors name the script's line. @template T @param {(on: any) => T} use */
  const onTarget = (use) => {
    const chosen = session.CUATAB ?? session.cua.lastUsed;
    return chosen ? use(chosen) : target().then(use);
  };

  const helpers = {
    QA,
    TREE: () => onTarget(linesOf),
    OBS: () => onTarget((on) => on.getAXState()),
    Q: (/** @type {string | RegExp} */ pattern, limit = 40) => onTarget((on) => find(on, pattern, limit)),
    QC: (/** @type {string | RegExp} */ pattern, /** @type {number=} */ nth) =>
      onTarget(async (on) => {
        const hit = await pick(on, pattern, nth);
        await on.click(hit.n);
        return hit;
      }),
    QT: (/** @type {string | RegExp} */ pattern, /** @type {number=} */ nth, /** @type {{text?: string}} */ { text, ...options } = {}) =>
      onTarget(async (on) => {
        const hit = await pick(on, pattern, nth);
        const at = hit.line.toLowerCase().lastIndexOf(String(pattern).toLowerCase());
        const matched = typeof pattern === "object" ? new RegExp(pattern.source, pattern.flags.replace("g", "")).exec(hit.line)?.at(-1) : hit.line.slice(at, at + pattern.length);
        await on.selectText(hit.n, text ?? matched, options);
        return hit;
      }),
    /** @param {[string, () => unknown][]} steps */
    async RUN(steps, { stopOnError = true } = {}) {
      const results = [];
      for (const [name, step] of steps) {
        try {
          results.push({ name, ok: true, value: await step() });
          session.nodeRepl.write(`OK ${name}\n`);
        } catch (/** @type {any} */ error) {
          results.push({ name, ok: false, error });
          session.nodeRepl.write(`FAIL ${name}: ${String(error?.message ?? error).replace(/\s*\n\s*/g, " ")}\n`);
          if (stopOnError) throw new Error(`RUN stopped at step "${name}"`);
        }
      }
      return results;
    },
    async __cuadShot() {
      const on = await target();
      await on.getScreenshot();
      const what = on.goto ? `tab ${on.id}` : on === session.__cuadChrome ? "the Chrome app, which shows its front tab" : `app ${on.id ?? ""}`;
      session.nodeRepl.write(on === session.CUATAB ? `CUATAB (${what.trim()})` : what);
    },
  };
  for (const [name, value] of Object.entries(helpers)) Object.defineProperty(session, name, { value, writable: true, configurable: true });
}
