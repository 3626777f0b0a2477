import CodeMirror from "codemirror5";
import "codemirror5/addon/edit/closebrackets.js";
import "codemirror5/lib/codemirror.css";
import "codemirror5/mode/javascript/javascript.js";
import { addSaveButton } from "./save.js";

const editor = CodeMirror(document.querySelector("main"), {
  value: await (await fetch("/start.js")).text(),
  mode: "javascript",
  lineNumbers: true,
  autoCloseBrackets: true,
  screenReaderLabel: "Source",
});
addSaveButton(() => editor.getValue());
