// Shows the page that the address names, and keeps it up to date.

import { get } from "./api.js";
import { html, show } from "./dom.js";
import { listenForKeys } from "./keys.js";
import { accountPage } from "./pages/account.js";
import { cascadePage } from "./pages/cascade.js";
import { eventsPage } from "./pages/events.js";
import { modelsPage } from "./pages/models.js";
import { queuePage } from "./pages/queue.js";
import { suggestionsPage } from "./pages/suggestions.js";
import { state } from "./parts/blocks.js";
import { refreshReceipt } from "./receipt.js";
import { counted } from "./words.js";

// A page takes its query and the console's status. It gives a `title`, its `content`, the `lives`
// in that, and, if the label keys are for one cascade and not for the selected row, its `subject`.
const PAGES = new Map([
  ["queue", queuePage],
  ["events", eventsPage],
  ["suggestions", suggestionsPage],
  ["cascade", cascadePage],
  ["account", accountPage],
  ["models", modelsPage],
]);
const POLL_MS = 1000;
// Models and lag change without any message.
const STALE_MS = 5000;
const REST_PER_REFRESH = 4;

const main = document.querySelector("main");
let status = null;
let page = null;
let refreshed = null;

function open() {
  const [, name, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const build = status.ready ? (PAGES.get(name || "queue") ?? unknownPage) : rebuildingPage;
  page = build(Object.fromEntries(new URLSearchParams(query)), status);
  document.title = `${page.title} · Rumorline`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${name || "queue"}` ? "page" : null;
  }
  show(main, page.content);
}

function unknownPage() {
  const content = state("There is no such page", html("a", { href: "#/queue" }, "Go to the queue"));
  return { title: "Not found", content, lives: [] };
}

function rebuildingPage() {
  const note = `${counted(status.messages, "message")} so far, from Kafka and the archive.`;
  return { title: "Starting", content: state("Catching up", note), lives: [] };
}

async function refresh() {
  refreshed = { messages: status.messages, time: performance.now() };
  const loads = [...page.lives.map((live) => live.refresh()), refreshReceipt()];
  await Promise.all(loads).catch(loseTouch);
}

async function look() {
  const old = status;
  status = await get("status");
  const isNew = !old?.ready || !status.ready || String(old.classes) !== String(status.classes);
  if (isNew) open();
  showConnection(true);
  const isStale =
    status.messages !== refreshed?.messages || performance.now() - refreshed.time > STALE_MS;
  if (isNew || isStale) await refresh();
}

async function poll() {
  const started = performance.now();
  await look().catch(loseTouch);
  const rest = Math.min(REST_PER_REFRESH * (performance.now() - started), 2 * STALE_MS);
  setTimeout(poll, Math.max(POLL_MS, rest));
}

function loseTouch(error) {
  console.error(error);
  refreshed = null;
  showConnection(false);
}

function showConnection(isUp) {
  const connection = document.getElementById("connection");
  const text = isUp ? (status.ready ? "Live" : "Starting") : "Offline";
  if (connection.textContent !== text) connection.dataset.state = connection.textContent = text;
  document.getElementById("lost").hidden = isUp;
  for (const notice of ["starter", "practice"]) {
    document.getElementById(notice).hidden = !status?.[notice];
  }
}

addEventListener("hashchange", () => {
  if (!status) return;
  open();
  scrollTo(0, 0);
  refresh();
});
document.addEventListener("labelled", refresh);
listenForKeys(() => ({ page, labels: status?.labels ?? [] }));
poll();
