// A cascade over time: how it grew, and how its verdict changed.

import { note } from "../parts/blocks.js";
import { className, clock, counted, duration, moment, number } from "../words.js";
import { lineChart, someTicks, spaced } from "./lines.js";

export function growthChart(delays) {
  const longest = Math.max(...delays);
  if (longest <= 0) return note("Nothing has followed the source yet.");
  const points = delays.map((delay, index) => [
    Math.max(delay, 0) / longest,
    (index + 1) / delays.length,
  ]);
  const half = Math.round(delays.length / 2);
  return [
    lineChart(
      "Posts by time since the source",
      [{ key: "accent", points, isArea: true }],
      [0, 0.5, 1].map((x) => [x, x ? duration(x * longest) : "source"]),
      [0, half, delays.length].map((posts) => [posts / delays.length, number(posts)]),
    ),
    note(`Half of these posts came within ${duration(delays[half - 1])}.`),
  ];
}

export function historyChart(history) {
  const [first, last] = [history[0], history.at(-1)];
  if (history.length === 1) return note(`Only one verdict is known, of ${moment(last.time)}.`);
  const series = Object.keys(last.probabilities).map((label) => ({
    key: label,
    name: className(label),
    points: history.map((old, index) => [
      spaced(index, history.length),
      old.probabilities[label] ?? 0,
    ]),
  }));
  const hasGrown = first.posts !== last.posts;
  const ticks = someTicks(
    history.map((old) => (hasGrown ? counted(old.posts, "post") : clock(old.time))),
  );
  return [
    lineChart("Each class's probability, verdict by verdict", series, ticks),
    note(`Known since ${moment(first.time)}.`),
  ];
}
