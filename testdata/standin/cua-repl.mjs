// A strict stand-in for the Codex computer-use runtime: this file is its launcher and MCP server.
// Scripts run in kernel.mjs; the apps and the browser that they drive are in world.mjs.
//
// Events are appended to $CODEX_HOME/standin.log, one a line.
// $CODEX_HOME/standin.json may set startDelayMs, neverAnswer, signedOut and slowCleanups.

import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import v8 from "node:v8";
import { Worker } from "node:worker_threads";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import * as mcp from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { createWorld } from "./world.mjs";

/** @typedef {import("@modelcontextprotocol/sdk/types.js").CallToolResult} Result */

const LONGEST_TIMER = 2 ** 31 - 1;
const { env } = process;
const home = env.CODEX_HOME;

/** @param {string} line */
function log(line) {
  if (!home) return;
  fs.mkdirSync(home, { recursive: true });
  fs.appendFileSync(path.join(home, "standin.log"), line.replaceAll("\n", "\\n") + "\n");
}

/** @param {string} message @returns {never} */
function die(message) {
  log(`die ${message}`);
  fs.writeSync(2, message + "\n");
  process.exit(1);
}

/** Blocks the event loop, so that only a signal ends the process. */
function hang() {
  log("hang");
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

/** Returns the enabled surfaces, or exits if the launch is wrong. */
function checkLaunch() {
  const real = (/** @type {string} */ file) =>
    path.isAbsolute(file) && fs.existsSync(file) ? fs.realpathSync(file) : "";
  const modules = real(path.resolve(process.argv[1], "../../../.."));
  const nodeRepl = real(path.resolve(modules, "../../bin/node_repl"));
  const listsModules = (list = "") => list.split(":").some((dir) => real(dir) === modules);
  const surfaces = (env.CUA_REPL_ENABLED_SURFACES ?? "").split(",");

  if (process.argv.length > 2) die("CUA REPL could not start: it takes no arguments");
  if (!nodeRepl || real(env.CUA_REPL_NODE_REPL_PATH ?? "") !== nodeRepl) {
    die("CUA REPL could not start: CUA_REPL_NODE_REPL_PATH must be the absolute path of node_repl");
  }
  if (!surfaces.every((name) => name === "browser" || name === "computer")) {
    die("CUA REPL could not start: CUA_REPL_ENABLED_SURFACES must list browser, computer or both");
  }
  if (!listsModules(env.NODE_REPL_NODE_MODULE_DIRS))
    die("Trusted RPC package must resolve within NODE_REPL_NODE_MODULE_DIRS");
  if (!listsModules(env.NODE_REPL_TRUSTED_CODE_PATHS))
    die("Trusted RPC dependency must resolve within NODE_REPL_TRUSTED_CODE_PATHS");
  return surfaces;
}

/** @returns {{startDelayMs?: number, neverAnswer?: boolean, signedOut?: boolean, slowCleanups?: number}} */
function readSettings() {
  const file = home && path.join(home, "standin.json");
  return file && fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : {};
}

/** @param {string} text @param {boolean} [isError] @returns {Result} */
const textResult = (text, isError = false) => ({ content: [{ type: "text", text }], isError });

/** A script's time limit, which stands still while any approval is open. */
class Deadline {
  holds = 1;
  since = 0;
  /** @type {NodeJS.Timeout | undefined} */
  timer;

  /** @param {number} ms @param {() => void} expire */
  constructor(ms, expire) {
    this.left = Math.min(ms, LONGEST_TIMER);
    this.expire = expire;
  }

  hold() {
    if (this.holds++ > 0) return;
    clearTimeout(this.timer);
    this.left -= performance.now() - this.since;
  }

  release() {
    if (--this.holds > 0) return;
    this.since = performance.now();
    this.timer = setTimeout(this.expire, Math.max(this.left, 0));
  }
}

log(`start ${process.pid}`);
const surfaces = checkLaunch();
const settings = readSettings();
const server = new Server(
  { name: "rmcp", version: "1.5.0" },
  { capabilities: { tools: { listChanged: true } }, instructions: "Run JavaScript that drives apps and browsers." },
);
const world = createWorld({ log, elicit, signedOut: settings.signedOut ?? false });
const endedTurns = new Set();

/** @type {Worker | undefined} */
let kernel;
/** @type {import("./world.mjs").Call & {deadline: Deadline, finish(result: Result): void} | undefined} */
let running;

/** @param {any} params @returns {Promise<any>} */
async function elicit(params) {
  if (!server.getClientCapabilities()?.elicitation?.form)
    throw new Error("The MCP client does not support form elicitation");
  const deadline = running?.deadline;
  deadline?.hold();
  try {
    // Not elicitInput, which would check and reshape both the request and the answer.
    const answer = await server.request({ method: "elicitation/create", params }, mcp.ResultSchema, {
      timeout: LONGEST_TIMER,
    });
    const { tool_name: tool = "-", tool_params: about } = params._meta ?? {};
    const persist = answer._meta?.persist ? ` persist=${answer._meta.persist}` : "";
    log(`elicit ${tool} ${about?.app ?? about?.origin ?? "-"} -> ${answer.action}${persist}`);
    return answer;
  } finally {
    deadline?.release();
  }
}

/** @param {string} [reason] what a running script's caller is told */
function killKernel(reason = "js execution reset") {
  void kernel?.terminate();
  kernel = undefined;
  running?.finish(textResult(reason, true));
}

/** What the kernel may ask of this thread. @type {Record<string, (...args: any[]) => unknown>} */
const services = {
  elicit,
  hang,
  exit: (code) => process.exit(code),
  stdout: (text) => process.stdout.write(text),
  stderr: (text) => process.stderr.write(text),
  started: () => running?.deadline.release(),
  finished: (result) => running?.finish(result),
  crashed: (what) => killKernel(`node_repl kernel ${what}; kernel reset. Catch errors in work that is not awaited.`),
  world(method, ...args) {
    if (!running) throw new Error("cua is unavailable after its js call has ended");
    return world.methods[method](running, ...args);
  },
};

function startKernel() {
  // The flag binds only contexts made from now on, so the SDK can still compile its schemas.
  v8.setFlagsFromString("--disallow-code-generation-from-strings");
  const worker = new Worker(new URL("kernel.mjs", import.meta.url), { workerData: { surfaces } });
  worker.on("error", (error) => worker === kernel && services.crashed(`failed: ${error.message}`));
  worker.on("message", async ({ id, service, args }) => {
    if (worker !== kernel) return;
    try {
      worker.postMessage({ id, value: await services[service](...args) });
    } catch (error) {
      worker.postMessage({ id, error: /** @type {Error} */ (error).message });
    }
  });
  return worker;
}

/** @param {{code: string, timeout_ms?: number}} args @param {any} meta @returns {Result | Promise<Result>} */
function js({ code, timeout_ms: timeoutMs = 30000 }, meta) {
  const { session_id: session, turn_id: turn } = meta?.["x-codex-turn-metadata"] ?? {};
  if (typeof session !== "string" || !/^[\w-]{1,128}$/.test(session) || typeof turn !== "string" || !turn) {
    return textResult("Missing required Codex turn metadata: session_id, turn_id", true);
  }
  if (endedTurns.has(`${session} ${turn}`))
    return textResult("Computer Use server error -10021: the current turn ended", true);
  if (!code.trim()) return textResult("js expects non-empty JavaScript source", true);

  log(`js session=${session} turn=${turn}`);
  const start = performance.now();
  return new Promise((resolve) => {
    const deadline = new Deadline(timeoutMs, () =>
      killKernel("js execution timed out; kernel reset, rerun your request"),
    );
    running = {
      session,
      deadline,
      finish(result) {
        deadline.hold();
        running = undefined;
        const took = Math.round(performance.now() - start);
        resolve({ ...result, _meta: { "codex/nodeReplExecutionDurationMs": took, "codex/toolSurface": this.surface } });
      },
    };
    kernel ??= startKernel();
    kernel.postMessage({ cell: { code, meta, timeoutMs } });
  });
}

/**
 * @param {string} name
 * @param {Record<string, object>} properties
 * @param {string[]} required
 * @param {(args: any, meta: any) => Result | Promise<Result>} run
 * @param {object} [extra]
 */
function tool(name, properties, required, run, extra) {
  const inputSchema = { type: /** @type {const} */ ("object"), properties, required, additionalProperties: false };
  const validate = new AjvJsonSchemaValidator().getValidator(/** @type {any} */ (inputSchema));
  return { listing: { name, description: `The stand-in's ${name}.`, inputSchema, ...extra }, validate, run };
}

const word = { type: "string", minLength: 1 };
const tools = [
  tool(
    "js",
    { code: { type: "string" }, timeout_ms: { type: "integer", minimum: 1 }, title: { ...word, maxLength: 80 } },
    ["code"],
    js,
    {
      annotations: { readOnlyHint: true },
    },
  ),
  tool("js_reset", {}, [], () => {
    log("js_reset");
    killKernel();
    return textResult("js kernel reset");
  }),
  tool(
    "turn_ended",
    { hook_event_name: word, session_id: word, turn_id: word },
    ["hook_event_name", "session_id", "turn_id"],
    ({ hook_event_name: event, session_id: session, turn_id: turn }) => {
      log(`turn_ended ${event} session=${session} turn=${turn}`);
      if (settings.slowCleanups && settings.slowCleanups--) return textResult("turn-ended handlers timed out", true);
      if (!endedTurns.has(`${session} ${turn}`)) world.endTurn(session);
      endedTurns.add(`${session} ${turn}`);
      return textResult("{}");
    },
    { annotations: { idempotentHint: true }, _meta: { ui: { visibility: [] } } },
  ),
  tool("js_add_node_module_dir", { path: word }, ["path"], (args) =>
    path.isAbsolute(args.path) ? textResult("true") : textResult("path must be absolute", true),
  ),
];

/** Calls run one at a time. @type {Promise<unknown>} */
let queue = Promise.resolve();

server.setRequestHandler(mcp.ListToolsRequestSchema, () => ({ tools: tools.map((t) => t.listing) }));
server.setRequestHandler(mcp.CallToolRequestSchema, ({ params: { name, arguments: args = {}, _meta } }) => {
  const found = tools.find((t) => t.listing.name === name);
  if (!found) return textResult(`unknown tool: ${name}`, true);
  const { errorMessage } = found.validate(args);
  if (errorMessage) throw new mcp.McpError(mcp.ErrorCode.InvalidParams, errorMessage);
  const result = queue.then(() => found.run(args, _meta));
  queue = result;
  return result;
});
// A cancelled script runs on and its result still arrives; the SDK would drop the result.
server.setNotificationHandler(mcp.CancelledNotificationSchema, () => log("cancelled"));

const handshake = ["initialize", "notifications/initialized"];
const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: 64 << 20 });
transport.onerror = (error) => die(`unparsable input: ${error.message}`);
transport.onmessage = (/** @type {any} */ message) => {
  const expected = handshake.shift();
  if (expected && message.method !== expected)
    die(`expect initialized request, but received: ${JSON.stringify(message)}`);
  if (expected === "initialize") log(`initialize ${message.params?.protocolVersion}`);
};
process.stdin.on("end", () => {
  log("eof");
  process.exit(0);
});

process.stdout.write("cua-repl stand-in: this line is not JSON\n");
if (settings.neverAnswer) hang();
await sleep(settings.startDelayMs ?? 0);
await server.connect(transport);
