import { get, getAll } from "./client";
import { inSweep, useResource } from "./resource";
import { isUnfinished } from "./states";
import type { Change, Point, Sweep } from "./types";

/** Beyond this many changed points, the whole list is cheaper than a request for each. */
const MOST_SINGLE_LOADS = 24;

function changedPoints(points: Point[], changes: Change[]): Point[] {
  const idsOf = (type: Change["type"]) =>
    new Set(changes.filter((change) => change.type === type).map((change) => change.id));
  const pointIds = idsOf("point");
  const attemptIds = idsOf("attempt");
  return points.filter(
    (point) =>
      pointIds.has(point.id) || point.attempts.some((attempt) => attemptIds.has(attempt.id)),
  );
}

/** A sweep's points. Those that an event leaves alone stay the same objects, so their rows need not render again. */
export function usePoints(sweep: Sweep) {
  const path = `sweeps/${sweep.id}/points`;
  return useResource<Point[]>(path, {
    // An attempt that sweeps share has its events in the sweep that started it.
    on: (change) => change.type === "attempt" || inSweep(sweep.id)(change),
    everyMs: isUnfinished(sweep) ? 30_000 : undefined,
    async load(signal, since) {
      const stale = since ? changedPoints(since.data, since.changes) : [];
      if (!since || stale.length > MOST_SINGLE_LOADS) return getAll(path, signal);
      if (stale.length === 0) return since.data;
      const fresh = await Promise.all(
        stale.map((point) => get<Point>(`points/${point.id}`, signal)),
      );
      return since.data.map((point) => fresh.find(({ id }) => id === point.id) ?? point);
    },
  });
}
