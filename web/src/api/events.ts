// The event stream, read with fetch because EventSource cannot send the token.
import { Store, Topic } from "../lib/store";
import { request } from "./client";
import type { Change } from "./types";

/** The daemon sends a comment every 15 seconds, so a longer silence means a lost connection. */
const MAX_SILENCE_MS = 40_000;
const FIRST_RETRY_MS = 500;
const MAX_RETRY_MS = 5_000;

export const connection = new Store<"connecting" | "live" | "lost">("connecting");

/** Null says that anything may have changed. */
export const changes = new Topic<Change | null>();

let lastEventId = "";

function publishMessage(message: string) {
  lastEventId = /^id: ?(.*)$/m.exec(message)?.[1] ?? lastEventId;
  const data = /^data: ?(.*)$/m.exec(message)?.[1];
  if (data) changes.publish(JSON.parse(data) as Change);
}

async function readStream(stop: AbortSignal, onOpen: () => void) {
  const stream = new AbortController();
  const close = () => stream.abort();
  stop.addEventListener("abort", close);
  let silenceTimer = setTimeout(close, MAX_SILENCE_MS);
  try {
    const headers: Record<string, string> = lastEventId ? { "Last-Event-ID": lastEventId } : {};
    const response = await request("events", { signal: stream.signal, headers });
    const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
    onOpen();
    let partialMessage = "";
    while (true) {
      const chunk = await reader.read();
      if (chunk.done) return;
      clearTimeout(silenceTimer);
      silenceTimer = setTimeout(close, MAX_SILENCE_MS);
      const messages = (partialMessage + chunk.value).split("\n\n");
      partialMessage = messages.pop() ?? "";
      messages.forEach(publishMessage);
    }
  } finally {
    clearTimeout(silenceTimer);
    stop.removeEventListener("abort", close);
    close();
  }
}

async function keepReading(stop: AbortSignal) {
  let delay = FIRST_RETRY_MS;
  const onOpen = () => {
    delay = FIRST_RETRY_MS;
    connection.publish("live");
    // Some changes have no event, and a restarted daemon may have another configuration.
    changes.publish(null);
  };
  while (!stop.aborted) {
    // The error does not matter: the stream is opened again however it ended.
    await readStream(stop, onOpen).catch(() => undefined);
    if (stop.aborted) return;
    connection.publish("lost");
    await new Promise((resolve) => setTimeout(resolve, delay));
    delay = Math.min(2 * delay, MAX_RETRY_MS);
  }
}

/**
 * Follows the stream until the returned function is called. A hidden tab closes it:
 * browsers allow six connections to a host, and six idle tabs would block the seventh.
 */
export function followEvents(): () => void {
  let reading = new AbortController();
  const restart = () => {
    reading.abort();
    reading = new AbortController();
    connection.publish("connecting");
    if (!document.hidden) void keepReading(reading.signal);
  };
  document.addEventListener("visibilitychange", restart);
  restart();
  return () => {
    document.removeEventListener("visibilitychange", restart);
    reading.abort();
  };
}
