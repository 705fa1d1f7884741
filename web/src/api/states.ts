import type { Compared, Point, Sweep } from "./types";

export const SWEEP_STATES: Sweep["state"][] = [
  "queued",
  "running",
  "succeeded",
  "failed",
  "cancelled",
];

/** In the order of a progress bar: what has ended comes first. */
export const POINT_STATES: Point["state"][] = [
  "succeeded",
  "reused",
  "failed",
  "skipped",
  "cancelled",
  "running",
  "starting",
  "submitted",
  "queued",
];

export const VERDICTS: Compared["verdict"][] = [
  "regressed",
  "improved",
  "unchanged",
  "new",
  "missing",
];

const UNFINISHED = new Set(["queued", "submitting", "submitted", "starting", "running"]);

/** For sweeps, points and attempts alike. */
export const isUnfinished = ({ state }: { state: string }) => UNFINISHED.has(state);

export const isWaiting = ({ state }: Point) => state === "queued" || state === "submitted";

/** For a point, or an event about one. */
export const hasResult = ({ state }: { state: string }) =>
  state === "succeeded" || state === "reused";

/** The states in which a point has ended without a result. */
export const STATES_WITHOUT_RESULT: Point["state"][] = ["failed", "skipped", "cancelled"];

/** It need not be the last attempt: the point may run again meanwhile. */
export const heldAttemptOf = (point?: Point) => point?.attempts.find((attempt) => attempt.held);
