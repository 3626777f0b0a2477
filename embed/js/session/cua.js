// The `cua` object: a thin face on the methods of Go.

/** @typedef {number | number[]} Target an index, or [x, y] */
/** @typedef {{emit?: boolean, [option: string]: unknown}} Options */

const BROWSER = { id: "1", name: "cuad built-in browser", type: "cdp", family: "chrome" };
const BROWSER_NAMES = ["1", "iab", "extension", "cdp", "chrome", "chromium", "edge", "brave", "opera", "vivaldi"];

/** @type {Surface | undefined} */
let lastUsed;

/** @param {unknown} target */
function aimOf(target) {
  if (Number.isInteger(target)) return { index: target };
  if (Array.isArray(target) && target.length === 2 && target.every(Number.isFinite)) return { point: target };
  throw new TypeError(`a target is an element's index or [x, y], not ${inspect(target)}`);
}

/** @param {unknown} pattern */
function patternOf(pattern, exact = false) {
  return pattern instanceof RegExp ? { regexp: pattern.source, flags: pattern.flags.replace(/[gy]/g, "") } : { text: String(pattern), exact };
}

/** @param {unknown} text */
function required(text) {
  if (text === undefined || text === null || typeof text === "object") throw new TypeError(`expected text, but got ${inspect(text)}`);
  return String(text);
}

/** Prints a listing unless told not to. @template T @param {T} value @param {Options} [options] */
function listed(value, options) {
  if (options?.emit !== false) callSync("show", stringify(value));
  return value;
}

/** What tabs and apps have in common. */
class Surface {
  #kind;
  #key;

  /** @param {"tab" | "app"} kind @param {string} key */
  constructor(kind, key) {
    this.#kind = kind;
    this.#key = key;
  }

  /** @param {string} method @param {object} [args] */
  _call(method, args) {
    lastUsed = this;
    return call(`${this.#kind}.${method}`, { ...args, on: this.#key });
  }

  /** Takes (text), (index or null, text) and (text, index) alike. @param {string} method @param {any[]} args */
  async #input(method, args) {
    let index = typeof args[0] === "string" || args.length < 2 ? undefined : args.shift();
    if (typeof args[1] === "number") [index] = args.splice(1, 1);
    await this._call(method, { ...args[1], ...(index === undefined || index === null ? {} : aimOf(index)), text: required(args[0]) });
  }

  /** @param {Options} [options] @returns {Promise<string>} */
  getAXState(options) {
    return this._call("getAXState", options);
  }
  /** @param {Options} [options] */
  async getScreenshot(options) {
    return Uint8Array.fromBase64(await this._call("getScreenshot", options));
  }
  /** @param {Options} [options] */
  async getAXStateAndScreenshot(options) {
    const state = await this.getAXState(options);
    const screenshot = await this.getScreenshot(options).catch((error) => void host("note", `no screenshot: ${error.message}`));
    return { state, screenshot };
  }
  /** @param {string | RegExp} pattern @param {Options & {limit?: number}} [options] */
  async find(pattern, options) {
    const text = String(pattern).toLowerCase();
    const lines = (await this.getAXState({ emit: false, disableDiffing: true, keepBaseline: true })).split("\n").filter((line) => /^\t*\d/.test(line));
    const found = [];
    /** @type {string[]} */
    const path = [];
    const shown = new Set();
    for (const line of lines) {
      path.length = line.search(/\d/);
      path.push(line);
      if (pattern instanceof RegExp ? line.search(pattern) < 0 : !line.toLowerCase().includes(text)) continue;
      if (found.push({ n: parseInt(line), line: line.trim() }) <= (options?.limit ?? 40)) path.forEach((step) => shown.add(step));
    }
    const more = found.splice(options?.limit ?? 40).length;
    if (options?.emit !== false) callSync("show", found.length ? [...shown, ...(more ? [`(${more} more matches)`] : [])].join("\n") : `No line matches ${pattern}.`);
    return found;
  }
  /** @param {Target} target @param {Options} [options] */
  async click(target, options) {
    await this._call("click", { ...options, ...aimOf(target) });
  }
  /** @param {Target} from @param {Target} to */
  async drag(from, to) {
    await this._call("drag", { from: aimOf(from), to: aimOf(to) });
  }
  /** @param {Target} target @param {string} direction @param {number | {pixels: number}} [distance] */
  async scroll(target, direction, distance) {
    await this._call("scroll", { ...aimOf(target), direction, ...(typeof distance === "object" ? distance : { pages: distance }) });
  }
  /** @param {number} index @param {unknown} value */
  async setValue(index, value) {
    await this._call("setValue", { ...aimOf(index), text: required(value) });
  }
  /** @param {number} index @param {string} text @param {Options} [options] */
  async selectText(index, text, options) {
    await this._call("selectText", { ...options, ...aimOf(index), text: required(text) });
  }
  /** @param {number} index @param {string} name */
  async performSecondaryAction(index, name) {
    await this._call("performSecondaryAction", { ...aimOf(index), text: required(name) });
  }
  /** @param {unknown[]} args */
  typeText(...args) {
    return this.#input("typeText", args);
  }
  /** @param {unknown[]} args */
  pressKey(...args) {
    return this.#input("pressKey", args);
  }
  /** @param {unknown[]} args */
  paste(...args) {
    return this.#input("paste", args);
  }
}

class App extends Surface {
  /** @param {{key: string, id: string, name: string}} bound */
  constructor({ key, id, name }) {
    super("app", key);
    this.id = id;
    this.name = name;
  }
  /** @param {string} text */
  async typeCharacters(text) {
    await this._call("typeText", { text: required(text), keys: true });
    return { charactersSent: [...text].length };
  }
}

class Tab extends Surface {
  /** @param {string} id */
  constructor(id) {
    super("tab", id);
    this.id = id;
  }

  /** @type {Map<string, Tab>} so that each tab is one object */
  static #known = new Map();
  /** @param {string} id */
  static of(id) {
    const tab = Tab.#known.get(id) ?? new Tab(id);
    Tab.#known.set(id, tab);
    return tab;
  }

  get playwright() {
    return new Page(this);
  }
  get dev() {
    return {
      logs: (/** @type {Options=} */ options) => this._call("logs", options),
      requests: (/** @type {Options=} */ options) => this._call("requests", options),
    };
  }
  get clipboard() {
    /** @typedef {{entries: {mimeType: string, text?: string, base64?: string}[]}} Item */
    /** @returns {Promise<Item[]>} */
    const read = () => this._call("readClipboard");
    /** @param {Item[]} items */
    const write = (items) => this._call("writeClipboard", { items });
    return {
      read,
      write,
      readText: async () => (await read()).flatMap((item) => item.entries).find((entry) => entry.mimeType === "text/plain")?.text ?? "",
      writeText: (/** @type {string} */ text) => write([{ entries: [{ mimeType: "text/plain", text: required(text) }] }]),
    };
  }
  get capabilities() {
    return capabilities({});
  }
  /** @param {unknown} url @param {Options} [options] */
  async goto(url, options) {
    await this._call("goto", { ...options, url: String(url) });
  }
  back() {
    return this._call("travel", { by: -1 });
  }
  forward() {
    return this._call("travel", { by: 1 });
  }
  reload() {
    return this._call("travel", { by: 0 });
  }
  async close() {
    await this._call("close");
    Tab.#known.delete(this.id);
    if (lastUsed === this) lastUsed = undefined;
  }
  /** @returns {Promise<string>} */
  url() {
    return this._call("url");
  }
  /** @returns {Promise<string>} */
  title() {
    return this._call("title");
  }
  /** @param {Options} [options] */
  screenshot(options) {
    return this.getScreenshot({ ...options, emit: false });
  }
  /** @param {Target} target */
  async hover(target) {
    await this._call("hover", aimOf(target));
  }
  /** @param {number} index @param {string | string[]} files */
  async setInputFiles(index, files) {
    await this._call("setInputFiles", { ...aimOf(index), files: [files].flat() });
  }
  async getJsDialog() {
    const dialog = await this._call("getJsDialog");
    if (!dialog) return undefined;
    return {
      type: dialog.type,
      message: dialog.message,
      accept: (/** @type {string=} */ text) => this._call("answerDialog", { id: dialog.id, accept: true, text }),
      dismiss: () => this._call("answerDialog", { id: dialog.id }),
    };
  }
  // Tabs outlive a turn here, so a mark has nothing to do but check that the tab is there.
  async markDeliverable() {
    await this.url();
  }
  markHandoff() {
    return this.markDeliverable();
  }
}

/** @param {Record<string, object>} offered */
function capabilities(offered) {
  return {
    list: async () => Object.keys(offered).map((id) => ({ id })),
    async get(/** @type {string} */ id) {
      if (!Object.hasOwn(offered, id)) throw new Error(`the built-in runtime has no capability "${id}" here`);
      return offered[id];
    },
  };
}

/** @param {unknown} id */
function checkBrowser(id = "1") {
  if (!BROWSER_NAMES.includes(String(id).toLowerCase())) throw new Error(`Browser is not available: ${id}`);
}

/** @param {any} ref an id, {id} or {url} */
async function claim(ref) {
  return Tab.of(await call("browser.claim", typeof ref === "object" ? { id: ref?.id, url: ref?.url } : { id: String(ref) }));
}

/** @returns {Promise<{id: string}[]>} */
const tabList = () => call("browser.tabs");
const manual = async () => callSync("manual");

const browser = {
  browserId: BROWSER.id,
  tabs: {
    new: async () => Tab.of(await call("browser.open")),
    get: claim,
    list: tabList,
    selected: async () => (lastUsed instanceof Tab ? lastUsed : (await tabList()).slice(-1).map(({ id }) => Tab.of(id))[0]),
    /** @param {{keep?: any[]}} [options] */
    async finalize({ keep = [] } = {}) {
      await call("browser.finalize", { keep: keep.map((kept) => String(kept.tab?.id ?? kept.tab ?? kept.id ?? kept)) });
    },
  },
  user: { openTabs: tabList, claimTab: claim },
  nameSession: async () => {}, // there is no tab group to show the name
  documentation: manual,
  history: (/** @type {Options=} */ options) => call("browser.history", options),
  capabilities: capabilities({
    viewport: {
      set: (/** @type {{width: number, height: number}} */ size) => call("browser.viewport", { size }),
      reset: () => call("browser.viewport"),
    },
    visibility: { get: () => call("browser.visibility"), set: (/** @type {boolean} */ visible) => call("browser.visibility", { visible }) },
  }),
};

const browsers = {
  list: async () => [{ ...BROWSER }],
  get: async (/** @type {unknown} */ id) => (checkBrowser(id), browser),
};

/** @template {Surface} T @param {T} surface */
async function introduce(surface) {
  await surface.getAXState({ disableDiffing: true });
  return surface;
}

const cua = {
  /** @param {Options} [options] */
  async getState(options) {
    /** @type {string[]} */
    const errors = [];
    /** @param {string} half @returns {(error: Error) => never[]} */
    const failed = (half) => (error) => (errors.push(`${half}: ${error.message}`), []);
    const [apps, tabs] = await Promise.all([call("desktop.apps").catch(failed("Native apps")), tabList().catch(failed("Browsers"))]);
    return listed({ apps, browsers: [{ ...BROWSER, tabs }], ...(errors.length ? { errors } : {}) }, options);
  },
  initialize: (/** @type {Options=} */ options) => cua.getState(options),
  listApps: async (/** @type {Options=} */ options) => listed(await call("desktop.apps"), options),
  listWindows: async (/** @type {Options=} */ options) => listed(await call("desktop.windows"), options),
  getApp: async (/** @type {string | {windowId: number}} */ ref) => introduce(new App(await call("desktop.bind", typeof ref === "object" ? ref : { app: ref }))),
  listBrowsers: async (/** @type {Options=} */ options) => listed(await browsers.list(), options),
  getBrowser: (/** @type {any} */ which) => browsers.get(typeof which === "object" ? which?.id : which),
  /** @param {Options} [options] */
  async listTabs(options) {
    checkBrowser(options?.browser);
    return listed(await tabList(), options);
  },
  /** @param {unknown} ref @param {Options} [options] */
  async getTab(ref, options) {
    checkBrowser(options?.browser);
    return introduce(await claim(ref));
  },
  /** @param {string} id @param {unknown} [url] @param {Options} [options] */
  async createBrowserTab(id, url, options) {
    checkBrowser(id ?? "");
    const tab = Tab.of(await call("browser.open", { url: url === undefined ? url : String(url) }));
    return options?.emit === false ? (lastUsed = tab) : introduce(tab);
  },
  requestAccess: (/** @type {unknown} */ url) => call("browser.requestAccess", { url: String(url) }),
  rewriteDocumentation: async () => void callSync("show", await manual()),
  computer: {
    target: callSync("context").os === "darwin" ? "mac" : "linux",
    launch_app: (/** @type {{app: string}} */ which) => call("desktop.launch", which),
  },
  browsers,
  get lastUsed() {
    return lastUsed;
  },
};

expose({ cua, agent: { browsers, documentation: { get: manual } } });
