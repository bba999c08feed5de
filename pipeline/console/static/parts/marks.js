// Small pictures of a class, a probability or an opinion. None relies on colour alone.

import { address, html } from "../dom.js";
import { chance, className, estimateName, percent } from "../words.js";

const OPINION_PARTS = ["trust", "uncertainty", "distrust"];

/** The class's own shape and colour, before some text. */
export const tagged = (label, ...text) =>
  html("span", { class: "tagged", "data-class": label }, text);

/** An estimate is outlined and a label is solid, so that one is never taken for the other. */
export function estimateChip(estimate) {
  const odds = chance(estimate.probabilities[estimate.label]);
  return html(
    "span",
    { class: "chip estimate", "data-class": estimate.label },
    tagged(estimate.label, estimateName(estimate)),
    html("small", {}, odds),
  );
}

export function labelChip({ label, by, reason }) {
  const title = [by, reason].filter(Boolean).join(": ") || null;
  return html(
    "span",
    { class: "chip label", "data-class": label, title },
    tagged(label, `Labelled ${className(label)}`),
  );
}

export function meter(share, label) {
  const bar = html("i", { style: { width: `${100 * share}%` } });
  return html("span", { class: "meter", "data-class": label }, bar);
}

/** `parts` are pairs of a class or a part of an opinion, and its size. */
export function stack(parts, description) {
  return html(
    "span",
    { class: "stack", role: "img", title: description, "aria-label": description },
    parts
      .filter(([, size]) => size > 0)
      .map(([name, size]) => html("i", { "data-class": name, style: { "flex-grow": 100 * size } })),
  );
}

export function opinionBar(opinion) {
  const description = OPINION_PARTS.map((part) => `${part} ${percent(opinion[part])}`).join(", ");
  return stack(
    OPINION_PARTS.map((part) => [part, opinion[part]]),
    description,
  );
}

export function opinionFigure(opinion) {
  return html(
    "div",
    { class: "opinion" },
    opinionBar(opinion),
    html(
      "dl",
      {},
      OPINION_PARTS.map((part) =>
        html("div", {}, html("dt", {}, tagged(part, part)), html("dd", {}, percent(opinion[part]))),
      ),
    ),
  );
}

export function accountLink(id) {
  return id ? html("a", { class: "account", href: address("account", { id }) }, id) : "No author";
}
