/**
 * Defines the helpers. They use only `cua` and `nodeRepl`, so they work on every runtime.
 * On a vendor's runtime this one function is sent along with each script, so it can use nothing outside itself.
 */
function __cuadHelpers() {
  /** @type {any} */
  const session = globalThis;
  if (session.__cuadShot) return;

  // A strict script may assign only a global that exists.
  session.CUATAB ??= undefined;

  /** @typedef {string | RegExp} Pattern a RegExp, or text to find in any case */

  /**
   * @typedef {object} Match
   * @property {number} n
   * @property {string} line
   * @property {boolean} usable it is made to be acted on
   * @property {boolean} exact its name, or its role and its name, are the text that was looked for
   * @property {boolean} root
   */

  const MAX_CANDIDATES = 10;
  const MAX_CANDIDATE_LENGTH = 200;

  const QA = async () => (session.__cuadChrome ??= await session.cua.getApp("com.google.Chrome"));

  /**
   * Calls `use` with the tab or app that the helpers work on.
   * It does so at once if it can, so that errors name the script's line.
   * @template T
   * @param {(surface: any) => Promise<T>} use
   */
  async function withSurface(use) {
    const chosen = session.CUATAB ?? session.cua.lastUsed;
    if (chosen) return use(chosen);
    if ("lastUsed" in session.cua) throw new Error("there is no tab or app to work on yet; start with: cuad open URL");
    return use(await QA());
  }

  /**
   * Only the built-in runtime searches for itself.
   * @param {any} surface
   */
  const isBuiltIn = (surface) => "_search" in surface;

  /**
   * On a vendor's runtime each look starts the next diff, even a silent one. These had changed at such a look.
   * @type {WeakSet<object>}
   */
  const changedUnseen = new WeakSet();

  /**
   * @param {any} surface
   * @returns {Promise<string[]>}
   */
  async function linesOf(surface) {
    if (!isBuiltIn(surface) && !changedUnseen.has(surface)) {
      const diff = await surface.getAXState({ emit: false });
      if (!/^There has been no change/m.test(diff)) changedUnseen.add(surface);
    }
    return (await surface.getAXState({ emit: false, disableDiffing: true, keepBaseline: true })).split("\n");
  }

  /** @param {any} surface */
  async function observe(surface) {
    return changedUnseen.delete(surface) ? surface.getAXState({ disableDiffing: true }) : surface.getAXState();
  }

  /**
   * Returns the lines that match, and those whose name is exactly `name`.
   * @param {any} surface
   * @param {Pattern} pattern
   * @param {{limit?: number, name?: string}} options
   * @returns {Promise<Match[]>}
   */
  function search(surface, pattern, options) {
    return isBuiltIn(surface) ? surface._search(pattern, options) : searchText(surface, pattern, options);
  }

  // A vendor's runtime gives only text. A role that is not known here counts as usable, so that QC refuses to choose.
  const STATIC_ROLES = "AXWebArea|standard window|frame|container|heading|image|table|cell|text(?! field| entry| \\()";
  const CONTROL_ROLES =
    "(?:pop up |radio |push |toggle |menu )?button|link|check ?box|combo box|switch|slider|stepper|tab|row|" +
    "(?:search )?text field|text entry area|date field|text";
  const STATIC_LINE = new RegExp(`^(?:${STATIC_ROLES})(?: |$)`);
  const LINE_PARTS = new RegExp(
    `^(${STATIC_ROLES}|${CONTROL_ROLES}|)(?:^| |$)(?:\\([a-z, ]+\\) ?)?(?:Description: )?(.*?)(?:, [A-Z][\\w ]+: .*)?$`,
  );

  /**
   * @param {any} surface
   * @param {Pattern} pattern
   * @param {{limit?: number, name?: string}} options
   * @returns {Promise<Match[]>}
   */
  async function searchText(surface, pattern, { limit = Infinity, name }) {
    const text = String(pattern).toLowerCase();
    const found = [];
    for (const line of await linesOf(surface)) {
      const [, indent, index, rest] = /^(\s*)(\d+) ?(.*)/.exec(line) ?? [];
      if (index === undefined || found.length >= limit) continue;
      const [, role, title] = LINE_PARTS.exec(rest) ?? [];
      const exact = [title, `${role} ${title}`, rest].some((form) => form?.toLowerCase() === name?.toLowerCase());
      const matches = typeof pattern === "object" ? line.search(pattern) >= 0 : line.toLowerCase().includes(text);
      if (matches || exact) {
        found.push({ n: Number(index), line: line.trim(), usable: !STATIC_LINE.test(rest), exact, root: !indent });
      }
    }
    return found;
  }

  /**
   * Returns the text that a pattern is, unless it is a RegExp that can match other text too.
   * @param {Pattern} pattern
   */
  function literalOf(pattern) {
    if (typeof pattern !== "object") return String(pattern);
    return /[\\^$.*+?()[\]{}|]/.test(pattern.source) ? undefined : pattern.source;
  }

  /** @param {Match} match */
  const shown = ({ n, line }) => ({ n, line });

  /**
   * Returns the one match that can be meant. It never guesses.
   * @param {any} surface
   * @param {Pattern} pattern
   * @param {number | undefined} nth which of the matching lines the script wants, if it has said
   * @param {(match: Match) => boolean} suits whether a match is of the kind that the helper acts on
   */
  async function choose(surface, pattern, nth, suits) {
    const hasNth = nth !== undefined && nth !== null;
    if (hasNth && !(Number.isInteger(nth) && nth >= 0)) {
      throw new Error("the second argument says which match to take, so it must be a whole number from 0");
    }
    const found = await search(surface, pattern, hasNth ? {} : { name: literalOf(pattern) });
    if (!found.length) throw new Error(`no line matches ${pattern}; look with OBS() or TREE()`);
    if (hasNth) {
      if (!found[nth]) throw new Error(`only ${found.length} lines match ${pattern}; look with OBS() or TREE()`);
      return shown(found[nth]);
    }

    // The root stands for the whole page or window, so a click on it would land on anything.
    const elements = found.filter((match) => !match.root);
    if (!elements.length) throw new Error(`only the root matches ${pattern}; look with OBS() or TREE()`);
    const suitable = elements.filter(suits);
    const candidates = suitable.length ? suitable : elements;
    const chosen = suitable.length === 1 ? suitable : candidates.filter((match) => match.exact);
    if (chosen.length === 1) return shown(chosen[0]);

    const lines = candidates.slice(0, MAX_CANDIDATES).map(({ line }) => {
      return line.length > MAX_CANDIDATE_LENGTH ? `${line.slice(0, MAX_CANDIDATE_LENGTH)}…` : line;
    });
    if (candidates.length > lines.length) lines.push(`and ${candidates.length - lines.length} more`);
    const advice = "nothing was done; act on one by its index, or narrow the pattern";
    const problem = suitable.length ? `${candidates.length} lines match` : "no control, and no single name, matches";
    throw new Error(`${problem} ${pattern}, so ${advice}:\n  ${lines.join("\n  ")}`);
  }

  /**
   * Returns the part of a line that a pattern matched. For a RegExp with groups, that is the last group.
   * @param {string} line
   * @param {Pattern} pattern
   */
  function matchedText(line, pattern) {
    if (typeof pattern === "object")
      return new RegExp(pattern.source, pattern.flags.replace("g", "")).exec(line)?.at(-1);
    const text = String(pattern);
    const start = line.toLowerCase().lastIndexOf(text.toLowerCase());
    return start < 0 ? text : line.slice(start, start + text.length);
  }

  /**
   * Fails if a helper was given more arguments than it takes.
   * @param {string} signature
   * @param {unknown[]} extra
   */
  function refuseExtra(signature, extra) {
    if (extra.some((argument) => argument !== undefined)) {
      throw new Error(`there are too many arguments, so nothing was done. The helper is: ${signature}`);
    }
  }

  const helpers = {
    QA,

    /** @param {unknown[]} extra */
    async TREE(...extra) {
      refuseExtra("TREE()", extra);
      return withSurface(linesOf);
    },

    /** @param {unknown[]} extra */
    async OBS(...extra) {
      refuseExtra("OBS(); getAXState takes options", extra);
      return withSurface(observe);
    },

    /**
     * @param {Pattern} pattern
     * @param {unknown[]} extra
     */
    async Q(pattern, limit = 40, ...extra) {
      refuseExtra("Q(pattern, limit)", extra);
      return withSurface(async (surface) => (await search(surface, pattern, { limit })).map(shown));
    },

    /**
     * @param {Pattern} pattern
     * @param {number} [nth]
     * @param {unknown[]} extra
     */
    async QC(pattern, nth, ...extra) {
      refuseExtra("QC(pattern, nth)", extra);
      return withSurface(async (surface) => {
        const hit = await choose(surface, pattern, nth, (match) => match.usable);
        await surface.click(hit.n);
        return hit;
      });
    },

    /**
     * @param {Pattern} pattern
     * @param {number} [nth]
     * @param {{text?: string}} [options] the others are those of selectText
     */
    QT(pattern, nth, { text, ...options } = {}) {
      return withSurface(async (surface) => {
        const hit = await choose(surface, pattern, nth, () => true);
        await surface.selectText(hit.n, text ?? matchedText(hit.line, pattern), options);
        return hit;
      });
    },

    /** @param {[string, () => unknown][]} steps */
    async RUN(steps, { stopOnError = true, ...unknown } = {}) {
      const [misspelt] = Object.keys(unknown);
      if (misspelt) throw new Error(`RUN has no option "${misspelt}"; did you mean "stopOnError"? Nothing was done.`);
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

    /** Takes the screenshot of --shot, and prints what it is of. */
    __cuadShot() {
      return withSurface(async (surface) => {
        await surface.getScreenshot();
        let what = `app ${surface.id ?? ""}`.trim();
        if ("goto" in surface) what = `tab ${surface.id}`;
        else if (surface === session.__cuadChrome) what = "the Chrome app, which shows its front tab";
        session.nodeRepl.write(surface === session.CUATAB ? `CUATAB (${what})` : what);
      });
    },
  };

  for (const [name, value] of Object.entries(helpers)) {
    Object.defineProperty(session, name, { value, writable: true, configurable: true });
  }
}
