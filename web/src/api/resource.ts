// Data that keeps itself current.
import { useEffect, useRef, useState } from "preact/hooks";
import { type ApiError, asApiError, get } from "./client";
import { changes } from "./events";
import { hasResult, isUnfinished } from "./states";
import type { Change } from "./types";

/** The least time between two loads; it turns a burst of events into one request. */
const MIN_GAP_MS = 400;
const RETRY_MS = 3_000;

export interface Resource<T> {
  /** Stays when a later load fails, so that an outage does not blank the page. */
  data?: T;
  error?: ApiError;
  reload: () => void;
}

/** The events that are all that has happened to `data`. */
interface Since<T> {
  data: T;
  changes: Change[];
}

type Loader<T> = (signal: AbortSignal, since?: Since<T>) => Promise<T>;

export interface Options<T> {
  /** The events that make the data stale. */
  on?: (change: Change) => boolean;
  /** For what changes without an event. */
  everyMs?: number;
  /** Replaces the plain GET. Without `since`, anything may have changed. */
  load?: Loader<T>;
}

type Outcome<T> = Omit<Resource<T>, "reload">;

/** Runs one load at a time, and another after it if the data went stale meanwhile. */
class Refresher<T> {
  private readonly stopped = new AbortController();
  private outcome: Outcome<T> = {};
  private pending: Change[] | "all" = [];
  private busy = false;
  private retryTimer?: number;

  constructor(
    private readonly load: Loader<T>,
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

  private get isStale() {
    return this.pending === "all" || this.pending.length > 0;
  }

  private takePending(): Since<T> | undefined {
    const { pending } = this;
    const { data, error } = this.outcome;
    this.pending = [];
    if (pending === "all" || data === undefined) return undefined;
    // A failed load has lost its events, so the one after it loads everything.
    if (error) return undefined;
    return { data, changes: pending };
  }

  private async run() {
    const { signal } = this.stopped;
    this.busy = true;
    while (!signal.aborted && this.isStale) {
      const since = this.takePending();
      const started = performance.now();
      try {
        this.outcome = { data: await this.load(signal, since) };
      } catch (thrown) {
        this.outcome = { data: this.outcome.data, error: asApiError(thrown) };
      }
      if (!signal.aborted) this.report(this.outcome);
      clearTimeout(this.retryTimer);
      if (this.outcome.error?.isTransient) {
        this.retryTimer = setTimeout(() => this.invalidate(null), RETRY_MS);
      }
      // Waiting as long as the load took keeps a slow daemon from being asked all the time.
      const gapMs = Math.max(MIN_GAP_MS, performance.now() - started);
      await new Promise((resolve) => setTimeout(resolve, gapMs));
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
      const isAffected = change === null || latest.current.on?.(change);
      if (isAffected) own.invalidate(change);
    });
    return () => {
      unsubscribe();
      own.stop();
    };
  }, [path]);

  useEffect(() => {
    if (!options.everyMs) return;
    const timer = setInterval(() => {
      if (!document.hidden) refresher.current?.invalidate(null);
    }, options.everyMs);
    return () => clearInterval(timer);
  }, [options.everyMs]);

  const reload = () => refresher.current?.invalidate(null);
  const isForThisPath = outcome.path === path;
  return isForThisPath ? { ...outcome, reload } : { reload };
}

export const inSweep = (id: number) => (change: Change) => change.sweep_id === id;

const DISPATCH_EVENTS: Change["type"][] = ["pool", "cluster", "node", "priority"];

/** A pause, a quarantine or a priority may change why and how long any sweep's points wait. */
export const affectsDispatch = (change: Change) => DISPATCH_EVENTS.includes(change.type);

export const ofAttempt = (id: number) => (change: Change) =>
  change.type === "attempt" && change.id === id;

/** The events that bring a sweep a new result. */
export const resultsOf = (id: number) => (change: Change) =>
  change.sweep_id === id && change.type === "point" && hasResult(change);

/** A sweep that confirms another adds runs to it, and no event names that other sweep. */
export const endsAnySweep = (change: Change) => change.type === "sweep" && !isUnfinished(change);
