// The blocks that pages are built of.

import { html } from "../dom.js";

export function heading(title, note) {
  return html("header", { class: "heading" }, html("h1", {}, title), note && html("p", {}, note));
}

export function card(title, ...content) {
  return html("section", { class: "card" }, html("h2", {}, title), content);
}

export const note = (...text) => html("p", { class: "note" }, text);
export const code = (text) => html("code", {}, text);

/** What stands in for content that is empty or missing. */
export function state(title, ...explanation) {
  return html("div", { class: "state" }, html("h2", {}, title), html("p", {}, explanation));
}

/** Short facts on one line. */
export function facts(...items) {
  return html(
    "p",
    { class: "facts" },
    items.filter(Boolean).map((item) => html("span", {}, item)),
  );
}

export function table(headings, rows) {
  return html(
    "div",
    { class: "scroll" },
    html(
      "table",
      {},
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          headings.map((text) => html("th", { scope: "col" }, text)),
        ),
      ),
      html(
        "tbody",
        {},
        rows.map((row) =>
          html(
            "tr",
            {},
            row.map((cell) => html("td", {}, cell)),
          ),
        ),
      ),
    ),
  );
}
