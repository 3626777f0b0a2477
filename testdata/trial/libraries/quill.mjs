import Quill from "quill";
import "quill/dist/quill.snow.css";
import { addSaveButton } from "./save.js";

const editor = new Quill("main", { theme: "snow" });
addSaveButton(() => editor.getContents().ops);
