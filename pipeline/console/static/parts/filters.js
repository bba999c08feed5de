// The filters and the pager of a list. They are kept in the address, so a view can be shared.

import { address, html } from "../dom.js";
import { className, number } from "../words.js";
import { code, state } from "./blocks.js";

const PAGE_SIZE = 50;
const TYPING_MS = 150;
const CHOICES = {
  confident: ["Confidence", { "": "Any confidence", true: "Confident", false: "Not confident" }],
  labelled: ["Labelled", { "": "Labelled or not", false: "Unlabelled", true: "Labelled" }],
  order: [
    "Order",
    { "": "By risk and reach", risk: "By risk", reach: "By reach", newest: "Newest first" },
  ],
};

export class Filters {
  #page;
  #onChange;
  #timer = 0;

  constructor(page, query, onChange) {
    this.query = query;
    this.#page = page;
    this.#onChange = onChange;
  }

  /** The same answer to another query must be drawn again, for the pager and the empty state. */
  withQuery = (answer) => ({ answer, query: this.query });

  /** `names` are the choices to offer beside the search and the class. */
  bar(classes, names) {
    const estimates = classes.map((label) => [label, `Estimated ${className(label)}`]);
    return html(
      "div",
      { class: "filters", role: "search" },
      this.#search(),
      this.#choice("estimate", "Class", { "": "Any class", ...Object.fromEntries(estimates) }),
      names.map((name) => this.#choice(name, ...CHOICES[name])),
      this.query.event && this.#event(),
    );
  }

  pager(total, shown, noun) {
    const offset = Number(this.query.offset ?? 0);
    const turn = (text, to, disabled) =>
      html("button", { type: "button", disabled, click: () => this.#turn(to) }, text);
    return html(
      "div",
      { class: "pager" },
      html(
        "span",
        {},
        `${number(offset + 1)} to ${number(offset + shown)} of ${number(total)} ${noun}`,
      ),
      turn("Previous", offset - PAGE_SIZE, offset === 0),
      turn("Next", offset + PAGE_SIZE, offset + shown >= total),
    );
  }

  /** What to show in place of an empty list. */
  nothing(otherwise) {
    if (Object.keys(this.query).some((name) => name !== "order")) {
      return state(
        "Nothing matches",
        html("a", { href: address(this.#page) }, "Clear the filters"),
      );
    }
    return (
      otherwise ??
      state(
        "No verdicts yet",
        "They appear here as they are made. With ",
        code("rumorline serve"),
        " running, send some posts with ",
        code("rumorline replay"),
        ".",
      )
    );
  }

  #search() {
    return html("input", {
      type: "search",
      value: this.query.search,
      maxlength: 300,
      placeholder: "Search text, authors and ids",
      "aria-label": "Search",
      "data-key": "/",
      input: ({ target }) => {
        clearTimeout(this.#timer);
        const apply = () => target.isConnected && this.#set("search", target.value);
        this.#timer = setTimeout(apply, TYPING_MS);
      },
    });
  }

  #choice(name, label, options) {
    return html(
      "select",
      { "aria-label": label, change: ({ target }) => this.#set(name, target.value) },
      Object.entries(options).map(([value, text]) =>
        html("option", { value, selected: value === this.query[name] }, text),
      ),
    );
  }

  #event() {
    const click = ({ currentTarget }) => {
      currentTarget.remove();
      this.#set("event", "");
    };
    return html("button", { type: "button", title: this.query.event, click }, "One event ×");
  }

  #turn(offset) {
    this.#set("offset", offset > 0 ? offset : "");
    scrollTo(0, 0);
  }

  #set(name, value) {
    delete this.query.offset;
    if (value === "") delete this.query[name];
    else this.query[name] = value;
    history.replaceState(null, "", address(this.#page, this.query));
    this.#onChange();
  }
}
