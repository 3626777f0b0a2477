// Drives `cuad mcp` with the official TypeScript client, and prints what it saw.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
const answers = [{ action: "decline" }, { action: "accept", content: { decision: "Allow for this session" } }];
client.setRequestHandler(ElicitRequestSchema, async ({ params: { requestedSchema } }) => {
  console.log("asked:", requestedSchema.required.join(), requestedSchema.properties.decision.enum.join("|"));
  return answers.shift();
});
await client.connect(new StdioClientTransport({ command: "cuad", args: ["mcp"], env: process.env }));
console.log("instructions:", client.getInstructions().length < 1000);
console.log("tools:", (await client.listTools()).tools.map((tool) => tool.name).join());

async function call(name, args, options) {
  const { content, isError } = await client.callTool({ name, arguments: args }, undefined, options);
  console.log(
    isError ? "error:" : "result:",
    content
      .map((block) => block.text?.slice(-400) ?? `<${block.mimeType}>`)
      .slice(-2)
      .join("")
      .replaceAll("\n", " "),
  );
}
await call("js", { code: "var kept = 1", title: "Warm up" });
await call("js", { code: `await cua.createBrowserTab("1", "${process.env.SITE}/hit?declined")` });
await call("js", {
  code: `var tab = await cua.createBrowserTab("1", "${process.env.SITE}/hit?accepted"); await tab.getScreenshot()`,
});
await call("js", { code: 'nodeRepl.emitAudio(Buffer.from("RIFF0000WAVEfmt "))' });
await call("js", { script: "1" });

const cancel = new AbortController();
const onprogress = ({ message }) => (console.log("progress:", message), cancel.abort());
await call("js", { code: "for (;;);" }, { signal: cancel.signal, onprogress }).catch(() => console.log("cancelled"));
await call("js", { code: "console.log(kept)" });
await call("js", { code: "console.log(kept)" });
await call("js_add_node_module_dir", { path: `${process.env.WORK}/modules` });
await call("js", { code: 'console.log((await import("added")).default)' });
await call("turn_ended", { hook_event_name: "Stop", session_id: "any", turn_id: "1" });
await call("computer_use_stop", {});
await call("js_reset", {});
await client.close();
