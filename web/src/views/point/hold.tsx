// The way into a failed job's allocation, and the way to give it back.
import { post } from "../../api/client";
import { useSweep } from "../../api/sweep";
import type { Attempt, Point } from "../../api/types";
import { Action } from "../../ui/action";
import { useMayChange } from "../../ui/caller";
import { HoldsGpus } from "../../ui/hold";

export function Hold({ point, attempt }: { point: Point; attempt: Attempt }) {
  const mayChange = useMayChange(useSweep(point.sweep_id).data);
  return (
    <section class="notice tone-warn row" aria-label="Hold">
      <div class="grow">
        <p>
          Attempt {attempt.id} failed and <HoldsGpus attempt={attempt} />. This opens a shell there:
        </p>
        <pre>sweepd shell {point.id}</pre>
      </div>
      {mayChange && (
        <Action
          label="End hold"
          question={`End the hold of point ${point.id}?`}
          danger
          perform={() => post(`points/${point.id}/end-hold`)}
        >
          <p>Its GPUs are given back, and any shell in it ends. The sweep gets no second hold.</p>
        </Action>
      )}
    </section>
  );
}
