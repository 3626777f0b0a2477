// The few of Node's modules that scripts may import. This is a module of its own.

const nodeModules = (() => {
  /** @type {any} */
  const { nodeRepl, URL, URLSearchParams, Buffer, TextEncoder, TextDecoder, crypto, setTimeout, __cuadKernel } = globalThis;
  const { inspect, format } = __cuadKernel;

  /** @param {any} a @param {any} b @returns {boolean} */
  function isDeepStrictEqual(a, b) {
    if (Object.is(a, b)) return true;
    if (!a || !b || typeof a !== "object" || Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
    if (a instanceof Date || a instanceof RegExp || a instanceof Error) return inspect(a) === inspect(b);
    if (a instanceof Map || a instanceof Set) {
      return a.size === b.size && [...a].every((item) => [...b].some((other) => isDeepStrictEqual(item, other)));
    }
    const keys = Object.keys(a);
    return keys.length === Object.keys(b).length && keys.every((key) => key in b && isDeepStrictEqual(a[key], b[key]));
  }

  class AssertionError extends Error {
    name = "AssertionError";
  }

  /** @param {unknown} value @param {string | Error} [message] */
  function ok(value, message = `expected a truthy value, but got ${inspect(value)}`) {
    if (!value) throw message instanceof Error ? message : new AssertionError(message);
  }

  /** @param {string} relation @param {(actual: any, expected: any) => boolean} holds */
  const comparing = (relation, holds) => (/** @type {unknown} */ actual, /** @type {unknown} */ expected, /** @type {string=} */ message) =>
    ok(holds(actual, expected), message ?? `expected ${inspect(actual)} ${relation} ${inspect(expected)}`);

  /** @param {{error: any} | undefined} caught @param {any} expected */
  function checkThrown(caught, expected) {
    ok(caught, "expected an error, but there was none");
    const error = caught?.error;
    if (expected instanceof RegExp) ok(expected.test(String(error)), `expected ${error} to match ${expected}`);
    else if (expected?.prototype instanceof Error || expected === Error) ok(error instanceof expected, `expected ${error} to be a ${expected.name}`);
    else if (typeof expected === "function") ok(expected(error), `${error} is not the expected error`);
    else if (typeof expected === "object") {
      for (const [key, value] of Object.entries(expected)) (value instanceof RegExp ? strict.match : strict.deepEqual)(error[key], value);
    }
  }

  const same = comparing("to be", Object.is);
  const different = comparing("not to be", (a, b) => !Object.is(a, b));
  const alike = comparing("to equal", isDeepStrictEqual);
  const checks = {
    ok,
    AssertionError,
    equal: same,
    strictEqual: same,
    notEqual: different,
    notStrictEqual: different,
    deepEqual: alike,
    deepStrictEqual: alike,
    notDeepStrictEqual: comparing("not to equal", (a, b) => !isDeepStrictEqual(a, b)),
    match: comparing("to match", (text, pattern) => pattern.test(text)),
    doesNotMatch: comparing("not to match", (text, pattern) => !pattern.test(text)),
    fail: (message = "failed") => ok(false, message),
    /** @param {() => unknown} run @param {unknown} [expected] */
    throws(run, expected) {
      try {
        run();
      } catch (error) {
        return checkThrown({ error }, expected);
      }
      checkThrown(undefined, expected);
    },
    /** @param {any} run @param {unknown} [expected] @returns {Promise<void>} */
    async rejects(run, expected) {
      const [outcome] = await Promise.allSettled([typeof run === "function" ? run() : run]);
      checkThrown(outcome.status === "rejected" ? { error: outcome.reason } : undefined, expected);
    },
  };
  /** @type {any} */
  const strict = Object.assign(ok.bind(null), checks);
  const loose = { equal: comparing("to equal", (a, b) => a == b), notEqual: comparing("not to equal", (a, b) => a != b) };
  const assert = Object.assign(ok.bind(null), checks, loose, { strict });
  strict.strict = strict;

  /** @param {string} path */
  function normalize(path) {
    const parts = [];
    for (const part of path.split("/").filter((part) => part && part !== ".")) {
      if (part === ".." && parts.length && parts.at(-1) !== "..") parts.pop();
      else if (part !== ".." || !path.startsWith("/")) parts.push(part);
    }
    return (path.startsWith("/") ? "/" : "") + parts.join("/") || ".";
  }

  /** @param {string[]} parts */
  function resolve(...parts) {
    const all = [nodeRepl.cwd, ...parts];
    return normalize(all.slice(all.findLastIndex((part) => part.startsWith("/"))).join("/"));
  }

  /** @param {string} path @param {string} [suffix] */
  function basename(path, suffix = "") {
    const name = path.split("/").findLast(Boolean) ?? "";
    return suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
  }

  const path = {
    sep: "/",
    normalize,
    resolve,
    basename,
    join: (/** @type {string[]} */ ...parts) => normalize(parts.filter(Boolean).join("/")),
    dirname: (/** @type {string} */ path) => path.replace(/\/*[^/]*\/*$/, "") || (path.startsWith("/") ? "/" : "."),
    extname: (/** @type {string} */ path) => /.(\.[^.]*)$/.exec(basename(path))?.[1] ?? "",
    isAbsolute: (/** @type {string} */ path) => path.startsWith("/"),
    /** @param {string} from @param {string} to */
    relative(from, to) {
      const [up, down] = [from, to].map((path) => resolve(path).split("/").filter(Boolean));
      while (up.length && up[0] === down[0]) up.shift(), down.shift();
      return [...up.map(() => ".."), ...down].join("/");
    },
  };

  return {
    assert,
    "assert/strict": strict,
    path,
    buffer: { Buffer },
    crypto: { ...crypto, randomBytes: (/** @type {number} */ size) => crypto.getRandomValues(Buffer.alloc(size)) },
    "timers/promises": {
      setTimeout: (/** @type {number} */ ms, /** @type {unknown} */ value) => new Promise((resolve) => setTimeout(resolve, ms, value)),
    },
    url: {
      URL,
      URLSearchParams,
      fileURLToPath: (/** @type {unknown} */ url) => decodeURIComponent(new URL(url).pathname),
      pathToFileURL: (/** @type {string} */ file) => new URL(`file://${resolve(file).replace(/[%?#\\]/g, encodeURIComponent)}`),
    },
    util: { inspect: (/** @type {unknown} */ value) => inspect(value), format, isDeepStrictEqual, TextEncoder, TextDecoder },
  };
})();
