import { exampleSetup } from "prosemirror-example-setup";
import "prosemirror-example-setup/style/style.css";
import "prosemirror-menu/style/menu.css";
import { DOMParser } from "prosemirror-model";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import "prosemirror-view/style/prosemirror.css";
import { addSaveButton } from "./save.js";

const main = document.querySelector("main");
const state = EditorState.create({ doc: DOMParser.fromSchema(schema).parse(main), plugins: exampleSetup({ schema }) });
main.replaceChildren();
const editor = new EditorView(main, { state, attributes: { "aria-label": "Article" } });
addSaveButton(() => editor.state.doc.toJSON().content);
