// What moved a verdict. Each figure is a part of the log-odds of its class against the runner-up.

import { html } from "../dom.js";
import { className, signed } from "../words.js";
import { note } from "./blocks.js";
import { accountLink, opinionBar, tagged } from "./marks.js";

const SIGNALS = {
  crowd: "Who shares it",
  author: "Its author",
  text: "Its wording",
  replies: "The replies",
  shape: "How it spreads",
  fade: "The reply graph",
  event: "Related stories",
  prior: "Base rate",
};

export function evidence({ probabilities, signals, top_sharers, top_replies }) {
  const [label, runnerUp] = Object.keys(probabilities).sort(
    (a, b) => probabilities[b] - probabilities[a],
  );
  const ranked = Object.entries(signals).sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
  const widest = Math.abs(ranked[0]?.[1]) || 1;
  const bar = (effect) =>
    html(
      "span",
      { class: effect < 0 ? "pull against" : "pull" },
      html("i", {
        "data-class": effect < 0 ? runnerUp : label,
        style: { width: `${(50 * Math.abs(effect)) / widest}%` },
      }),
    );
  return [
    note(
      "Log-odds for ",
      tagged(label, className(label)),
      " against ",
      tagged(runnerUp, className(runnerUp)),
    ),
    ranked.map(([name, effect]) => line(SIGNALS[name] ?? name, bar(effect), effect)),
    top_sharers.length > 0 && html("h3", {}, "Accounts that weigh most"),
    top_sharers.map(({ id, opinion, effect }) =>
      line(accountLink(id), opinionBar(opinion), effect),
    ),
    top_replies.length > 0 && html("h3", {}, "Replies that weigh most"),
    top_replies.map(({ post, effect }) =>
      line(html("q", { class: "post" }, post.text), null, effect),
    ),
  ];
}

function line(name, picture, effect) {
  return html(
    "div",
    { class: "line" },
    html("span", {}, name),
    picture,
    html("b", {}, signed(effect, 2)),
  );
}
