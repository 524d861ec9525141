// Calls to the service. The token stays in this tab's storage, which no other origin can read.

import { ask, field, make } from "./dom.js";
import { state } from "./state.js";

export const UNREACHABLE = "The service does not answer. Check that `vidgenre serve` is running.";
let signingIn = null;

export function authorization() {
  const token = sessionStorage.getItem("token");
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** Return a route's address for the facet that the page's own address names. */
export function inFacet(path) {
  const facet = new URLSearchParams(location.search).get("facet");
  return facet === null ? path : `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams({ facet })}`;
}

/** Return the answer to a request, or throw an error with the service's message, `status` and other fields. */
export async function request(path, options = {}) {
  const shown = authorization();
  const answer = await fetch(inFacet(path), { ...options, headers: { ...options.headers, ...shown } }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (answer.status === 401) {
    if (shown.Authorization === authorization().Authorization) await (signingIn ??= signIn(shown.Authorization));
    return request(path, options);
  }
  if (!answer.ok) {
    const problem = await answer.json().catch(() => ({}));
    throw Object.assign(new Error(problem.error ?? `The service answered ${answer.status}.`), problem, { status: answer.status });
  }
  return answer;
}

/** Call one of the review's routes in the person's name. `data` is a GET's query, or else the body. */
export async function call(method, path, data) {
  const query = new URLSearchParams({ who: state.who, ...(method === "GET" && data) });
  const body = method !== "GET" && data && { body: JSON.stringify(data), headers: { "Content-Type": "application/json" } };
  const text = await (await request(`v1/review${path}?${query}`, { method, ...body })).text();
  return text ? JSON.parse(text) : null;
}

/** Remember the latest answers of a function. A failure is not remembered. */
export function remembering(most, fetchOne) {
  const kept = new Map();
  return (name) => {
    if (!kept.has(name)) {
      const answer = fetchOne(name);
      answer.catch(() => kept.delete(name));
      kept.set(name, answer);
      if (kept.size > most) kept.delete(kept.keys().next().value);
    }
    return kept.get(name);
  };
}

/** Move a token from the address to the tab's storage, so that a copied address does not hold it. */
export function takeTokenFromAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  if (!address.has("token")) return;
  keepToken(location.hash);
  address.delete("token");
  history.replaceState(null, "", `#${address}`);
  document.querySelector("dialog:has(#token)")?.close();
}

function keepToken(typed) {
  const token = /[#&]token=([^&]+)/.exec(typed)?.[1] ?? typed.trim();
  if (/^[!-~]+$/.test(token)) sessionStorage.setItem("token", token);
}

async function signIn(refused) {
  const input = make("input", { id: "token", type: "password", required: true, autocomplete: "off" });
  const label = "Paste the address that `vidgenre serve` printed, or the token that it was started with:";
  await ask("This service needs its token", [field(`${refused ? "That token is wrong or out of date. " : ""}${label}`, input)], { go: "Continue" });
  keepToken(input.value);
  signingIn = null;
}
