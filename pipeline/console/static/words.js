// How numbers, times and classes are written.

const CLASSES = {
  "non-rumor": "non-rumour",
  true: "true",
  false: "false",
  unverified: "unverified",
  rumor: "rumour",
};
const UNITS = [
  [86_400, "d"],
  [3600, "h"],
  [60, "min"],
];
const dates = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const className = (label) => CLASSES[label] ?? label;
export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const moment = (time) => dates.format(new Date(time)).replaceAll(" ", "\u00a0");
export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");
export const percent = (share) => `${Math.round(100 * share)}%`;
export const signed = (value, digits) =>
  `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`;

/** A model is never certain, so its probability is never rounded to 0% or 100%. */
export function chance(probability) {
  if (probability < 0.01) return "<1%";
  return probability > 0.99 ? ">99%" : percent(probability);
}

export function estimateName({ label, confident }) {
  return `${confident ? "Likely" : "Leans"} ${className(label)}`;
}

export function duration(seconds) {
  const [size, unit] = UNITS.find(([size]) => seconds >= size) ?? [1, "s"];
  const amount = Math.max(seconds, 0) / size;
  return `${number(Number(amount.toFixed(amount < 10 ? 1 : 0)))} ${unit}`;
}
