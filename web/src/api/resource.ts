// Data that keeps itself current.
import { useEffect, useRef, useState } from "preact/hooks";
import { type ApiError, asApiError, get } from "./client";
import { changes } from "./events";
import type { Change } from "./types";

/** The least time between two loads; it turns a burst of events into one request. A slow load rests as long as it took. */
const GAP_MS = 400;
const RETRY_MS = 3_000;

export interface Resource<T> {
  /** Stays when a later load fails, so that an outage does not blank the page. */
  data?: T;
  error?: ApiError;
  reload: () => void;
}

export interface Options<T> {
  /** The events that make the data stale. */
  on?: (change: Change) => boolean;
  /** For what changes without an event. */
  everyMs?: number;
  /** Replaces the plain GET. `since` is given when those events are all that has happened to `data`. */
  load?: (signal: AbortSignal, since?: { data: T; changes: Change[] }) => Promise<T>;
}

type Outcome<T> = Omit<Resource<T>, "reload">;

/** Runs one load at a time, and another after it if the data went stale meanwhile. */
class Refresher<T> {
  private readonly stopped = new AbortController();
  private outcome: Outcome<T> = {};
  private pending: Change[] | "all" = [];
  private busy = false;
  private retry?: number;

  constructor(
    private readonly load: NonNullable<Options<T>["load"]>,
    private readonly report: (outcome: Outcome<T>) => void,
  ) {}

  invalidate(change: Change | null) {
    if (change === null) this.pending = "all";
    else if (this.pending !== "all") this.pending.push(change);
    if (!this.busy) void this.run();
  }

  stop() {
    this.stopped.abort();
  }

  private async run() {
    const { signal } = this.stopped;
    this.busy = true;
    while (!signal.aborted && (this.pending === "all" || this.pending.length > 0)) {
      const { data, error } = this.outcome;
      // A failed load has used up its events, so the one after it starts afresh.
      const since =
        this.pending === "all" || data === undefined || error
          ? undefined
          : { data, changes: this.pending };
      this.pending = [];
      const started = performance.now();
      try {
        this.outcome = { data: await this.load(signal, since) };
      } catch (thrown) {
        this.outcome = { data, error: asApiError(thrown) };
      }
      if (!signal.aborted) this.report(this.outcome);
      clearTimeout(this.retry);
      if (this.outcome.error?.mayPass)
        this.retry = setTimeout(() => this.invalidate(null), RETRY_MS);
      await new Promise((resolve) =>
        setTimeout(resolve, Math.max(GAP_MS, performance.now() - started)),
      );
    }
    this.busy = false;
  }
}

export function useResource<T>(path: string, options: Options<T> = {}): Resource<T> {
  const [outcome, setOutcome] = useState<Outcome<T> & { path?: string }>({});
  const refresher = useRef<Refresher<T>>();
  const latest = useRef(options);
  latest.current = options;

  useEffect(() => {
    const own = new Refresher<T>(
      (signal, since) => latest.current.load?.(signal, since) ?? get(path, signal),
      (loaded) => setOutcome({ ...loaded, path }),
    );
    refresher.current = own;
    own.invalidate(null);
    const unsubscribe = changes.subscribe((change) => {
      if (change === null || latest.current.on?.(change)) own.invalidate(change);
    });
    return () => {
      unsubscribe();
      own.stop();
    };
  }, [path]);

  useEffect(() => {
    if (!options.everyMs) return;
    const timer = setInterval(
      () => document.hidden || refresher.current?.invalidate(null),
      options.everyMs,
    );
    return () => clearInterval(timer);
  }, [options.everyMs]);

  return {
    ...(outcome.path === path ? outcome : {}),
    reload: () => refresher.current?.invalidate(null),
  };
}

export const inSweep = (id: number) => (change: Change) => change.sweep_id === id;

/** The events that bring a sweep a new result. */
export const resultsOf = (id: number) => (change: Change) =>
  change.sweep_id === id &&
  change.type === "point" &&
  (change.state === "succeeded" || change.state === "reused");
