// Loads the installed plugin into a stand-in for DSH's context, for the events
// that a headless DSH never sends.
import { execFileSync } from "node:child_process";

const handlers = {};
const tools = new Map();
let unload;
const ctx = {
  on: (event, handler) => (handlers[event] = handler),
  effect: (make) => (unload = make()),
  get: (service) => (service === "agentPresets" ? { composedPreset: () => "minimal" } : undefined),
};
const agentNamed = (id) => ({
  id,
  ctx: {
    tools: { register: (tool) => (tools.set(`${id} ${tool.name}`, tool), () => tools.delete(`${id} ${tool.name}`)) },
    systemPrompt: { section: () => () => {} },
  },
});
const js = async (id, code) => (await tools.get(`${id} js`).execute({ code }, {})).blocks.at(-1).text;
async function until(met) {
  while (!met()) await new Promise((resolve) => setTimeout(resolve, 20));
}
const run = (...command) => execFileSync(command[0], command.slice(1), { encoding: "utf8" });

(await import(`${process.env.HOME}/.dsh/cuad/plugin.mjs`)).apply(ctx);
const [parent, child] = ["parent", "child"].map(agentNamed);
for (const agent of [parent, child]) handlers["agent/created"]({ agent });
console.log("before the preset:", tools.size);
for (const { id } of [parent, child]) handlers["agent-preset/selected"](id, "code");
console.log("after it:", tools.size);

await js("parent", 'var mine = 1; CUATAB = await cua.createBrowserTab("1", "https://example.com")');
console.log("the child sees:", await js("child", "nodeRepl.write(typeof mine)"));
handlers["session/event"](parent, { type: "turn/end", data: { reason: { kind: "aborted" } } });
await until(() => run("cat", `${process.env.CODEX_HOME}/standin.log`).includes("turn_ended Interrupt"));
handlers["agent/disposed"]({ agent: child });
await until(() => !run("cuad", "status").includes("session child"));
console.log("the parent keeps:", await js("parent", "nodeRepl.write(mine + await CUATAB.title())"));
handlers["agent-preset/selected"]("parent", "minimal");
console.log("the parent's tools:", tools.has("parent js"));
unload();
