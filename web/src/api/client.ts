// Requests to the daemon. Paths are relative, so that the dashboard works behind a path prefix.
import { withQuery } from "../lib/route";
import { refused, token } from "./token";
import type { List } from "./types";

export class ApiError extends Error {
  /** `status` is 0 when no reply came. */
  constructor(
    readonly status: number,
    message: string,
    readonly causes: string[] = [],
  ) {
    super(message);
  }

  get mayPass() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export const asApiError = (error: unknown) =>
  error instanceof ApiError ? error : new ApiError(0, "The daemon does not answer.");

function refuse(secret: string | null): ApiError {
  // A late reply to an older token must not end a newer sign-in.
  if (secret === token.value) {
    refused.publish(true);
    token.publish(null);
  }
  return new ApiError(401, "The token was refused.");
}

export async function request(
  path: string,
  init: RequestInit & { headers?: Record<string, string> } = {},
): Promise<Response> {
  const secret = token.value;
  // fetch throws on what no header can hold, which would look like an outage.
  if (!/^[!-~]+$/.test(secret ?? "")) throw refuse(secret);
  const response = await fetch(`v1/${path}`, {
    ...init,
    cache: "no-store",
    headers: { ...init.headers, Authorization: `Bearer ${secret}` },
  });
  if (response.ok) return response;
  if (response.status === 401) throw refuse(secret);
  const problem = (await response.json().catch(() => ({}))) as {
    detail?: string;
    errors?: string[];
  };
  throw new ApiError(
    response.status,
    problem.detail ?? `The request failed with status ${response.status}.`,
    problem.errors,
  );
}

export async function get<T>(path: string, signal?: AbortSignal): Promise<T> {
  return (await (await request(path, { signal })).json()) as T;
}

/** Every page of a list. */
export async function getAll<T>(path: string, signal: AbortSignal): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | null = null;
  do {
    const page: List<T> = await get(withQuery(path, { limit: 1000, cursor }), signal);
    items.push(...page.items);
    cursor = page.next;
  } while (cursor !== null);
  return items;
}

export async function post<T>(
  path: string,
  body: object = {},
  idempotencyKey?: string,
): Promise<T> {
  const headers = {
    "Content-Type": "application/json",
    ...(idempotencyKey && { "Idempotency-Key": idempotencyKey }),
  };
  return (await (
    await request(path, { method: "POST", body: JSON.stringify(body), headers })
  ).json()) as T;
}

/** `crypto.randomUUID` is missing on plain HTTP. */
export const newIdempotencyKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** A plain link cannot carry the token, so the file passes through a blob. */
export async function download(path: string, name: string) {
  const content = await (await request(path)).blob();
  const link = document.createElement("a");
  // Retyped, so that the browser can never open a job's file as a page of this origin.
  link.href = URL.createObjectURL(content.slice(0, content.size, "application/octet-stream"));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
