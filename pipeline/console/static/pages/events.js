import { get } from "../api.js";
import { address, html } from "../dom.js";
import { Live } from "../live.js";
import { facts, heading } from "../parts/blocks.js";
import { sourceText } from "../parts/entries.js";
import { Filters } from "../parts/filters.js";
import { stack, tagged } from "../parts/marks.js";
import { className, counted, moment, number } from "../words.js";

export function eventsPage(query, { classes }) {
  const filters = new Filters("events", query, () => live.refresh());
  const live = new Live(() => get("events", filters.query));
  const draw = ({ answer: { total, events } }) =>
    events.length
      ? [
          html(
            "div",
            { class: "list events" },
            html("ol", { class: "selectable" }, events.map(eventRow)),
          ),
          filters.pager(total, events.length, "events"),
        ]
      : filters.nothing();
  return {
    title: "Events",
    content: [
      heading(
        "Events",
        "Cascades whose sources say much the same, within a few days of each other.",
      ),
      filters.bar(classes, ["confident", "labelled"]),
      live.frame(live.slot(filters.withQuery, draw)),
    ],
    lives: [live],
  };
}

function eventRow({ id, cascades, posts, labelled, estimates, top }) {
  const parts = Object.entries(estimates).sort(([, a], [, b]) => b - a);
  return html(
    "li",
    { "data-id": id, tabindex: -1 },
    html(
      "div",
      { class: "what" },
      html("a", { class: "open post", href: address("queue", { event: id }) }, sourceText(top)),
      facts(
        counted(cascades, "cascade"),
        counted(posts, "post"),
        `${labelled ? number(labelled) : "none"} labelled`,
        top.source && moment(top.source.time),
      ),
    ),
    html(
      "div",
      { class: "mix" },
      stack(parts, "Its cascades by estimate"),
      html(
        "p",
        {},
        "Estimated",
        parts.map(([label, n]) => tagged(label, `${number(n)} ${className(label)}`)),
      ),
    ),
  );
}
