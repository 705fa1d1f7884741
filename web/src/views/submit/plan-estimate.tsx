// What a plan should cost, and when it should run.
import type { Plan } from "../../api/types";
import { mayPassBudget } from "../../lib/budget";
import { hourCount } from "../../lib/format";
import { ExpectedHours, ExpectedTime } from "../../ui/forecast";
import { Fact } from "../../ui/page";

export function PlanEstimate({ plan }: { plan: Plan }) {
  const { estimate, max_gpu_hours: budget } = plan;
  return (
    <>
      <dl class="card padded facts">
        <Fact name="Estimated GPU-hours">
          <ExpectedHours estimate={estimate} />
        </Fact>
        {budget != null && <Fact name="Budget">{hourCount(budget)} GPU-hours</Fact>}
        <Fact name="Start">
          <ExpectedTime estimate={estimate} of="start_at" />
        </Fact>
        <Fact name="Finish">
          <ExpectedTime estimate={estimate} of="finish_at" />
        </Fact>
      </dl>
      {mayPassBudget(plan, estimate) && (
        <p class="notice tone-warn" role="alert">
          The estimate passes the budget. The sweep is cancelled once it has spent that, so some
          points may get no result.
        </p>
      )}
    </>
  );
}
