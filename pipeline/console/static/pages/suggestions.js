import { get } from "../api.js";
import { Live } from "../live.js";
import { heading, state } from "../parts/blocks.js";
import { entryList } from "../parts/entries.js";
import { Filters } from "../parts/filters.js";
import { counted } from "../words.js";

export function suggestionsPage(query, { classes }) {
  const filters = new Filters("suggestions", query, () => live.refresh());
  const live = new Live(() => get("suggestions", filters.query));
  const draw = ({ answer: suggestions }) =>
    suggestions.length
      ? entryList(suggestions.map((suggestion) => [suggestion.entry, worth(suggestion)]))
      : filters.nothing(state("Nothing to label", "No cascade has a verdict and lacks a label."));
  return {
    title: "Label next",
    content: [
      heading(
        "Label next",
        "A label is evidence about everyone who shared the post. These would remove the most " +
          "uncertainty from the crowds of other unlabelled cascades.",
      ),
      filters.bar(classes, ["confident"]),
      live.frame(live.slot(filters.withQuery, draw)),
    ],
    lives: [live],
  };
}

function worth({ reaches, removes }) {
  if (!reaches) return "Reaches no other cascade";
  return `${(100 * removes).toFixed(1)} points less uncertainty, over ${counted(reaches, "cascade")}`;
}
