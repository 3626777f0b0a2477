// The stand-in's apps and browser. They live outside the kernel, because no reset closes them.

/**
 * @typedef {{session: string, surface?: object}} Call
 * @typedef {{id: string, value: string}} Target
 * @typedef {Target & {session: string, url: string, marked: boolean}} Tab
 */

const BROWSER = { id: "1", name: "Chrome", type: "extension", family: "chrome" };
const TITLE = "Stand-in page";
const FIELD = 1;
const LAST_ELEMENT = 3;

/** The same small form is in every window and tab. @param {Target} target */
const form = ({ value }) =>
  `\t${FIELD} text field (settable) Title${value && `, Value: ${value}`}\n\t2 button Save\n\t3 button Cancel`;

/**
 * @param {object} host
 * @param {(line: string) => void} host.log
 * @param {(params: object) => Promise<any>} host.elicit
 * @param {boolean} host.signedOut
 */
export function createWorld({ log, elicit, signedOut }) {
  const apps = [
    { id: "com.apple.TextEdit", displayName: "TextEdit", risk: "low" },
    { id: "com.apple.Notes", displayName: "Notes", risk: "low" },
    { id: "com.google.Chrome", displayName: "Google Chrome", risk: "high" },
    { id: "com.mitchellh.ghostty", displayName: "Ghostty", risk: "low" },
    { id: "com.apple.Terminal", displayName: "Terminal", risk: "forbidden" },
  ].map((app) => ({ ...app, value: "" }));
  /** @type {Map<string, Tab>} */
  const tabs = new Map();
  let lastTabId = 1000;
  /** Whether a site is allowed, by session id and origin. @type {Map<string, boolean>} */
  const sites = new Map();

  /** @param {string} message @param {object} meta @returns {Promise<string>} */
  async function ask(message, meta) {
    const { action, content } = await elicit({
      mode: "form",
      message,
      requestedSchema: { type: "object", properties: {} },
      _meta: { codex_approval_kind: "mcp_tool_call", ...meta },
    });
    return action === "accept" && !content ? "cancel" : action;
  }

  /** @param {Call} call @param {string} name @param {string} tool */
  async function useApp(call, name, tool) {
    const app = apps.find((a) => a.id === name || a.displayName === name);
    if (!app) throw new Error(`Invalid app: ${name}`);
    if (app.risk === "forbidden")
      throw new Error(`Computer Use server error -10006: ${app.id} cannot be used for safety reasons`);
    const action = await ask(`Allow Computer Use to use "${app.displayName}"?`, {
      connector_id: "computer-use",
      connector_name: "Computer Use",
      persist: ["session", "always"],
      riskLevel: app.risk,
      tool_name: tool,
      tool_params: { app: app.id },
      tool_params_display: [{ name: "app", display_name: "App", value: app.displayName }],
    });
    if (action !== "accept") throw new Error(`Computer Use was not approved to use ${app.displayName}`);
    call.surface = { kind: "computerUse", app: { kind: "appId", appId: app.id } };
    return app;
  }

  /** @param {Call} call */
  function useBrowser(call) {
    if (signedOut) throw new Error("Codex auth token is unavailable");
    call.surface = { kind: "browserUse", backend: "chrome" };
  }

  /** Returns the full URL once its site is allowed. @param {Call} call @param {string} address */
  async function visit(call, address) {
    const url = new URL(/^[a-z][a-z0-9+.-]*:/i.test(address) ? address : `https://${address}`);
    if (url.href === "about:blank") return url.href;
    const origin = url.protocol === "file:" ? url.href : url.origin;
    const key = `${call.session} ${origin}`;
    if (!sites.has(key)) {
      const action = await ask(`Allow Browser use to access ${origin}?`, {
        codex_request_type: "approval_request",
        codex_sensitive_action: true,
        connector_id: "browser-use",
        connector_name: "Browser use",
        persist: "always",
        tool_name: "access_browser_origin",
        tool_title: "Access browser origin",
        tool_params: { origin },
        tool_params_display: [],
        origin,
      });
      if (action !== "cancel") sites.set(key, action === "accept");
    }
    if (!sites.get(key)) throw new Error(`The user has requested that ${origin} should not be used`);
    return url.href;
  }

  /** @param {Call} call @param {string} id */
  function useTab(call, id) {
    useBrowser(call);
    const tab = tabs.get(id);
    if (tab?.session !== call.session) throw new Error(`Tab ${id} is not part of browser session ${call.session}`);
    return tab;
  }

  /** @param {Tab} tab */
  function closeTab(tab) {
    tabs.delete(tab.id);
    log(`close_tab ${tab.id}`);
  }

  /** @param {Target} target @param {string} action @param {unknown} index @param {string} [text] */
  function act(target, action, index, text) {
    if (typeof index === "number" ? !(index >= 0 && index <= LAST_ELEMENT) : index !== null && !Array.isArray(index)) {
      throw new Error(`Accessibility element ${index} is stale or missing`);
    }
    if (action === "set_value" && index !== FIELD)
      throw new Error(`Accessibility element ${index} has no settable value`);
    if (action === "set_value") target.value = `${text}`;
    if (action === "type_text") target.value += text;
    log([action, target.id, index, text].filter((part) => part != null).join(" "));
  }

  /** @type {Record<string, (call: Call, ...args: any[]) => unknown>} */
  const methods = {
    listApps: () => apps.map(({ id, displayName }) => ({ id, displayName, isRunning: true })),
    async appState(call, name) {
      const app = await useApp(call, name, "get_app_state");
      log(`get_app_state ${app.id}`);
      const root = "0 standard window Untitled, Secondary Actions: Raise";
      return { id: app.id, tree: `Window: "Untitled", App: ${app.displayName}.\n${root}\n${form(app)}` };
    },
    appAct: async (call, id, action, index, text) => act(await useApp(call, id, action), action, index, text),

    listBrowsers: () => [BROWSER],
    findBrowser(_, name = BROWSER.id) {
      if (![BROWSER.id, BROWSER.type, BROWSER.family].includes(name))
        throw new Error(`Browser is not available: ${name}`);
      return BROWSER.id;
    },
    listTabs(call) {
      useBrowser(call);
      const own = [...tabs.values()].filter((tab) => tab.session === call.session);
      return own.map(({ id, url }) => ({ id, browserId: BROWSER.id, title: TITLE, url }));
    },
    async openTab(call, address = "about:blank") {
      useBrowser(call);
      const url = await visit(call, address);
      const id = String(++lastTabId);
      tabs.set(id, { id, url, session: call.session, value: "", marked: false });
      log(`open_tab ${id} ${url}`);
      return id;
    },
    tabState(call, id) {
      const tab = useTab(call, id);
      const root = `0 AXWebArea ${TITLE}, URL: ${tab.url.replace(/^https?:\/\/(www\.)?/, "")}`;
      const header = `Browser tab: ${id}, Title: "${TITLE}", URL: ${JSON.stringify(tab.url)}.`;
      return {
        url: tab.url,
        title: TITLE,
        tree: `${header}\n${root}\n${form(tab)}\n\nThe focused UI element is ${root}`,
      };
    },
    tabAct: (call, id, action, index, text) => act(useTab(call, id), action, index, text),
    async goto(call, id, address) {
      const tab = useTab(call, id);
      tab.url = await visit(call, address);
      tab.value = "";
      log(`goto ${id} ${tab.url}`);
    },
    mark(call, id) {
      useTab(call, id).marked = true;
    },
    closeTab: (call, id) => closeTab(useTab(call, id)),
  };

  /** @param {string} session */
  function endTurn(session) {
    for (const tab of tabs.values()) {
      if (tab.session !== session) continue;
      if (!tab.marked) closeTab(tab);
      tab.marked = false;
    }
  }

  return { methods, endTurn };
}
