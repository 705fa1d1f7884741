// Requests to the daemon. Paths are relative, so that the dashboard works behind a path prefix.
import { withQuery } from "../lib/route";
import { refused, token } from "./token";
import type { List, Problem } from "./types";

export class ApiError extends Error {
  /** `status` is 0 when no reply came. */
  constructor(
    readonly status: number,
    message: string,
    readonly causes: string[] = [],
  ) {
    super(message);
  }

  get isTransient() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export function asApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  return new ApiError(0, "The daemon does not answer.");
}

function rejectToken(secret: string | null): ApiError {
  // A late reply to an older token must not end a newer sign-in.
  if (secret === token.value) {
    refused.publish(true);
    token.publish(null);
  }
  return new ApiError(401, "The token was refused.");
}

type RequestOptions = RequestInit & { headers?: Record<string, string> };

export async function request(path: string, options: RequestOptions = {}): Promise<Response> {
  const secret = token.value;
  // fetch throws on what no header can hold, which would look like an outage.
  const fitsInHeader = /^[!-~]+$/.test(secret ?? "");
  if (!fitsInHeader) throw rejectToken(secret);

  const headers = { ...options.headers, Authorization: `Bearer ${secret}` };
  const response = await fetch(`v1/${path}`, { ...options, cache: "no-store", headers });
  if (response.ok) return response;
  if (response.status === 401) throw rejectToken(secret);

  const problem = (await response.json().catch(() => ({}))) as Partial<Problem>;
  const message = problem.detail ?? `The request failed with status ${response.status}.`;
  throw new ApiError(response.status, message, problem.errors);
}

export async function get<T>(path: string, signal?: AbortSignal): Promise<T> {
  const response = await request(path, { signal });
  return (await response.json()) as T;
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
  const headers: Record<string, string> = { "Content-Type": "application/json" };
  if (idempotencyKey) headers["Idempotency-Key"] = idempotencyKey;
  const response = await request(path, { method: "POST", body: JSON.stringify(body), headers });
  return (await response.json()) as T;
}

/** `crypto.randomUUID` is missing on plain HTTP. */
export const newIdempotencyKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** A plain link cannot carry the token, so the file passes through a blob. */
export async function download(path: string, name: string) {
  const response = await request(path);
  const content = await response.blob();
  // Retyped, so that the browser can never open a job's file as a page of this origin.
  const binary = content.slice(0, content.size, "application/octet-stream");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(binary);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
