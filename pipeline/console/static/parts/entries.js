// Cascades as rows of a list.

import { address, html } from "../dom.js";
import { moveOf } from "../moves.js";
import { standsFor } from "../selection.js";
import { chance, counted, moment, signed } from "../words.js";
import { facts } from "./blocks.js";
import { accountLink, estimateChip, labelChip, meter, opinionBar } from "./marks.js";

export function sourceText({ source }) {
  if (source?.text) return html("bdi", {}, source.text);
  return html("em", {}, source ? "A post without text" : "The source is deleted, or not held here");
}

/** `rows` are pairs of an entry and, if there is one, a remark on it. */
export function entryList(rows, { isSelectable = true } = {}) {
  const columns = ["Risk", "Source post", "Crowd's trust", "Model's estimate", "Label"];
  return html(
    "div",
    { class: "list entries" },
    html(
      "div",
      { class: "columns", "aria-hidden": "true" },
      columns.map((c) => html("span", {}, c)),
    ),
    html(
      "ol",
      { class: isSelectable && "selectable" },
      rows.map((row) => entryRow(...row)),
    ),
  );
}

function entryRow(entry, remark) {
  const { id, source, estimate, label } = entry;
  const href = estimate && address("cascade", { id });
  const row = html(
    "li",
    { "data-id": id, tabindex: -1 },
    html("div", { class: "risk" }, estimate && risk(estimate, moveOf(entry))),
    html(
      "div",
      { class: "what" },
      html("a", { class: "open post", href }, sourceText(entry)),
      facts(
        remark && html("strong", {}, remark),
        estimate && counted(estimate.posts, "post"),
        source?.author && accountLink(source.author),
        source && moment(source.time),
      ),
    ),
    html("div", { class: "crowd" }, estimate && opinionBar(estimate.opinion)),
    html(
      "div",
      { class: "chips" },
      html("div", {}, estimate && estimateChip(estimate)),
      label && labelChip(label),
    ),
  );
  return standsFor(row, entry);
}

function risk(estimate, move) {
  return [
    html("b", {}, chance(estimate.risk)),
    meter(estimate.risk),
    move?.risk
      ? html("mark", { title: "Points since your last label" }, signed(move.risk, 1))
      : null,
  ];
}
