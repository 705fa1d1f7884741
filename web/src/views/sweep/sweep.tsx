// A sweep's heading, controls and tabs.
import { post } from "../../api/client";
import { inSweep, useResource } from "../../api/resource";
import { isUnfinished, STATES_WITHOUT_RESULT } from "../../api/states";
import type { Sweep } from "../../api/types";
import { hasSpentBudget } from "../../lib/budget";
import { sum } from "../../lib/collections";
import { gpuHours, hourCount, plural, shortCommit } from "../../lib/format";
import { Action } from "../../ui/action";
import { useHasRole, useMayChange } from "../../ui/caller";
import { Field } from "../../ui/fields";
import { SweepLink } from "../../ui/links";
import { Load } from "../../ui/load";
import { OwnerNote } from "../../ui/owner";
import { Fact, Heading, Tabs } from "../../ui/page";
import { Experiment, Simulated, State } from "../../ui/state";
import { Time } from "../../ui/time";
import { Compare } from "../compare/compare";
import { Results } from "../results/results";
import { Finish, Progress, refOf, subjectOf } from "../sweeps/summary";
import { Forecast } from "./forecast";
import { Hold } from "./hold";
import { Points } from "./points";

function Controls({ sweep }: { sweep: Sweep }) {
  const { id, counts } = sweep;
  const isOperator = useHasRole("operator");
  const withoutResult = sum(STATES_WITHOUT_RESULT, (state) => counts[state] ?? 0);
  const canRetry = withoutResult > 0 && !hasSpentBudget(sweep);
  const setPriority = ({ priority }: { priority?: string }) =>
    post(`admin/sweeps/${id}/priority`, { priority: Number(priority) });
  return (
    <div class="row tight push">
      {isOperator && isUnfinished(sweep) && (
        <Action
          label="Set priority"
          question={`Give all points of sweep ${id} one priority?`}
          perform={setPriority}
        >
          <Field
            label="Priority; higher runs first"
            name="priority"
            type="number"
            step="any"
            placeholder={sweep.priority?.toString()}
            required
          />
        </Action>
      )}
      {canRetry && (
        <Action
          label="Retry sweep"
          question={`Retry sweep ${id}?`}
          perform={() => post(`sweeps/${id}/retry`)}
        >
          <p>
            This queues {plural(withoutResult, "point")} without a valid result again, at the same
            revision. Results so far are kept.
          </p>
        </Action>
      )}
      {isUnfinished(sweep) && (
        <Action
          label="Cancel sweep"
          question={`Cancel sweep ${id}?`}
          danger
          perform={() => post(`sweeps/${id}/cancel`)}
        >
          <p>Its waiting points are dropped and its jobs stopped. Results so far are kept.</p>
        </Action>
      )}
    </div>
  );
}

function Explanation({ sweep }: { sweep: Sweep }) {
  if (sweep.superseded_by) {
    return (
      <p class="notice tone-warn">
        Superseded by <SweepLink id={sweep.superseded_by} />.
      </p>
    );
  }
  const wasCancelled = sweep.state === "cancelled";
  if (wasCancelled && sweep.reason) return <p class="notice tone-off">{sweep.reason}</p>;
  if (sweep.request.confirms) {
    return (
      <p class="notice tone-reuse">
        It adds runs to <SweepLink id={sweep.request.confirms} />.
      </p>
    );
  }
  return null;
}

function Overview({ sweep }: { sweep: Sweep }) {
  return (
    <dl class="card padded facts">
      <Fact name="Recipes">
        {subjectOf(sweep)}
        {sweep.scope !== "full" && <small>{sweep.scope}</small>}
      </Fact>
      <Fact name="Revision">
        {sweep.commit ? (
          <code title={sweep.commit}>{shortCommit(sweep.commit)}</code>
        ) : (
          "plain folder"
        )}
        <small>{refOf(sweep)}</small>
        {sweep.pr && (
          <small>
            <a href={`#/sweeps?pr=${sweep.pr}`}>PR {sweep.pr}</a>
          </small>
        )}
      </Fact>
      <Fact name="Submitted">
        <Time at={sweep.created_at} />
        <small>by {sweep.actor}</small>
      </Fact>
      {sweep.team && <Fact name="Team">{sweep.team}</Fact>}
      {sweep.priority !== null && <Fact name="Priority">{sweep.priority}</Fact>}
      {isUnfinished(sweep) ? (
        <Forecast sweep={sweep} />
      ) : (
        <Fact name="Finish">
          <Finish sweep={sweep} />
        </Fact>
      )}
      <Fact name="GPU-hours">
        {gpuHours(sweep.gpu_seconds)}
        <small>
          {gpuHours(sweep.gpu_seconds_wasted)} wasted, {gpuHours(sweep.gpu_seconds_saved)} saved
        </small>
      </Fact>
      {sweep.max_gpu_hours !== null && (
        <Fact name="Budget">
          {hourCount(sweep.max_gpu_hours)} GPU-hours
          <small>
            {hasSpentBudget(sweep) ? "spent, so it cannot be retried" : "cancels it once spent"}
          </small>
        </Fact>
      )}
      <Fact name="Progress">
        <Progress sweep={sweep} />
      </Fact>
    </dl>
  );
}

export function SweepView({ id, tab }: { id: number; tab?: string }) {
  const resource = useResource<Sweep>(`sweeps/${id}`, { on: inSweep(id) });
  const { data } = resource;
  const mayChange = useMayChange(data);
  const tabs = [
    { name: "Points", href: `#/sweeps/${id}`, current: !tab },
    { name: "Results", href: `#/sweeps/${id}/results`, current: tab === "results" },
    { name: "Compare", href: `#/sweeps/${id}/compare`, current: tab === "compare" },
  ];
  return (
    <>
      <Heading title={`Sweep ${id}`}>
        {data && (
          <span role="status">
            <State state={data.state} />
          </span>
        )}
        {data?.published_at && (
          <span class="badge outlined tone-good" title={data.published_at}>
            published
          </span>
        )}
        {data?.experiment && <Experiment />}
        {data?.simulated && <Simulated />}
        {data && mayChange && <Controls sweep={data} />}
        {data && <OwnerNote sweep={data} />}
      </Heading>
      <Load from={resource}>
        {(sweep) => (
          <>
            <Explanation sweep={sweep} />
            {sweep.request.hold && <Hold sweep={sweep} onPoll={resource.reload} />}
            <Overview sweep={sweep} />
            <Tabs label="Sweep" tabs={tabs} />
            {!tab && <Points sweep={sweep} />}
            {tab === "results" && <Results sweep={sweep} />}
            {tab === "compare" && <Compare sweep={sweep} />}
          </>
        )}
      </Load>
    </>
  );
}
