// The stand-in's REPL. It is a worker thread, so that a timeout can kill even a busy loop.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import process from "node:process";
import { setImmediate as nextTurn } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { format, inspect } from "node:util";
import vm from "node:vm";
import { parentPort, workerData } from "node:worker_threads";
import { parse, tokTypes } from "acorn";
import { CORE_MANUAL, createCua } from "./cua.mjs";

/**
 * @typedef {{code: string, meta: object, timeoutMs: number}} Request
 * @typedef {Request & {named: Map<string, string>, text: string, logged: boolean, images: Promise<object>[]}} Cell
 */

const port = /** @type {import("node:worker_threads").MessagePort} */ (parentPort);
/** @type {Map<number, {resolve(value: unknown): void, reject(error: Error): void}>} */
const pending = new Map();
let lastId = 0;
/** Top-level names from earlier calls. @type {Map<string, {kind: string, value: unknown}>} */
const bindings = new Map();
/** @type {Cell | undefined} */
let cell;
let cellCount = 0;

/** Calls the server thread. @param {string} service @param {unknown[]} args @returns {Promise<any>} */
function rpc(service, ...args) {
  return new Promise((resolve, reject) => {
    pending.set(++lastId, { resolve, reject });
    port.postMessage({ id: lastId, service, args });
  });
}

/** Like rpc, but the script gets no further. @param {string} service @param {unknown[]} args */
function lastRpc(service, ...args) {
  void rpc(service, ...args);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

/** @param {any} error */
const messageOf = (error) => String(error?.message ?? error);

function openCell() {
  if (!cell) throw new Error("nodeRepl is unavailable after its js call has ended");
  return cell;
}

/** @param {unknown} value @param {string} [block] */
function write(value, block) {
  const open = openCell();
  const text = typeof value === "string" ? value : inspect(value);
  if (block) {
    open.named.set(block, (open.named.get(block) ?? "") + text);
  } else {
    open.text += text;
    open.logged = false;
  }
}

/** @param {unknown[]} args */
function consoleLine(...args) {
  if (!cell) return;
  write(format(...args) + "\n");
  cell.logged = true;
}

/** @param {any} image */
function imageBlock(image) {
  // JPEG is labelled PNG on purpose: the real runtime does that to screenshots.
  let [bytes, mimeType] = [image, "image/png"];
  if (typeof image === "string") {
    const data = /^data:([^;,]+);base64,(.*)$/s.exec(image);
    if (data) [bytes, mimeType] = [Buffer.from(data[2], "base64"), data[1]];
    else if (image.startsWith("file:")) bytes = fs.readFileSync(new URL(image));
  } else if (image?.bytes && Object.keys(image).sort().join() === "bytes,mimeType") {
    ({ bytes, mimeType } = image);
  }
  if (!(bytes instanceof Uint8Array))
    throw new Error("nodeRepl.emitImage expects bytes, {bytes, mimeType}, or a data: or file: URL");
  return {
    type: "image",
    data: Buffer.from(bytes).toString("base64"),
    mimeType,
    _meta: { "codex/imageDetail": "original" },
  };
}

/** @param {unknown} image */
async function emitImage(image) {
  const { images } = openCell();
  const block = Promise.resolve(image).then(imageBlock);
  images.push(block);
  await block;
}

/** @param {string} specifier */
async function load(specifier) {
  if (/^(node:)?process$/.test(specifier))
    throw new Error(`Importing module "${specifier}" is not allowed in node_repl`);
  try {
    return await import(/^\.{0,2}\//.test(specifier) ? pathToFileURL(path.resolve(specifier)).href : specifier);
  } catch (error) {
    throw /** @type {any} */ (error)?.code === "ERR_MODULE_NOT_FOUND"
      ? new Error(`Module not found: ${specifier}`)
      : error;
  }
}

/** The names that a declaration or a pattern binds. @param {any} node @returns {string[]} */
function namesIn(node) {
  if (!node) return [];
  if (node.type === "Identifier") return [node.name];
  const parts = node.declarations ??
    node.properties ??
    node.elements ?? [node.id ?? node.value ?? node.left ?? node.argument];
  return parts.flatMap(namesIn);
}

/** Finds a script's top-level names and rewrites it, line for line, as a function body. @param {string} code */
function prepare(code) {
  /** @type {import("acorn").Token[]} */
  const tokens = [];
  const program = parse(code, { ecmaVersion: "latest", sourceType: "module", onToken: tokens });
  /** @type {Map<string, string>} */
  const declared = new Map();
  const edits = tokens
    .filter((token, i) => token.type === tokTypes._import && tokens[i + 1].type === tokTypes.parenL)
    .map(({ start, end }) => ({ start, end, text: "__load" }));
  for (const node of program.body) {
    if (node.type === "ImportDeclaration") {
      const name = JSON.stringify(node.source.value);
      throw new Error(
        `Top-level static import ${name} is not supported in node_repl. Use await import(${name}) instead.`,
      );
    }
    if (!node.type.endsWith("Declaration")) continue;
    const kind =
      node.type === "VariableDeclaration" ? node.kind : node.type === "ClassDeclaration" ? "class" : "function";
    const names = namesIn(node);
    for (const name of names) declared.set(name, kind);
    // Hoisted names can be read early, but persist only if their statement was reached.
    if (kind === "var" || kind === "function")
      edits.push({ start: node.end, end: node.end, text: `;__reach(${JSON.stringify(names)});` });
  }
  // From the end, so that earlier offsets hold.
  edits.sort((a, b) => b.start - a.start || b.end - a.end);
  return {
    declared,
    body: edits.reduce((text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end), code),
  };
}

/** @param {Cell} open */
async function evaluate(open) {
  const { declared, body } = prepare(open.code);
  const earlier = [...bindings.keys()];
  const getters = [...new Set([...earlier, ...declared.keys()])].map((name) => `["${name}", () => ${name}]`);
  const parameters = `__load, __reach, __expose, ${earlier}`;
  const head = `"use strict"; (function (${parameters}) { return (async () => { __expose([${getters}]);`;
  const run = vm.runInThisContext(`${head}\n${body}\n})(); })`, { filename: `cell-${cellCount}.mjs`, lineOffset: -1 });

  const reached = new Set();
  /** @type {[string, () => unknown][]} */
  let exposed = [];
  try {
    await run(
      load,
      (/** @type {string[]} */ names) => names.forEach((name) => reached.add(name)),
      (/** @type {typeof exposed} */ list) => (exposed = list),
      ...[...bindings.values()].map(({ value }) => value),
    );
  } finally {
    let warnings = "";
    for (const [name, get] of exposed) {
      const [kind, old] = [declared.get(name), bindings.get(name)];
      if ((kind === "var" || kind === "function") && !reached.has(name)) continue;
      try {
        bindings.set(name, { kind: kind ?? old?.kind ?? "let", value: get() });
      } catch {
        continue; // its declaration did not run
      }
      if (old?.kind === "const" && (kind || !Object.is(old.value, get()))) {
        warnings += `Warning: ${name} was declared with const; use let for reassignable variables.\n`;
      }
    }
    open.text = warnings + open.text;
  }
}

/** @param {Request} request */
async function runCell(request) {
  /** @type {Cell} */
  const open = { ...request, named: new Map(), text: "", logged: false, images: [] };
  cell = open;
  if (++cellCount === 1) write(CORE_MANUAL, "cua.core");
  void rpc("started");
  /** @type {string | undefined} */
  let failure;
  try {
    await evaluate(open);
  } catch (error) {
    failure = messageOf(error);
  }
  const images = (await Promise.allSettled(open.images)).flatMap((image) =>
    image.status === "fulfilled" ? [image.value] : [],
  );
  // Lets a stray rejection kill the kernel during the call that made it.
  await nextTurn();
  cell = undefined;

  const isError = failure !== undefined;
  const texts = [...open.named.values(), open.logged ? open.text.slice(0, -1) : open.text].filter(Boolean);
  if (failure !== undefined) texts.unshift(failure);
  const content = [...texts.map((text) => ({ type: "text", text })), ...(isError ? [] : images)];
  void rpc("finished", { content: content.length ? content : [{ type: "text", text: "" }], isError });
}

const globals = {
  cua: createCua({ surfaces: workerData.surfaces, world: (...args) => rpc("world", ...args), write, emitImage }),
  nodeRepl: Object.freeze({
    write,
    emitImage,
    cwd: process.cwd(),
    homeDir: process.env.HOME ?? null,
    tmpDir: os.tmpdir(),
    env: {},
    get requestMeta() {
      return cell?.meta ?? null;
    },
  }),
  tmpDir: os.tmpdir(),
  // Not in the real runtime: lets tests see the launch, and make the server misbehave.
  standin: {
    env: { ...process.env },
    pid: process.pid,
    get meta() {
      return cell?.meta;
    },
    get timeoutMs() {
      return cell?.timeoutMs;
    },
    elicit: (/** @type {object} */ params) => rpc("elicit", params),
    stdout: (/** @type {string} */ text) => void rpc("stdout", text),
    stderr: (/** @type {string} */ text) => void rpc("stderr", text),
    exit: (/** @type {number} */ code) => lastRpc("exit", code),
    hang: () => lastRpc("hang"),
  },
};
for (const [name, value] of Object.entries(globals))
  Object.defineProperty(globalThis, name, { value, writable: name !== "nodeRepl" });
Object.assign(console, {
  log: consoleLine,
  info: consoleLine,
  warn: consoleLine,
  error: consoleLine,
  debug: consoleLine,
});
Reflect.deleteProperty(globalThis, "process");

process.on("unhandledRejection", (error) => lastRpc("crashed", `unhandled rejection: ${messageOf(error)}`));
process.on("uncaughtException", (error) => lastRpc("crashed", `uncaught exception: ${messageOf(error)}`));
port.on("message", (message) => {
  if (message.cell) return void runCell(message.cell);
  const call = pending.get(message.id);
  pending.delete(message.id);
  if ("error" in message) call?.reject(new Error(message.error));
  else call?.resolve(message.value);
});
