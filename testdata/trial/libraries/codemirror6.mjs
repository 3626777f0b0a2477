import { javascript } from "@codemirror/lang-javascript";
import { EditorView, basicSetup } from "codemirror";
import { addSaveButton } from "./save.js";

const editor = new EditorView({
  parent: document.querySelector("main"),
  doc: await (await fetch("/start.js")).text(),
  extensions: [
    basicSetup,
    javascript(),
    EditorView.contentAttributes.of({ "aria-label": "Source" }),
    EditorView.theme({ "&": { height: "400px" } }),
  ],
});
addSaveButton(() => editor.state.doc.toString());
