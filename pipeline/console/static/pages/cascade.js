import { get } from "../api.js";
import { growthChart, historyChart } from "../charts/timelines.js";
import { treeChart } from "../charts/tree.js";
import { address, html } from "../dom.js";
import { askForLabel } from "../labelling.js";
import { Live, whole } from "../live.js";
import { card, facts, note } from "../parts/blocks.js";
import { entryList, sourceText } from "../parts/entries.js";
import { evidence } from "../parts/evidence.js";
import {
  accountLink,
  estimateChip,
  labelChip,
  meter,
  opinionFigure,
  tagged,
} from "../parts/marks.js";
import { chance, className, counted, duration, moment, number } from "../words.js";

export function cascadePage({ id = "" }, status) {
  const cascade = new Live(() => get("cascade", { id }));
  const spread = new Live(() => get("spread", { id }));
  const column = (...cards) => html("div", { class: "column" }, cards);
  const content = cascade.frame(
    cascade.slot(
      (c) => c.entry,
      (found) => lead(found, status.labels),
      { class: "card lead" },
    ),
    html(
      "div",
      { class: "grid" },
      column(
        card(
          "The model's estimate",
          cascade.slot((c) => c.entry.estimate, probabilities),
        ),
        card("Its crowd", cascade.slot(whole, crowd)),
        card("Evidence", cascade.slot(evidenceIn, evidence)),
      ),
      spread.frame(
        column(
          card("Spread", spread.slot(whole, tree)),
          card(
            "Growth",
            spread.slot((s) => s.delays, growthChart),
          ),
        ),
      ),
      column(
        card(
          "How the verdict changed",
          cascade.slot((c) => c.history, historyChart),
        ),
        card(
          "Labels",
          cascade.slot((c) => c.labels, labels),
        ),
        card("Replies", spread.slot(whole, replies, { class: "replies", tabindex: 0 })),
      ),
    ),
    cascade.slot((c) => c.links, links),
  );
  const subject = () => cascade.answer?.entry;
  return { title: "Cascade", content, lives: [cascade, spread], subject };
}

function lead(entry, offered) {
  const { id, source, estimate, label } = entry;
  const button = (name, key, ...text) =>
    html(
      "button",
      { type: "button", click: () => askForLabel(entry, name) },
      text,
      html("kbd", {}, key),
    );
  return [
    html("h1", { class: "post" }, sourceText(entry)),
    html(
      "div",
      { class: "about" },
      facts(
        source && accountLink(source.author),
        source && moment(source.time),
        counted(estimate.posts, "post"),
        html("a", { href: address("queue", { event: estimate.event }) }, "Its event"),
        id,
      ),
      html("div", { class: "chips" }, estimateChip(estimate), label && labelChip(label)),
    ),
    html(
      "div",
      { class: "buttons", role: "group", "aria-label": "Label as" },
      html("span", {}, "Label as"),
      offered.map((name, i) => button(name, i + 1, tagged(name, className(name)))),
      label && button(null, 0, "Retract"),
    ),
  ];
}

function probabilities({ probabilities, confident, model }) {
  return [
    Object.entries(probabilities).map(([label, share]) =>
      html(
        "div",
        { class: "line" },
        tagged(label, className(label)),
        meter(share, label),
        html("b", {}, chance(share)),
      ),
    ),
    note(`Model ${model} is ${confident ? "" : "not "}confident. This is not a fact check.`),
  ];
}

function crowd({ entry, sharers, known_sharers }) {
  return [
    opinionFigure(entry.estimate.opinion),
    note(
      `${number(known_sharers)} of ${counted(sharers, "account")} shared another labelled cascade.`,
    ),
  ];
}

function evidenceIn({ entry, signals, top_sharers, top_replies }) {
  return { probabilities: entry.estimate.probabilities, signals, top_sharers, top_replies };
}

function tree(spread) {
  const drawn = spread.parents.length;
  const cut = `The earliest ${number(drawn)} of ${number(spread.posts)} posts, which the model reads.`;
  return [treeChart(spread), drawn < spread.posts && note(cut)];
}

function replies({ texts, texts_full, authors, delays, parents }) {
  const items = Object.entries(texts)
    .filter(([post]) => post > 0)
    .map(([post, text]) =>
      html(
        "li",
        {},
        html("p", { class: "post" }, html("bdi", {}, text)),
        facts(
          accountLink(authors[post]),
          `after ${duration(delays[post])}`,
          parents[post] > 0 && `to ${authors[parents[post]] || "another reply"}`,
        ),
      ),
    );
  if (!items.length) return note("There is no reply with text.");
  return [html("ol", {}, items), texts_full && note("The model reads no later reply.")];
}

function labels(given) {
  if (!given.length) return note("No one has labelled this cascade.");
  return html(
    "ol",
    { class: "labels" },
    given.map((one) =>
      html(
        "li",
        {},
        one.label ? labelChip(one) : html("b", {}, "Retracted"),
        one.reason && html("p", { class: "post" }, html("bdi", {}, one.reason)),
        facts(one.by, moment(one.time)),
      ),
    ),
  );
}

function links(found) {
  const rows = found.map(({ entry, accounts }) => [
    entry,
    `${counted(accounts, "account")} in common`,
  ]);
  return (
    rows.length > 0 && [
      html("h2", { class: "section" }, "Linked cascades, which a label here would move"),
      entryList(rows, { isSelectable: false }),
    ]
  );
}
