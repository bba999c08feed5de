// The keyboard. A link or button with `data-key` is pressed by that key.

import { askForLabel, undo } from "./labelling.js";
import { moveSelection, openSelection, selectedEntry } from "./selection.js";
import { className } from "./words.js";

/** `current` gives the page that is open, and the labels on offer. */
export function listenForKeys(current) {
  document.getElementById("show-keys").addEventListener("click", () => showKeys(current().labels));
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    const isInField = event.target.matches("input, select");
    const action = isInField ? actionInField(event) : actionOnPage(event, current());
    if (action) {
      event.preventDefault();
      action();
    }
  });
}

function actionInField({ key, target }) {
  return (
    (key === "Escape" || (key === "Enter" && target.type === "search")) && (() => target.blur())
  );
}

function actionOnPage({ key, target }, { page, labels }) {
  const label = key === "0" ? null : labels[key - 1];
  if (label !== undefined) {
    const entry = page.subject ? page.subject() : selectedEntry();
    return entry?.estimate && (label || entry.label) && (() => askForLabel(entry, label));
  }
  const control = [...document.querySelectorAll("[data-key]")].find((c) => c.dataset.key === key);
  if (control) return () => (control.matches("input") ? control.select() : control.click());
  return {
    j: () => moveSelection(1),
    k: () => moveSelection(-1),
    u: undo,
    Enter: !target.matches("a, button") && openSelection,
  }[key];
}

function showKeys(labels) {
  const names = labels.map((label, index) => `${index + 1} ${className(label)}`);
  document.getElementById("class-keys").textContent = `Label: ${names.join(", ")}`;
  document.getElementById("keys").showModal();
}
