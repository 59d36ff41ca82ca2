// Calls to the service. Paths are relative to the page, so that both can stand behind a path prefix.

import { recall } from "./memory.js";

/** A failure in words, with the fields of the service's problem document. */
export class Failure extends Error {
  constructor(document) {
    super(document.detail);
    Object.assign(this, document);
  }
}

async function failureOf(response) {
  if (response.headers.get("Content-Type")?.startsWith("application/problem+json")) {
    return new Failure(await response.json());
  }
  return new Failure({ code: "unreachable", detail: `Something in front of it answered HTTP ${response.status}.` });
}

/** A list stands for a repeated parameter, and null or undefined for none. */
export function searchText(query) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one]));
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

const readAnswer = (response) =>
  response.headers.get("Content-Type")?.startsWith("application/json") ? response.json() : response.blob();

/**
 * Answers with JSON, a Blob for any other type, or null, unless `read` makes something else of the response.
 * `body` is sent as JSON, unless it is a FormData.
 */
export async function call(method, path, { query = {}, body, idempotencyKey, prefer, signal, read = readAnswer } = {}) {
  const key = recall("key");
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  if (idempotencyKey) headers["Idempotency-Key"] = idempotencyKey;
  if (prefer) headers.Prefer = prefer;
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  try {
    const keepalive = method === "DELETE"; // So that it can clean up as the tab closes.
    const response = await fetch(path + searchText(query), { method, headers, body, signal, keepalive });
    if (!response.ok) throw await failureOf(response);
    if (response.status === 204) return null;
    return await read(response);
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure({ code: "unreachable", detail: "Check that it is running and that you are online." });
  }
}

export const get = (path, query) => call("GET", path, { query });

export const versionPath = ({ model, version }) => `v1/models/${model}/versions/${version}`;

// randomUUID is missing on a page that comes over plain HTTP.
export const newIdempotencyKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
