// Giving a label with its reason, and undoing it.

import { get, post, Refusal } from "./api.js";
import { show } from "./dom.js";
import { noteBefore } from "./moves.js";
import { sourceText } from "./parts/entries.js";
import { showReceipt } from "./receipt.js";
import { shownEntries } from "./selection.js";
import { className } from "./words.js";

const dialog = document.getElementById("labelling");
const form = dialog.querySelector("form");
const [title, quote, problem] = ["h2", "blockquote", ".problem"].map((s) => form.querySelector(s));
const { by, reason, send, cancel } = form.elements;
const given = [];
let asked = null;

/** A null `label` retracts. */
export function askForLabel(entry, label) {
  asked = { id: entry.id, label };
  title.textContent = label ? `Label as ${className(label)}` : "Retract the label";
  show(quote, sourceText(entry));
  show(problem);
  reason.value = "";
  by.value = localStorage.getItem("by") ?? "";
  dialog.showModal();
}

export async function undo() {
  const last = given.pop();
  if (!last) return showReceipt("There is nothing to undo");
  try {
    const { label } = await write("undo", last);
    const now = label ? `labelled ${className(label)} again` : "unlabelled again";
    announce(`Undone: it is ${now}`, last.id);
  } catch (error) {
    if (!(error instanceof Refusal && error.status < 500)) given.push(last);
    showReceipt(`Not undone. ${explain(error)}`);
  }
}

async function submit(event) {
  event.preventDefault();
  const { id, label } = asked;
  send.disabled = true;
  try {
    const { offset } = await write("label", { id, label, by: by.value, reason: reason.value });
    given.push({ id, offset, by: by.value });
    localStorage.setItem("by", by.value);
    dialog.close();
    announce(label ? `Labelled ${className(label)}` : "Label retracted", id);
  } catch (error) {
    show(problem, explain(error));
  } finally {
    send.disabled = false;
  }
}

async function write(path, body) {
  const { links } = await get("cascade", { id: body.id });
  noteBefore([...shownEntries(), ...links.map((link) => link.entry)]);
  return post(path, body);
}

function announce(text, id) {
  showReceipt(text, id, given.length > 0 && undo);
  document.dispatchEvent(new Event("labelled"));
}

function explain(error) {
  return error instanceof Refusal ? `${error.message}.` : "The console does not answer.";
}

form.addEventListener("submit", submit);
cancel.addEventListener("click", () => dialog.close());
dialog.addEventListener("close", () => dialog.open || show(quote));
