import { get, getAll } from "./client";
import { affectsDispatch, inSweep, useResource } from "./resource";
import { isUnfinished, isWaiting } from "./states";
import type { Change, Point, Sweep } from "./types";

/** Beyond this many changed points, the whole list is cheaper than a request for each. */
const MAX_SINGLE_LOADS = 24;

/** Up to this many points, the whole list is cheap enough to load for any event. */
const SMALL_SWEEP = 200;

/** Why a point waits changes without an event of its own, as other jobs start and end. */
const reloadsForReasons = (points: Point[]) =>
  points.length <= SMALL_SWEEP && points.some(isWaiting);

function changedPoints(points: Point[], changes: Change[]): Point[] {
  const idsOf = (type: Change["type"]) => {
    const ofType = changes.filter((change) => change.type === type);
    return new Set(ofType.map((change) => change.id));
  };
  const pointIds = idsOf("point");
  const attemptIds = idsOf("attempt");
  const hasChangedAttempt = (point: Point) => point.attempts.some(({ id }) => attemptIds.has(id));
  return points.filter((point) => pointIds.has(point.id) || hasChangedAttempt(point));
}

/** A sweep's points. Unchanged ones stay the same objects, so their rows need not render again. */
export function usePoints(sweep: Sweep) {
  const path = `sweeps/${sweep.id}/points`;
  const isAffected = (change: Change) => {
    // An attempt that sweeps share has its events in the sweep that started it.
    if (change.type === "attempt") return true;
    if (affectsDispatch(change)) return isUnfinished(sweep);
    return inSweep(sweep.id)(change);
  };
  return useResource<Point[]>(path, {
    on: isAffected,
    everyMs: isUnfinished(sweep) ? 30_000 : undefined,
    async load(signal, since) {
      if (!since || since.changes.some(affectsDispatch)) return getAll(path, signal);
      if (reloadsForReasons(since.data)) return getAll(path, signal);
      const stale = changedPoints(since.data, since.changes);
      if (stale.length > MAX_SINGLE_LOADS) return getAll(path, signal);
      if (stale.length === 0) return since.data;
      const loads = stale.map((point) => get<Point>(`points/${point.id}`, signal));
      const fresh = await Promise.all(loads);
      return since.data.map((point) => fresh.find(({ id }) => id === point.id) ?? point);
    },
  });
}
