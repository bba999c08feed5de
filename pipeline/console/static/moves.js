// How estimates have moved since the analyst's last label.

let before = new Map();

export function noteBefore(entries) {
  before = new Map(entries.map(({ id, estimate }) => [id, estimate]));
}

/** Changes in percentage points, or null if the cascade was not seen before, or has not moved. */
export function moveOf({ id, estimate }) {
  const old = before.get(id);
  if (!old || !estimate) return null;
  const points = (pick) => Math.round(1000 * (pick(estimate) - pick(old))) / 10;
  const move = {
    risk: points((e) => e.risk),
    trust: points((e) => e.opinion.trust),
    distrust: points((e) => e.opinion.distrust),
  };
  return Object.values(move).some(Boolean) ? move : null;
}
