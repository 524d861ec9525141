// Calls to the service. The token stays in this tab's storage, which no other origin can read.

import { $, ask } from "./dom.js";

let signingIn = null;

/** Return the answer to a request, or throw an error with the service's own message. */
export async function request(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  let answer;
  try {
    answer = await fetch(path, { ...options, headers });
  } catch {
    throw new Error("The service does not answer. Check that `vidgenre serve` is running.");
  }
  if (answer.status === 401) {
    if (token === sessionStorage.getItem("token")) await (signingIn ??= signIn(token));
    return request(path, options);
  }
  if (!answer.ok) {
    const problem = await answer.json().catch(() => ({}));
    throw new Error(problem.error ?? `The service answered ${answer.status}.`);
  }
  return answer;
}

/** Call one of the review's routes with JSON. */
export async function call(method, path, data) {
  const body = data && { body: JSON.stringify(data), headers: { "Content-Type": "application/json" } };
  const text = await (await request(`v1/review${path}`, { method, ...body })).text();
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

async function signIn(refused) {
  $("token-label").textContent = refused
    ? "That token is wrong. Try again:"
    : "The one that it was started with, as --token or VIDGENRE_TOKEN:";
  $("token").value = "";
  await ask($("sign-in"));
  const token = $("token").value.trim();
  if (/^[!-~]+$/.test(token)) sessionStorage.setItem("token", token);
  signingIn = null;
}
