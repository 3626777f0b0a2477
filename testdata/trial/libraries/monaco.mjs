import * as monaco from "monaco-editor";
import { addSaveButton } from "./save.js";

const WORKERS = { javascript: "monaco-typescript-worker.js", editorWorkerService: "monaco-worker.js" };
globalThis.MonacoEnvironment = {
  getWorker: (_, label) => new Worker(new URL(WORKERS[label], import.meta.url), { type: "module" }),
};

const value = await (await fetch("/start.js")).text();
const editor = monaco.editor.create(document.querySelector("main"), { value, language: "javascript" });
addSaveButton(() => editor.getValue());
