// Parts of a page that follow one answer of the API.

import { Refusal } from "./api.js";
import { html, show } from "./dom.js";
import { state } from "./parts/blocks.js";

export class Live {
  /** The last answer, or null while there is none. */
  answer = null;
  #load;
  #frame = html("div", { class: "frame", "aria-busy": "true" }, html("div", { class: "skeleton" }));
  #content = [];
  #slots = [];
  #requests = 0;

  constructor(load) {
    this.#load = load;
  }

  /** An element that holds `content` once there is an answer, and else says why there is none. */
  frame(...content) {
    this.#content = content;
    return this.#frame;
  }

  /** An element that is drawn again only when what `pick` takes from the answer has changed. */
  slot(pick, draw, attributes = {}) {
    const element = html("div", attributes);
    this.#slots.push({ element, pick, draw });
    return element;
  }

  async refresh() {
    const request = ++this.#requests;
    try {
      const answer = await this.#load();
      if (request === this.#requests) this.#draw(answer);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (request === this.#requests) this.#explain(error);
    }
  }

  #draw(answer) {
    for (const slot of this.#slots) {
      const part = slot.pick(answer);
      const text = JSON.stringify(part);
      if (text !== slot.drawn) show(slot.element, slot.draw(part));
      slot.drawn = text;
    }
    if (!this.answer) show(this.#frame, this.#content);
    this.#settle(answer);
  }

  #explain(refusal) {
    const title = refusal.status === 404 ? "Nothing here" : "This could not be loaded";
    // A slot may lie outside the frame.
    for (const slot of this.#slots) {
      show(slot.element);
      slot.drawn = null;
    }
    show(this.#frame, state(title, `${refusal.message}.`));
    this.#settle(null);
  }

  #settle(answer) {
    this.answer = answer;
    this.#frame.removeAttribute("aria-busy");
    document.dispatchEvent(new Event("drawn"));
  }
}

export const whole = (answer) => answer;
