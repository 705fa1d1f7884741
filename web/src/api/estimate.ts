import { affectsDispatch, inSweep, useResource } from "./resource";
import type { Change, Estimate } from "./types";

/** What is left of an unfinished sweep. */
export function useEstimate(sweepId: number) {
  const isOfOwnPoint = (change: Change) => change.type === "point" && inSweep(sweepId)(change);
  return useResource<Estimate>(`sweeps/${sweepId}/estimate`, {
    on: (change) => isOfOwnPoint(change) || affectsDispatch(change),
    everyMs: 15_000,
  });
}
