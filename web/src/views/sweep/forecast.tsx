// The facts that only an unfinished sweep has.
import { useEstimate } from "../../api/estimate";
import type { Sweep } from "../../api/types";
import { mayPassBudget } from "../../lib/budget";
import { ExpectedHours, ExpectedTime } from "../../ui/forecast";
import { Fact } from "../../ui/page";
import { EstimatedFinish } from "../sweeps/summary";

export function Forecast({ sweep }: { sweep: Sweep }) {
  const resource = useEstimate(sweep.id);
  const estimate = resource.data;
  const awaitsStart = sweep.state === "queued";
  return (
    <>
      {awaitsStart && estimate?.start_at && (
        <Fact name="Start">
          <ExpectedTime estimate={estimate} of="start_at" />
        </Fact>
      )}
      <Fact name="Finish">
        <EstimatedFinish from={resource} />
      </Fact>
      {estimate && (
        <Fact name="GPU-hours to come">
          <ExpectedHours estimate={estimate} />
          {mayPassBudget(sweep, estimate) && (
            <div>
              <span class="badge tone-warn">likely to pass its budget</span>
            </div>
          )}
        </Fact>
      )}
    </>
  );
}
