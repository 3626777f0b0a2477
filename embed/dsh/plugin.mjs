// cuad's plugin for DeepSeek Harness: glue between DSH's Agents and one `cuad mcp`.
// A throw at start-up stops DSH from booting and a stray rejection ends it, so
// every way in is guarded.

import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

/** @typedef {{command: string, presets: string[] | null, instructions: string, tools: {name: string, description: string, inputSchema: object}[]}} Settings */
/** @typedef {{id?: number | string, method?: string, params?: any, result?: any, error?: {code: number, message: string}}} Message */

export const name = "cuad";

/** @template {unknown[]} A @param {(...args: A) => unknown} run @returns {(...args: A) => void} */
const guarded = (run) => (...args) => void (async () => run(...args))().catch((error) => console.error(`cuad plugin: ${error?.message ?? error}`));

/** A connection to `cuad mcp`, which is started again when it has ended. */
class Server {
  /** @type {{stdin: import("node:stream").Writable, ready: Promise<unknown>} | undefined} */
  #child;
  /** @type {Map<unknown, (message: Message) => void>} */
  #calls = new Map();
  /** @type {Map<unknown, AbortController>} */
  #questions = new Map();
  #lastID = 0;
  #closed = false;

  /** @param {string} command @param {(params: any, signal: AbortSignal) => Promise<object>} elicit */
  constructor(command, elicit) {
    this.command = command;
    this.elicit = elicit;
  }

  start() {
    if (this.#child || this.#closed) return this.#child?.ready;
    const { CUAD_SESSION, ...env } = process.env; // which would make all Agents one session
    const child = spawn(this.command, ["mcp"], { env, stdio: ["pipe", "pipe", "ignore"] });
    /** @param {unknown} why */
    const ended = (why) => {
      if (this.#child?.stdin !== child.stdin) return;
      this.#child = undefined;
      const message = `unknown: cuad mcp ended (${why}). The script may have acted: observe first. See: cuad doctor`;
      for (const settle of this.#calls.values()) settle({ error: { code: 0, message } });
      for (const question of this.#questions.values()) question.abort();
      if (!(why instanceof Error)) setTimeout(guarded(() => this.start()), 5000).unref();
    };
    child.on("error", ended).on("exit", (code, signal) => ended(signal ?? code)).stdin.on("error", () => {});
    createInterface({ input: child.stdout }).on("line", guarded((line) => this.#receive(JSON.parse(line))));
    this.#child = { stdin: child.stdin, ready: Promise.resolve() };
    const hello = { protocolVersion: "2025-06-18", capabilities: { elicitation: {} }, clientInfo: { name: "dsh", version: "1" } };
    return (this.#child.ready = this.#request("initialize", hello).then(() => this.#send({ method: "notifications/initialized" })));
  }

  close() {
    this.#closed = true;
    this.#child?.stdin.end();
  }

  /** @param {Message} message */
  #send(message) {
    this.#child?.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** @param {Message} message */
  async #receive(message) {
    const { id, method, params } = message;
    if (!method) return this.#calls.get(id)?.(message);
    if (method === "notifications/cancelled") return this.#questions.get(params.requestId)?.abort();
    if (method !== "elicitation/create") return id === undefined || this.#send({ id, error: { code: -32601, message: "unknown method" } });
    const question = new AbortController();
    this.#questions.set(id, question);
    // To cancel is to say that DSH cannot ask, so that the daemon asks elsewhere.
    const result = await this.elicit(params, question.signal).catch((error) => ({ action: error?.code === "ASK_CANCELLED" ? "decline" : "cancel" }));
    this.#questions.delete(id);
    this.#send({ id, result });
  }

  /** @param {string} method @param {object} params @param {AbortSignal} [signal] @returns {Promise<any>} */
  #request(method, params, signal) {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (!this.#child) throw new Error("cuad mcp is not running; see: cuad doctor");
      const id = ++this.#lastID;
      const abort = () => {
        this.#send({ method: "notifications/cancelled", params: { requestId: id } });
        this.#calls.get(id)?.({ error: { code: 0, message: "cancelled; the script may have acted, so observe first" } });
      };
      signal?.addEventListener("abort", abort);
      this.#calls.set(id, ({ result, error }) => {
        this.#calls.delete(id);
        signal?.removeEventListener("abort", abort);
        if (error) reject(new Error(error.message));
        else resolve(result);
      });
      this.#send({ id, method, params });
    });
  }

  /** @param {any} agent @param {string} tool @param {unknown} args @param {AbortSignal} [signal] */
  async call(agent, tool, args, signal) {
    await this.start();
    const _meta = { "cuad/session": agent.id, "cuad/folder": agent.session?.header?.cwd };
    return this.#request("tools/call", { name: tool, arguments: args, _meta }, signal);
  }
}

/** @param {any} ctx @param {any} agent @param {any[]} content @param {AbortSignal} signal */
async function blocksOf(ctx, agent, content, signal) {
  const blocks = content.filter((block) => block.type === "text").map(({ text }) => ({ type: "text", text }));
  const images = content.filter((block) => block.type === "image").map(({ data, mimeType }) => ({ data: Buffer.from(data, "base64"), mediaType: mimeType }));
  try {
    // An image fails the turn of a model that takes none. Its path is in the text.
    const { provider, model } = agent.session.requestHeader()?.config ?? agent.options;
    if (!images.length || !(await ctx.get("llm").resolveModelInfo(provider, model, signal)).inputModalities?.includes("image")) return blocks;
    const saved = await ctx.get("attachments").saveImages(images);
    return [...blocks, ...saved.map((/** @type {unknown} */ attachment) => ({ type: "image", attachment }))];
  } catch (/** @type {any} */ error) {
    return images.length ? [...blocks, { type: "text", text: `\ncuad: DSH did not take the image: ${error?.message}` }] : blocks;
  }
}

/** @param {any} ctx @param {any} agent @param {any} params @param {AbortSignal} signal */
async function askInDSH(ctx, agent, { message, requestedSchema }, signal) {
  const [[field, { enum: labels }]] = Object.entries(/** @type {Record<string, {enum: string[]}>} */ (requestedSchema.properties));
  const question = {
    id: field,
    header: "cuad",
    question: "Allow this?",
    detail: message.replace(/[!-/:-@[-`{-~]/g, "\\$&"), // it is shown as Markdown
    options: labels.map((label) => ({ label })),
  };
  if (!agent) throw new Error("no such Agent");
  const { answers } = await ctx.get("userQuestions").ask({ agent, signal, questions: [question] });
  const selected = answers?.[0]?.selected ?? [];
  return selected.length === 1 && labels.includes(selected[0]) ? { action: "accept", content: { [field]: selected[0] } } : { action: "decline" };
}

/** @param {any} ctx */
function plugIn(ctx) {
  /** @type {Settings} */
  const settings = JSON.parse(readFileSync(new URL("plugin.json", import.meta.url), "utf8"));
  /** @type {Map<string, {agent: any, undo: (() => void)[]}>} */
  const agents = new Map();
  const server = new Server(settings.command, (params, signal) => askInDSH(ctx, agents.get(params._meta?.["cuad/session"])?.agent, params, signal));
  const tell = guarded((/** @type {any} */ agent, /** @type {string} */ tool, args = {}) => server.call(agent, tool, args));

  /** @param {string} id */
  function detach(id) {
    for (const undo of agents.get(id)?.undo.splice(0) ?? []) guarded(undo)();
  }

  /** It must not wait: DSH does not wait for it. @param {any} agent @param {string} [preset] headless has none, and counts as "standard" */
  function attach(agent, preset = ctx.get("agentPresets")?.composedPreset(agent.ctx) ?? "standard") {
    detach(agent.id);
    /** @type {(() => void)[]} */
    const undo = [];
    agents.set(agent.id, { agent, undo });
    const wanted = settings.presets?.includes(preset) ?? true;
    tell(agent, "host_log", { text: `DSH: ${wanted ? "attached to" : "not attached to"} an Agent of preset ${preset}` });
    if (!wanted) return;
    for (const { name, description, inputSchema } of settings.tools) {
      /** @param {unknown} args @param {any} exec */
      const execute = async (args, exec) => ({ blocks: await blocksOf(ctx, agent, (await server.call(agent, name, args, exec.signal)).content, exec.signal) });
      const output = { schema: {}, render: (/** @type {unknown} */ _, /** @type {any} */ value) => value.blocks };
      undo.push(agent.ctx.tools.register({ name, description, parameters: inputSchema, output, execute }));
    }
    undo.push(agent.ctx.systemPrompt.section({ name: "cuad", order: 3100, text: settings.instructions }));
  }

  ctx.effect(() =>
    guarded(() => {
      for (const id of agents.keys()) detach(id); // registrations would outlive the plugin
      server.close();
    }),
  );
  ctx.on("agent/created", guarded(({ agent }) => attach(agent)));
  ctx.on("agent-preset/selected", guarded((/** @type {string} */ id, /** @type {string} */ preset) => agents.has(id) && attach(agents.get(id)?.agent, preset)));
  ctx.on("agent/disposed", guarded(({ agent }) => agents.delete(agent.id) && tell(agent, "session_ended")));
  /** @param {any} session @param {any} event */
  const onEvent = (session, event) =>
    event.type === "turn/end" && agents.has(session.id) && tell(agents.get(session.id)?.agent, "turn_ended", { hook_event_name: event.data?.reason?.kind === "completed" ? "Stop" : "Interrupt" });
  ctx.on("session/event", guarded(onEvent), { global: true });
  for (const agent of ctx.get("agents")?.list() ?? []) guarded(attach)(agent);
  return server.start();
}

/** @param {any} ctx */
export function apply(ctx) {
  guarded(plugIn)(ctx);
}
