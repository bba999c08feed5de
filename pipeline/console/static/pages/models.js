import { get } from "../api.js";
import { lineChart, someTicks, spaced } from "../charts/lines.js";
import { html } from "../dom.js";
import { Live, whole } from "../live.js";
import { card, code, heading, note, table } from "../parts/blocks.js";
import { tagged } from "../parts/marks.js";
import { counted, moment, number, percent } from "../words.js";

const OUTCOMES = {
  promoted: "promoted a model",
  rejected: "turned its model away",
  skipped: "had too few labels",
  unchanged: "had nothing new",
  failed: "failed",
};

export function modelsPage() {
  const models = new Live(() => get("models"));
  const health = new Live(() => get("health"));
  return {
    title: "Models",
    content: [
      heading(
        "Models",
        "Labels train each night's model, which serves only if it passes the gate.",
      ),
      models.frame(
        html(
          "div",
          { class: "pair" },
          card(
            "Accuracy, night by night",
            models.slot((m) => m.models, nights),
          ),
          card(
            "Agreement with later labels",
            models.slot((m) => m.agreement, agreement),
          ),
        ),
        card(
          "Versions",
          models.slot((m) => m.models, versions),
        ),
      ),
      card("Pipeline", health.frame(health.slot(whole, stages))),
    ],
    lives: [models, health],
  };
}

function nights(models) {
  const reported = models.filter((model) => model.night);
  if (!reported.length)
    return note("No report yet. Each ", code("rumorline retrain"), " adds one.");
  const points = (pick) =>
    reported.map(({ night }, i) => [spaced(i, reported.length), ...pick(night)]);
  const series = [
    {
      key: "accent",
      name: "that night's model",
      points: points(({ accuracy: a }) => [a.value, a.low, a.high]),
    },
    {
      key: "uncertainty",
      name: "always the largest class",
      points: points(({ prior }) => [prior.value]),
    },
  ];
  const days = reported.map(({ version }) =>
    version.replace(/^(\d{4})(\d\d)(\d\d)-.*/, "$1-$2-$3"),
  );
  return [
    lineChart("Accuracy of each night's model", series, someTicks(days)),
    note("On the latest events, which it did not train on, with 95% intervals."),
  ];
}

function agreement(days) {
  if (!days.length) return note("No label has come after a verdict yet.");
  const points = days.map(({ labels, agreed }, i) => [spaced(i, days.length), agreed / labels]);
  const total = (name) => days.reduce((sum, day) => sum + day[name], 0);
  return [
    lineChart(
      "Agreement by day",
      [{ key: "accent", points }],
      someTicks(days.map(({ day }) => day)),
    ),
    note(
      `${number(total("agreed"))} of ${counted(total("labels"), "label")} agreed with the verdict ` +
        "before. Analysts choose what to label, so this is not the accuracy on all posts.",
    ),
  ];
}

function versions(models) {
  if (!models.length)
    return note("No model is stored. Make one with ", code("rumorline train"), ".");
  const rows = models.toReversed().map((model) => {
    const { version, current, serving, night } = model;
    const role = current ? "current" : serving && "serving";
    return [
      [code(version), role && html("span", { class: "chip label", "data-class": "accent" }, role)],
      night ? accuracy(night) : "not measured",
      story(model),
      night &&
        html("a", { href: `/reports/${encodeURIComponent(version)}`, target: "_blank" }, "Report"),
    ];
  });
  return table(["Version", "Accuracy", "Origin", ""], rows);
}

function accuracy({ accuracy: { value, low, high }, cascades }) {
  return `${percent(value)} (${percent(low)} to ${percent(high)}) on ${counted(cascades, "cascade")}`;
}

function story({ origin, trained_on, night, problem }) {
  if (problem) return html("span", { class: "problem" }, problem);
  if (night) return `${night.promoted ? "Promoted" : "Not promoted"}: ${night.reason}`;
  if (origin === "store") return `Trained on ${trained_on.join(", ")}`;
  return origin === "built in"
    ? "Built in, and serves until you train one"
    : "Not in this console's storage";
}

function stages({ stages, dead_letters, retraining, retrained }) {
  const condition = ({ lag, stuck }) => {
    if (stuck) return tagged("distrust", `Stuck, ${number(lag)} behind`);
    return lag ? tagged("uncertainty", `${number(lag)} behind`) : tagged("trust", "Caught up");
  };
  return [
    html(
      "dl",
      { class: "stages" },
      stages.map((stage) =>
        html("div", {}, html("dt", {}, stage.name), html("dd", {}, condition(stage))),
      ),
    ),
    note(
      `Refused input: ${dead_letters ? counted(dead_letters, "message") : "none"}. `,
      retraining ? `The last retraining ${OUTCOMES[retraining]}.` : "Retraining has never run.",
      retrained && ` It last ended well on ${moment(retrained)}.`,
    ),
  ];
}
