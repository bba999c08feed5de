import { get } from "../api.js";
import { html } from "../dom.js";
import { Live, whole } from "../live.js";
import { card, heading, note } from "../parts/blocks.js";
import { entryList } from "../parts/entries.js";
import { meter, opinionFigure, tagged } from "../parts/marks.js";
import { className, counted, number } from "../words.js";

export function accountPage({ id = "" }) {
  const account = new Live(() => get("account", { id }));
  return { title: "Account", content: account.frame(account.slot(whole, draw)), lives: [account] };
}

function draw({ id, opinion, shared, labels, entries }) {
  const unlabelled = Object.values(labels).reduce((rest, count) => rest - count, shared);
  const line = (key, name, count) =>
    html(
      "div",
      { class: "line" },
      tagged(key, name),
      meter(count / shared, key),
      html("b", {}, number(count)),
    );
  const some = entries.length < shared ? `${number(entries.length)} of the` : "The";
  return [
    heading(html("bdi", {}, id), `An account that posted in ${counted(shared, "cascade")}.`),
    html(
      "div",
      { class: "pair" },
      card(
        "Opinion",
        opinionFigure(opinion),
        note(
          "It rests on labels alone. Any post in a cascade counts, even a reply that disputes " +
            "it, so this is no judgement of the person.",
        ),
      ),
      card(
        "The labels that it rests on",
        Object.entries(labels).map(([label, count]) => line(label, className(label), count)),
        line("uncertainty", "unlabelled", unlabelled),
        labels.unverified && note("An unverified rumour counts as unlabelled."),
      ),
    ),
    html("h2", { class: "section" }, `${some} cascades that it posted in`),
    entryList(entries.map((entry) => [entry, entry.label?.by && `Labelled by ${entry.label.by}`])),
  ];
}
