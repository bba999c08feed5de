// Requests to the console's JSON API.

const PATIENCE_MS = 60_000;

/** The console answered, and said why not. Any other error means that it did not answer. */
export class Refusal extends Error {
  constructor(status, reason) {
    super(reason[0].toUpperCase() + reason.slice(1));
    this.status = status;
  }
}

export function get(path, query = {}) {
  return ask(`${path}?${new URLSearchParams(query)}`);
}

export function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return ask(path, { method: "POST", headers, body: JSON.stringify(body) });
}

async function ask(path, options) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(`${location.origin}/api/${path}`, { ...options, signal });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({ error: `error ${response.status}` }));
  throw new Refusal(response.status, problem.error);
}
