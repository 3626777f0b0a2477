// The `cua` object that the stand-in's scripts see.

import vm from "node:vm";

/** @typedef {{emit?: boolean}} Emit */

/** A grey 8x8 JPEG. */
const SCREENSHOT = Buffer.from(
  "ffd8" +
    `ffdb004300${"01".repeat(64)}` + // quantisation
    "ffc0000b080008000801011100" + // frame
    `ffc400140001${"00".repeat(16)}ffc400141001${"00".repeat(16)}` + // Huffman tables
    "ffda0008010100003f003fffd9", // scan
  "hex",
);

/** @param {string} heading @param {number} size */
function manual(heading, size) {
  let text = `${heading}\n\n`;
  for (let n = 1; text.length < size; n++)
    text += `### Topic ${n}\n\n- Filler that gives this manual the size of the real one.\n\n`;
  return text;
}

export const CORE_MANUAL = manual("## Computer Use", 20_000);
const BROWSER_MANUAL = manual("# Selected Browser", 33_000);

/**
 * @param {object} kernel
 * @param {string[]} kernel.surfaces
 * @param {(method: string, ...args: unknown[]) => Promise<any>} kernel.world
 * @param {(text: string, block: string) => void} kernel.write
 * @param {(image: Uint8Array) => Promise<void>} kernel.emitImage
 */
export function createCua({ surfaces, world, write, emitImage }) {
  let browserManualShown = false;

  /** @template T @param {T} value @param {Emit} [options] */
  function show(value, options) {
    if (options?.emit !== false) write(typeof value === "string" ? value : JSON.stringify(value), "cua.state");
    return value;
  }

  /** @param {() => Promise<{tree: string}>} state */
  const observers = (state) => ({
    getAXState: async (/** @type {Emit=} */ options) => show((await state()).tree, options),
    async getScreenshot(/** @type {Emit=} */ options) {
      await state();
      const bytes = new Uint8Array(SCREENSHOT);
      if (options?.emit !== false) await emitImage(bytes);
      return bytes;
    },
  });

  /** @param {(action: string, index: unknown, text?: string) => Promise<void>} act */
  const actions = (act) => ({
    click: (/** @type {unknown} */ target) => act("click", target),
    setValue: (/** @type {number} */ index, /** @type {string} */ value) => act("set_value", index, value),
    selectText: (/** @type {number} */ index, /** @type {string} */ text) => act("select_text", index, text),
  });

  /** @param {string} name */
  async function getApp(name) {
    const { id, tree } = await world("appState", name);
    show(tree);
    const act = (/** @type {unknown[]} */ ...args) => world("appAct", id, ...args);
    return {
      ...observers(() => world("appState", id)),
      ...actions(act),
      typeText: (/** @type {string} */ text) => act("type_text", null, text),
      pressKey: (/** @type {string} */ key) => act("press_key", null, key),
    };
  }

  /** @param {string} id */
  async function bindTab(id) {
    const state = () => world("tabState", id);
    const act = (/** @type {unknown[]} */ ...args) => world("tabAct", id, ...args);
    const input =
      (/** @type {string} */ action) => async (/** @type {unknown} */ index, /** @type {string} */ text) => {
        if (index === null || typeof index === "number") return act(action, index, text);
        throw new Error(
          "Browser input requires an element index from the latest AX snapshot, or null to use current focus.",
        );
      };
    show((await state()).tree);
    return {
      id,
      ...observers(state),
      ...actions(act),
      typeText: input("type_text"),
      pressKey: input("press_key"),
      goto: (/** @type {string} */ url) => world("goto", id, url),
      url: async () => (await state()).url,
      title: async () => (await state()).title,
      close: () => world("closeTab", id),
      markHandoff: () => world("mark", id),
      markDeliverable: () => world("mark", id),
      playwright: {
        /** @param {Function | string} source @param {unknown} [arg] */
        async evaluate(source, arg) {
          const { title, url } = await state();
          const expression = typeof source === "string" ? source : `(${source})(${JSON.stringify(arg)})`;
          return vm.runInNewContext(expression, { document: { title }, location: new URL(url) });
        },
      },
    };
  }

  /** @param {string} [name] @returns {Promise<string>} */
  async function selectBrowser(name) {
    const id = await world("findBrowser", name);
    if (!browserManualShown) write(BROWSER_MANUAL, `cua.browser.${id}`);
    browserManualShown = true;
    return id;
  }

  const computer = {
    getApp,
    listApps: async (/** @type {Emit=} */ options) => show(await world("listApps"), options),
  };

  const browser = {
    listBrowsers: async (/** @type {Emit=} */ options) => show(await world("listBrowsers"), options),
    getBrowser: async (/** @type {{id?: string}=} */ options) => ({ browserId: await selectBrowser(options?.id) }),
    /** @param {Emit & {browser?: string}} [options] */
    async listTabs(options) {
      if (options?.browser) await selectBrowser(options.browser);
      return show(await world("listTabs"), options);
    },
    /** @param {string} browserId @param {string} [url] */
    async createBrowserTab(browserId, url) {
      if (typeof browserId !== "string" || !browserId.trim()) throw new Error("createBrowserTab requires a browser ID");
      await selectBrowser(browserId);
      return bindTab(await world("openTab", url));
    },
    /** @param {string | {url: string}} ref @param {{browser?: string}} [options] */
    async getTab(ref, options) {
      const browserId = await selectBrowser(options?.browser);
      /** @type {{id: string, url: string}[]} */
      const tabs = await world("listTabs");
      const tab = tabs.find(({ id, url }) => (typeof ref === "string" ? id === ref : url === ref.url));
      if (!tab) throw new Error(`Tab not found in browser ${browserId}.`);
      return bindTab(tab.id);
    },
  };

  /** @param {Emit} [options] */
  async function getState(options) {
    /** @type {{apps: object[], browsers: object[], errors?: string[]}} */
    const state = { apps: surfaces.includes("computer") ? await world("listApps") : [], browsers: [] };
    try {
      for (const info of surfaces.includes("browser") ? await world("listBrowsers") : []) {
        state.browsers.push({ ...info, tabs: await world("listTabs") });
      }
    } catch (error) {
      state.errors = [`Browsers: ${error}`];
    }
    return show(state, options);
  }

  return { getState, ...(surfaces.includes("computer") && computer), ...(surfaces.includes("browser") && browser) };
}
