/** Adds a button that sends what `model` returns to the test's server. */
export function addSaveButton(model) {
  const button = document.createElement("button");
  button.textContent = "Save";
  button.onclick = () => save(model());
  document.body.prepend(button);
}

export function save(model) {
  return fetch("/hit?save", { method: "POST", body: JSON.stringify(model) });
}
