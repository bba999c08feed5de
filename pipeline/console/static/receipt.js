// The note in the corner after a label: what was sent, and the verdicts that have moved since.

import { get } from "./api.js";
import { address, html, show } from "./dom.js";
import { Live } from "./live.js";
import { moveOf } from "./moves.js";
import { sourceText } from "./parts/entries.js";
import { signed } from "./words.js";

const SHOWN_MOVES = 4;
const SHOWN_MS = 30_000;

const receipt = document.getElementById("receipt");
let live = null;
let timer = 0;

export const refreshReceipt = () => live?.refresh();

export function showReceipt(text, id, undo) {
  live = id ? new Live(() => get("cascade", { id })) : null;
  show(
    receipt,
    html(
      "header",
      {},
      html("strong", {}, text),
      undo && html("button", { type: "button", click: undo }, "Undo ", html("kbd", {}, "u")),
      html(
        "button",
        { type: "button", click: close, "aria-label": "Close", "data-key": "Escape" },
        "×",
      ),
    ),
    live?.frame(live.slot((cascade) => cascade.links.map((link) => link.entry), moves)),
  );
  receipt.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(close, SHOWN_MS);
}

function close() {
  live = null;
  receipt.hidden = true;
  show(receipt);
}

function moves(entries) {
  const moved = entries.map((entry) => [entry, moveOf(entry)]).filter(([, move]) => move);
  if (!moved.length) {
    const note = entries.length
      ? "No linked verdict has moved yet."
      : "Its sharers shared nothing else.";
    return html("p", { class: "note" }, note);
  }
  moved.sort(([, a], [, b]) => Math.abs(b.risk) - Math.abs(a.risk));
  const headings = ["Moved since, in points", "Risk", "Trust", "Distrust"];
  return html(
    "table",
    {},
    html(
      "tr",
      {},
      headings.map((heading) => html("th", {}, heading)),
    ),
    moved.slice(0, SHOWN_MOVES).map(([entry, move]) =>
      html(
        "tr",
        { class: "move" },
        html(
          "td",
          {},
          html("a", { href: address("cascade", { id: entry.id }) }, sourceText(entry)),
        ),
        Object.values(move).map((points) => html("td", {}, points ? signed(points, 1) : "0")),
      ),
    ),
  );
}
