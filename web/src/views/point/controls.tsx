// Cancel and Retry for a point, or the reason why the caller has neither.
import { post } from "../../api/client";
import { hasResult, isUnfinished } from "../../api/states";
import { useSweep } from "../../api/sweep";
import type { Point } from "../../api/types";
import { hasSpentBudget } from "../../lib/budget";
import { Action } from "../../ui/action";
import { useMayChange } from "../../ui/caller";
import { OwnerNote } from "../../ui/owner";

export function Controls({ point }: { point: Point }) {
  const { id } = point;
  const sweep = useSweep(point.sweep_id).data;
  const mayChange = useMayChange(sweep);
  if (!sweep || hasResult(point)) return null;
  if (!mayChange) return <OwnerNote sweep={sweep} />;
  const isBeyondRetry = !isUnfinished(point) && hasSpentBudget(sweep);
  if (isBeyondRetry) return <span class="muted push">Its sweep has spent its budget.</span>;
  return (
    <div class="push">
      {isUnfinished(point) ? (
        <Action
          label="Cancel point"
          question={`Cancel point ${id}?`}
          danger
          perform={() => post(`points/${id}/cancel`)}
        >
          <p>Its job is stopped, unless another point needs it.</p>
        </Action>
      ) : (
        <Action
          label="Retry point"
          question={`Retry point ${id}?`}
          perform={() => post(`points/${id}/retry`)}
        >
          <p>It runs again at the same revision, whatever its siblings did.</p>
        </Action>
      )}
    </div>
  );
}
