// A cascade as a radial tree. The source is in the middle, and later posts lie further out.
// All marks of one look are one path, so thousands of posts are a handful of elements.

import { address, html, show, svg } from "../dom.js";
import { tagged } from "../parts/marks.js";
import { counted, duration } from "../words.js";

const [INNER, OUTER, EDGE] = [26, 236, 250];
const RINGS = [60, 600, 3600, 6 * 3600, 86_400, 7 * 86_400];
const RING_GAP = 28;
const REACH = 14;
const HINT = "Point at a post to read it. Large marks are replies, and small ones reposts.";

const SHAPES = {
  uncertainty: (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`,
  trust: (x, y, r) => `M${x - r} ${y - r}h${2 * r}v${2 * r}h${-2 * r}z`,
  distrust: (x, y, r) => `M${x - 1.3 * r} ${y - r}h${2.6 * r}L${x} ${y + 1.3 * r}z`,
};
const KEY = { trust: "shared more real", distrust: "shared more fake", uncertainty: "neither" };

export function treeChart(spread) {
  const count = spread.parents.length;
  const places = layOut(spread.parents);
  const caption = html("p", { class: "pointed" }, HINT);
  const halo = svg("circle", { class: "halo" });
  const pointed = (event) => nearest(places, event);
  const picture = svg(
    "svg",
    {
      viewBox: `${-EDGE} ${-EDGE} ${2 * EDGE} ${2 * EDGE}`,
      role: "img",
      "aria-label": `A tree of ${counted(count, "post")}`,
      pointermove: (event) => point(spread, places, pointed(event), halo, caption),
      click: (event) => {
        const id = spread.authors[pointed(event)];
        if (id && event.pointerType !== "touch") location.hash = address("account", { id });
      },
    },
    svg("path", {
      class: "edges",
      style: { opacity: Math.min(0.5, 5 / Math.sqrt(count)) },
      d: spread.parents.map((parent, post) => `M${places[parent]}L${places[post]}`).join(""),
    }),
    marks(spread, places),
    rings(spread.delays),
    svg("circle", { class: "source", r: 8 }),
    halo,
  );
  const key = Object.entries(KEY).map(([side, text]) => tagged(side, text));
  return html(
    "figure",
    { class: "tree" },
    picture,
    html("figcaption", {}, "Accounts that", key),
    caption,
  );
}

/** By rank in time, and so that each post gets the same area. */
const radius = (post, count) => INNER + (OUTER - INNER) * Math.sqrt(post / count);

/** Each post has a wedge of the circle, as wide as its family. No recursion: a thread may be deep. */
function layOut(parents) {
  const children = parents.map(() => []);
  parents.forEach((parent, post) => post && children[parent].push(post));
  const topDown = [0];
  for (const post of topDown) topDown.push(...scattered(children[post]));
  const sizes = parents.map(() => 1);
  for (const post of topDown.slice(1).reverse()) sizes[parents[post]] += sizes[post];

  const free = parents.map(() => 0);
  const places = parents.map(() => [0, 0]);
  for (const post of topDown.slice(1)) {
    const start = free[parents[post]];
    free[parents[post]] += sizes[post];
    free[post] = start + 0.5;
    const angle = (2 * Math.PI * (start + sizes[post] / 2)) / (parents.length - 1);
    const distance = radius(post, parents.length - 1);
    places[post] = [Math.sin(angle), -Math.cos(angle)].map(
      (part) => Math.round(10 * distance * part) / 10,
    );
  }
  return places;
}

/** In time order, siblings would all lie on one spiral. The golden ratio spreads them evenly. */
function scattered(posts) {
  const turn = (post) => (post * 0.618034) % 1;
  return posts.sort((a, b) => turn(a) - turn(b));
}

function marks({ leanings, reposts }, places) {
  const size = Math.min(4.5, Math.max(1.3, 60 / Math.sqrt(places.length)));
  const paths = { uncertainty: "", trust: "", distrust: "" };
  places.forEach(([x, y], post) => {
    const side = leanings[post] ? (leanings[post] > 0 ? "trust" : "distrust") : "uncertainty";
    if (post) paths[side] += SHAPES[side](x, y, reposts[post] ? size : 1.7 * size);
  });
  return Object.entries(paths).map(([side, d]) =>
    svg("path", { class: "posts", "data-class": side, d }),
  );
}

function rings(delays) {
  let last = INNER;
  return RINGS.map((seconds) => {
    const firstLater = delays.findIndex((delay) => delay > seconds);
    const r = firstLater > 1 ? radius(firstLater - 0.5, delays.length - 1) : 0;
    if (r < last + RING_GAP) return null;
    last = r;
    return [svg("circle", { class: "ring", r }), svg("text", { y: 4 - r }, duration(seconds))];
  });
}

/** The post under the pointer, or -1. */
function nearest(places, { clientX, clientY, currentTarget }) {
  const at = new DOMPoint(clientX, clientY).matrixTransform(currentTarget.getScreenCTM().inverse());
  const distances = places.map(([x, y]) => Math.hypot(x - at.x, y - at.y));
  return distances.indexOf(Math.min(REACH, ...distances));
}

function point({ authors, delays, reposts, texts }, places, post, halo, caption) {
  const [cx, cy] = places[post] ?? [0, 0];
  for (const [name, value] of Object.entries({ cx, cy, r: post < 0 ? 0 : 11 }))
    halo.setAttribute(name, value);
  if (post < 0) return show(caption, HINT);
  const deed = post
    ? `${reposts[post] ? "reposted" : "replied"} after ${duration(delays[post])}`
    : "posted";
  const text = texts[post] && [": ", html("bdi", {}, texts[post])];
  show(caption, html("b", {}, authors[post] || "Someone"), ` ${deed}`, text);
}
