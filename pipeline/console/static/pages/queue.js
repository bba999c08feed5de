import { get } from "../api.js";
import { Live } from "../live.js";
import { heading } from "../parts/blocks.js";
import { entryList } from "../parts/entries.js";
import { Filters } from "../parts/filters.js";

export function queuePage(query, { classes }) {
  const filters = new Filters("queue", query, () => queue.refresh());
  const queue = new Live(() => get("queue", filters.query));
  const draw = ({ answer: { total, entries } }) =>
    entries.length
      ? [
          entryList(entries.map((entry) => [entry])),
          filters.pager(total, entries.length, "cascades"),
        ]
      : filters.nothing();
  const risky = classes.includes("rumor") ? "a rumour" : "a false or unverified rumour";
  return {
    title: "Queue",
    content: [
      heading("Review queue", `Risk is the model's probability that a post is ${risky}.`),
      filters.bar(classes, ["confident", "labelled", "order"]),
      queue.frame(queue.slot(filters.withQuery, draw)),
    ],
    lives: [queue],
  };
}
