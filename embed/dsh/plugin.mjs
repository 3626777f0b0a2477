// cuad's plugin for DeepSeek Harness (DSH). It connects all of DSH's Agents to one `cuad mcp` process.
//
// A throw at start-up stops DSH from booting, and an unhandled rejection ends it. So every function that DSH or Node
// calls with nobody to catch its errors is wrapped in `guarded`.

import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

/**
 * What `cuad install` writes to plugin.json.
 * @typedef {object} Settings
 * @property {string} command The path of cuad.
 * @property {string[] | null} presets The presets whose Agents get the tools; null stands for all.
 * @property {string} instructions
 * @property {Tool[]} tools
 */

/** @typedef {{name: string, description: string, inputSchema: object}} Tool */

/**
 * A JSON-RPC request, notification or response.
 * @typedef {object} Message
 * @property {number | string} [id]
 * @property {string} [method]
 * @property {any} [params]
 * @property {any} [result]
 * @property {{code: number, message: string}} [error]
 */

/**
 * The form by which cuad asks for an approval. It has one field, whose values are the labels of the choices.
 * @typedef {object} Form
 * @property {string} message
 * @property {{properties: Record<string, {enum: string[]}>}} requestedSchema
 * @property {Record<string, string>} [_meta]
 */

/** @typedef {{action: "accept" | "decline" | "cancel", content?: Record<string, string>}} FormAnswer */
/** @typedef {(form: Form, signal: AbortSignal) => Promise<FormAnswer>} AskPerson */

/**
 * A block of an MCP tool's result.
 * @typedef {{type: "text", text: string} | {type: "image" | "audio", data: string, mimeType: string}} Content
 */

// DSH's own types are not at hand, since the plugin is one file with no dependencies.
/** @typedef {any} Context */
/** @typedef {any} Agent */

export const name = "cuad";

const PROTOCOL_VERSION = "2025-06-18";
const METHOD_NOT_FOUND = -32601;
const META_SESSION = "cuad/session";
const META_FOLDER = "cuad/folder";
const RESTART_DELAY_MS = 5000;

/** Where cuad's instructions stand among the sections of DSH's system prompt. */
const PROMPT_SECTION_ORDER = 3100;

/** A headless DSH has no presets, and its Agents count as having this one. */
const DEFAULT_PRESET = "standard";

const ASCII_PUNCTUATION = /[!-/:-@[-`{-~]/g;

/**
 * Wraps a function so that it logs what it would throw or reject with. The function still starts at once.
 * @template {unknown[]} Args
 * @param {(...args: Args) => unknown} run
 * @returns {(...args: Args) => void}
 */
function guarded(run) {
  /** @param {Args} args */
  async function runAndLog(args) {
    try {
      await run(...args);
    } catch (/** @type {any} */ error) {
      console.error(`cuad plugin: ${error?.message ?? error}`);
    }
  }
  // The promise is not returned, so that DSH never waits for it.
  return (...args) => {
    runAndLog(args);
  };
}

/** A connection to `cuad mcp`, which is started again when it has ended. */
class Server {
  #command;
  #askPerson;
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #child;
  /** @type {Promise<void> | undefined} Settles when the child's handshake is over. */
  #ready;
  /** @type {Map<unknown, (response: Message) => void>} What ends each open request of the plugin's, by its id. */
  #requests = new Map();
  /** @type {Map<unknown, AbortController>} What withdraws each open form of the server's, by its request's id. */
  #forms = new Map();
  #lastID = 0;
  #closed = false;

  /**
   * @param {string} command
   * @param {AskPerson} askPerson
   */
  constructor(command, askPerson) {
    this.#command = command;
    this.#askPerson = askPerson;
  }

  /** Starts the child unless it is running, and resolves when it can take calls. */
  async start() {
    if (!this.#child && !this.#closed) {
      this.#child = this.#spawn();
      this.#ready = this.#handshake();
    }
    await this.#ready;
  }

  close() {
    this.#closed = true;
    this.#child?.stdin?.end();
  }

  /**
   * Calls a tool in the session of an Agent.
   * @param {Agent} agent
   * @param {string} tool
   * @param {unknown} args
   * @param {AbortSignal} [signal]
   * @returns {Promise<{content: Content[]}>}
   */
  async call(agent, tool, args, signal) {
    await this.start();
    const _meta = { [META_SESSION]: agent.id, [META_FOLDER]: agent.session?.header?.cwd };
    return this.#request("tools/call", { name: tool, arguments: args, _meta }, signal);
  }

  #spawn() {
    const env = { ...process.env };
    delete env.CUAD_SESSION; // It would put all Agents in one session.
    const child = spawn(this.#command, ["mcp"], { env, stdio: ["pipe", "pipe", "ignore"] });
    child.on("error", (error) => this.#onEnded(child, error));
    child.on("exit", (code, signal) => this.#onEnded(child, signal ?? code));
    child.stdin.on("error", () => {}); // A broken pipe shows as the child's exit.
    const lines = createInterface({ input: child.stdout });
    lines.on(
      "line",
      guarded((line) => this.#receive(JSON.parse(line))),
    );
    return child;
  }

  async #handshake() {
    await this.#request("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      capabilities: { elicitation: {} },
      clientInfo: { name: "dsh", version: "1" },
    });
    this.#send({ method: "notifications/initialized" });
  }

  /**
   * @param {import("node:child_process").ChildProcess} child
   * @param {unknown} why An Error if the child could not be started, and else its signal or exit code.
   */
  #onEnded(child, why) {
    if (child !== this.#child) return; // Node may report both an error and an exit.
    this.#child = undefined;
    this.#ready = undefined;
    const message = `unknown: cuad mcp ended (${why}). The script may have acted: observe first. See: cuad doctor`;
    for (const id of this.#requests.keys()) this.#fail(id, message);
    for (const form of this.#forms.values()) form.abort();
    if (why instanceof Error) return; // The next call tries again.
    const restart = guarded(() => this.start());
    setTimeout(restart, RESTART_DELAY_MS).unref();
  }

  /** @param {Message} message */
  #send(message) {
    this.#child?.stdin?.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** @param {Message} message */
  async #receive(message) {
    const { id, method, params } = message;
    if (!method) {
      this.#requests.get(id)?.(message);
    } else if (method === "notifications/cancelled") {
      this.#forms.get(params.requestId)?.abort();
    } else if (method === "elicitation/create") {
      this.#send({ id, result: await this.#showForm(id, params) });
    } else if (id !== undefined) {
      this.#send({ id, error: { code: METHOD_NOT_FOUND, message: "unknown method" } });
    }
  }

  /**
   * @param {unknown} id
   * @param {Form} form
   * @returns {Promise<FormAnswer>}
   */
  async #showForm(id, form) {
    const withdrawal = new AbortController();
    this.#forms.set(id, withdrawal);
    try {
      return await this.#askPerson(form, withdrawal.signal);
    } catch (/** @type {any} */ error) {
      // A person who dismisses the question has declined. To cancel tells the daemon that DSH cannot ask, so that it
      // asks elsewhere.
      return { action: error?.code === "ASK_CANCELLED" ? "decline" : "cancel" };
    } finally {
      this.#forms.delete(id);
    }
  }

  /**
   * @param {string} method
   * @param {object} params
   * @param {AbortSignal} [signal]
   * @returns {Promise<any>}
   */
  #request(method, params, signal) {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (!this.#child) throw new Error("cuad mcp is not running; see: cuad doctor");
      const id = ++this.#lastID;
      const cancel = () => {
        this.#send({ method: "notifications/cancelled", params: { requestId: id } });
        this.#fail(id, "cancelled; the script may have acted, so observe first");
      };
      signal?.addEventListener("abort", cancel);
      this.#requests.set(id, ({ result, error }) => {
        this.#requests.delete(id);
        signal?.removeEventListener("abort", cancel);
        if (error) reject(new Error(error.message));
        else resolve(result);
      });
      this.#send({ id, method, params });
    });
  }

  /**
   * Ends an open request as if the server had answered with an error.
   * @param {unknown} id
   * @param {string} message
   */
  #fail(id, message) {
    this.#requests.get(id)?.({ error: { code: 0, message } });
  }
}

/**
 * Turns a tool's result into DSH's blocks. An image would fail the turn of a model that takes none, so such a model
 * gets only the text, which has the image's path.
 * @param {Context} ctx
 * @param {Agent} agent
 * @param {Content[]} content
 * @param {AbortSignal} signal
 */
async function toBlocks(ctx, agent, content, signal) {
  /** @type {object[]} */
  const blocks = [];
  const images = [];
  for (const block of content) {
    if (block.type === "text") blocks.push({ type: "text", text: block.text });
    if (block.type === "image") images.push({ data: Buffer.from(block.data, "base64"), mediaType: block.mimeType });
  }
  if (images.length === 0) return blocks;
  try {
    if (await modelTakesImages(ctx, agent, signal)) {
      const saved = await ctx.get("attachments").saveImages(images);
      for (const attachment of saved) blocks.push({ type: "image", attachment });
    }
  } catch (/** @type {any} */ error) {
    blocks.push({ type: "text", text: `\ncuad: DSH did not take the image: ${error?.message}` });
  }
  return blocks;
}

/**
 * @param {Context} ctx
 * @param {Agent} agent
 * @param {AbortSignal} signal
 * @returns {Promise<boolean>}
 */
async function modelTakesImages(ctx, agent, signal) {
  const { provider, model } = agent.session.requestHeader()?.config ?? agent.options;
  const info = await ctx.get("llm").resolveModelInfo(provider, model, signal);
  return info.inputModalities?.includes("image") ?? false;
}

/**
 * Puts a form to the person as one of DSH's questions. Anything but exactly one of its choices declines.
 * @param {Context} ctx
 * @param {Agent} agent
 * @param {Form} form
 * @param {AbortSignal} signal
 * @returns {Promise<FormAnswer>}
 */
async function askInDSH(ctx, agent, form, signal) {
  const [field] = Object.keys(form.requestedSchema.properties);
  const labels = form.requestedSchema.properties[field].enum;
  const question = {
    id: field,
    header: "cuad",
    question: "Allow this?",
    detail: form.message.replace(ASCII_PUNCTUATION, "\\$&"), // DSH shows it as Markdown.
    options: labels.map((label) => ({ label })),
  };
  const { answers } = await ctx.get("userQuestions").ask({ agent, signal, questions: [question] });
  const selected = answers?.[0]?.selected ?? [];
  if (selected.length !== 1 || !labels.includes(selected[0])) return { action: "decline" };
  return { action: "accept", content: { [field]: selected[0] } };
}

/** Gives each Agent the tools and the instructions, and tells cuad when its turns and its session end. */
class Plugin {
  #ctx;
  #settings;
  #server;
  /** @type {Map<string, {agent: Agent, unregister: (() => void)[]}>} All Agents by id, with or without the tools. */
  #agents = new Map();

  /**
   * @param {Context} ctx
   * @param {Settings} settings
   */
  constructor(ctx, settings) {
    this.#ctx = ctx;
    this.#settings = settings;
    this.#server = new Server(settings.command, (form, signal) => this.#askPerson(form, signal));
  }

  start() {
    const ctx = this.#ctx;
    const attach = guarded(this.#attach.bind(this));
    ctx.effect(() => guarded(() => this.#stop()));
    ctx.on(
      "agent/created",
      guarded(({ agent }) => this.#attach(agent)),
    );
    ctx.on("agent-preset/selected", guarded(this.#onPresetSelected.bind(this)));
    ctx.on(
      "agent/disposed",
      guarded(({ agent }) => this.#onDisposed(agent)),
    );
    ctx.on("session/event", guarded(this.#onSessionEvent.bind(this)), { global: true });
    for (const agent of ctx.get("agents")?.list() ?? []) attach(agent);
    return this.#server.start();
  }

  #stop() {
    for (const id of this.#agents.keys()) this.#detach(id); // The registrations would outlive the plugin.
    this.#server.close();
  }

  /**
   * Registers the tools and the instructions if the Agent's preset is to have them. It must not wait for anything,
   * because DSH does not wait for it.
   * @param {Agent} agent
   * @param {string} [preset]
   */
  #attach(agent, preset) {
    preset ??= this.#presetOf(agent);
    this.#detach(agent.id);
    /** @type {(() => void)[]} */
    const unregister = [];
    this.#agents.set(agent.id, { agent, unregister });
    const wanted = this.#settings.presets?.includes(preset) ?? true;
    const outcome = wanted ? "attached to" : "not attached to";
    this.#tell(agent, "host_log", { text: `DSH: ${outcome} an Agent of preset ${preset}` });
    if (!wanted) return;
    for (const tool of this.#settings.tools) unregister.push(agent.ctx.tools.register(this.#toolFor(agent, tool)));
    const section = { name: "cuad", order: PROMPT_SECTION_ORDER, text: this.#settings.instructions };
    unregister.push(agent.ctx.systemPrompt.section(section));
  }

  /** @param {string} id */
  #detach(id) {
    const registrations = this.#agents.get(id)?.unregister.splice(0) ?? [];
    for (const unregister of registrations) guarded(unregister)();
  }

  /**
   * @param {Agent} agent
   * @returns {string}
   */
  #presetOf(agent) {
    return this.#ctx.get("agentPresets")?.composedPreset(agent.ctx) ?? DEFAULT_PRESET;
  }

  /**
   * Returns a tool in the shape that DSH registers.
   * @param {Agent} agent
   * @param {Tool} tool
   */
  #toolFor(agent, tool) {
    /** @type {(args: unknown, execution: {signal: AbortSignal}) => Promise<{blocks: object[]}>} */
    const execute = async (args, { signal }) => {
      const { content } = await this.#server.call(agent, tool.name, args, signal);
      return { blocks: await toBlocks(this.#ctx, agent, content, signal) };
    };
    /** @type {(args: unknown, value: {blocks: object[]}) => object[]} */
    const render = (_args, value) => value.blocks;
    return {
      name: tool.name,
      description: tool.description,
      parameters: tool.inputSchema,
      output: { schema: {}, render },
      execute,
    };
  }

  /**
   * Calls one of the tools that are meant for the host, and does not wait for the result.
   * @param {Agent} agent
   * @param {string} tool
   * @param {object} args
   */
  #tell(agent, tool, args) {
    guarded(() => this.#server.call(agent, tool, args))();
  }

  /** @type {AskPerson} */
  async #askPerson(form, signal) {
    const known = this.#agents.get(form._meta?.[META_SESSION] ?? "");
    if (!known) throw new Error("no such Agent");
    return askInDSH(this.#ctx, known.agent, form, signal);
  }

  /**
   * @param {string} id
   * @param {string} preset
   */
  #onPresetSelected(id, preset) {
    const known = this.#agents.get(id);
    if (known) this.#attach(known.agent, preset);
  }

  /** @param {Agent} agent */
  #onDisposed(agent) {
    const wasKnown = this.#agents.delete(agent.id);
    if (wasKnown) this.#tell(agent, "session_ended", {});
  }

  /**
   * @param {{id: string}} session
   * @param {{type: string, data?: {reason?: {kind: string}}}} event
   */
  #onSessionEvent(session, event) {
    if (event.type !== "turn/end") return;
    const known = this.#agents.get(session.id);
    if (!known) return;
    const completed = event.data?.reason?.kind === "completed";
    this.#tell(known.agent, "turn_ended", { hook_event_name: completed ? "Stop" : "Interrupt" });
  }
}

/** @returns {Settings} */
function readSettings() {
  return JSON.parse(readFileSync(new URL("plugin.json", import.meta.url), "utf8"));
}

/**
 * DSH calls this when it loads the plugin.
 * @param {Context} ctx
 */
export function apply(ctx) {
  guarded(() => new Plugin(ctx, readSettings()).start())();
}
