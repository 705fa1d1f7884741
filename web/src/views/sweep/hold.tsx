// Says that a sweep's failed job still holds GPUs, which it may after the sweep has ended.
import { get } from "../../api/client";
import { usePoints } from "../../api/points";
import { useResource } from "../../api/resource";
import { heldAttemptOf } from "../../api/states";
import type { Point, Sweep } from "../../api/types";
import { HoldsGpus } from "../../ui/hold";
import { PointLink } from "../../ui/links";

interface Polled {
  /** A hold adds to the sweep's GPU-hours, and no event says so. */
  onPoll: () => void;
}

/** A hold ends without an event. Polling its point costs far less than polling the list. */
function HeldPoint({ id, onPoll }: Polled & { id: number }) {
  const path = `points/${id}`;
  const point = useResource<Point>(path, {
    everyMs: 5_000,
    load: (signal) => get<Point>(path, signal).finally(onPoll),
  });
  const attempt = heldAttemptOf(point.data);
  if (!attempt) return null;
  return (
    <p class="notice tone-warn">
      The failed job of <PointLink id={id} /> <HoldsGpus attempt={attempt} />.
    </p>
  );
}

/** A sweep has one hold at most. */
export function Hold({ sweep, onPoll }: Polled & { sweep: Sweep }) {
  const held = usePoints(sweep).data?.find(heldAttemptOf);
  return held ? <HeldPoint id={held.id} onPoll={onPoll} /> : null;
}
