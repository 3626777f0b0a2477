// A backlog of 60 cards, which is taller than the window, and a short list beside it. The query "fallback" has
// SortableJS follow the pointer, where it would use HTML5 drag and drop.
import Sortable from "sortablejs";
import { addSaveButton } from "./save.js";

function addList(name, cards) {
  const list = document.createElement("ul");
  list.ariaLabel = name;
  list.style = "width: 300px; padding: 0";
  for (const card of cards) {
    const item = list.appendChild(document.createElement("li"));
    item.textContent = card;
    item.dataset.id = card;
    item.style = "list-style: none; padding: 10px; border: 1px solid";
  }
  document.querySelector("main").append(list);
  return new Sortable(list, { group: "cards", animation: 150, forceFallback: location.search === "?fallback" });
}

const cards = Array.from({ length: 60 }, (_, i) => `Card ${i + 1}`);
const backlog = addList("Backlog", cards);
const sprint = addList("Sprint", ["Kick-off"]);
addSaveButton(() => ({ backlog: backlog.toArray(), sprint: sprint.toArray() }));
