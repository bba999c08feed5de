// A small line chart. Both axes run from 0 to 1, and the caller names the ticks.

import { html, svg } from "../dom.js";
import { tagged } from "../parts/marks.js";
import { percent } from "../words.js";

const [WIDTH, HEIGHT] = [380, 160];
const [LEFT, RIGHT, TOP, BOTTOM] = [42, 14, 10, 24];
const MOST_TICKS = 4;
const MOST_DOTS = 60;

export const SHARE_TICKS = [0, 0.5, 1].map((share) => [share, percent(share)]);

const across = (x) => (LEFT + x * (WIDTH - LEFT - RIGHT)).toFixed(1);
const up = (y) => (HEIGHT - BOTTOM - y * (HEIGHT - TOP - BOTTOM)).toFixed(1);
const trace = (points) => points.map(([x, y]) => `${across(x)},${up(y)}`).join(" ");

/** Where the item at `index` goes, of `count` that are evenly spaced. */
export const spaced = (index, count) => (count > 1 ? index / (count - 1) : 0.5);

/** A few of these evenly spaced names, as ticks. */
export function someTicks(names) {
  const step = Math.ceil(names.length / MOST_TICKS);
  return names.map((name, i) => [spaced(i, names.length), name]).filter((_, i) => i % step === 0);
}

/**
 * A series has a `name`, a `key` for its colour, and `points` of [x, y] or [x, y, low, high].
 * With `isArea` it is filled, and has no dots. A tick is a position and its text.
 */
export function lineChart(description, series, xTicks, yTicks = SHARE_TICKS) {
  const anchor = (x) => (x > 0.9 ? "end" : x < 0.05 ? "start" : "middle");
  return html(
    "figure",
    { class: "lines" },
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": description },
      yTicks.map(([y, text]) => [
        svg("polyline", {
          class: "rule",
          points: trace([
            [0, y],
            [1, y],
          ]),
        }),
        svg("text", { x: LEFT - 8, y: up(y), dy: 4, "text-anchor": "end" }, text),
      ]),
      xTicks.map(([x, text]) =>
        svg("text", { x: across(x), y: HEIGHT - 5, "text-anchor": anchor(x) }, text),
      ),
      series.map(line),
    ),
    series.length > 1 &&
      html(
        "figcaption",
        {},
        series.map(({ key, name }) => tagged(key, name)),
      ),
  );
}

function line({ key, points, isArea }) {
  const hasDots = !isArea && points.length <= MOST_DOTS;
  return svg(
    "g",
    { class: "series", "data-class": key },
    isArea && svg("polygon", { points: trace([[0, 0], ...points, [1, 0]]) }),
    svg("polyline", { points: trace(points) }),
    points.map(([x, y, low, high]) => [
      low !== undefined &&
        svg("polyline", {
          class: "interval",
          points: trace([
            [x, low],
            [x, high],
          ]),
        }),
      // A square, which the style sheet cuts to the class's shape.
      hasDots && svg("rect", { x: across(x) - 4, y: up(y) - 4, width: 8, height: 8 }),
    ]),
  );
}
