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

/** Answers with JSON, a Blob for an image, or null. `body` is sent as JSON, unless it is a FormData. */
export async function call(method, path, { query = {}, body, idempotencyKey } = {}) {
  const key = recall("key");
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  if (idempotencyKey) headers["Idempotency-Key"] = idempotencyKey;
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== null)).toString();
  try {
    const response = await fetch(search ? `${path}?${search}` : path, { method, headers, body });
    if (!response.ok) throw await failureOf(response);
    if (response.status === 204) return null;
    return await (response.headers.get("Content-Type")?.startsWith("image/") ? response.blob() : response.json());
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure({ code: "unreachable", detail: "Check that it is running and that you are online." });
  }
}

export const get = (path, query) => call("GET", path, { query });

export const versionPath = ({ model, version }) => `v1/models/${model}/versions/${version}`;
