// The selected row of a page's list. It follows its cascade while the list changes under it.

const entries = new WeakMap();
let selected = { id: null, position: 0 };

const rows = () => [...document.querySelectorAll("main .selectable > li")];
const selectedRow = () => document.querySelector("main .selectable > [aria-current]");

export function standsFor(row, entry) {
  entries.set(row, entry);
  return row;
}

export const selectedEntry = () => entries.get(selectedRow());
export const shownEntries = () =>
  rows()
    .map((row) => entries.get(row))
    .filter(Boolean);
export const openSelection = () => selectedRow()?.querySelector("a.open")?.click();

export function moveSelection(step) {
  select(rows().indexOf(selectedRow()) + step)?.focus();
}

function select(wanted) {
  const all = rows();
  const position = Math.max(0, Math.min(wanted, all.length - 1));
  const row = all[position];
  if (!row) return null;
  selectedRow()?.removeAttribute("aria-current");
  row.setAttribute("aria-current", "true");
  selected = { id: row.dataset.id, position };
  return row;
}

document.addEventListener("drawn", () => {
  const position = rows().findIndex((row) => row.dataset.id === selected.id);
  select(position < 0 ? selected.position : position);
});
document.addEventListener("focusin", ({ target }) => {
  const position = rows().findIndex((row) => row.contains(target));
  if (position >= 0) select(position);
});
// The id stays, so that coming back from a cascade finds its row again.
addEventListener("hashchange", () => (selected.position = 0));
