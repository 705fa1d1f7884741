// What both the list and a sweep's own page say about a sweep.
import { useEstimate } from "../../api/estimate";
import type { Resource } from "../../api/resource";
import { isUnfinished, POINT_STATES, STATES_WITHOUT_RESULT } from "../../api/states";
import type { Estimate, Sweep } from "../../api/types";
import { sum } from "../../lib/collections";
import { count, NONE, plural } from "../../lib/format";
import { ExpectedTime } from "../../ui/forecast";
import { Bar } from "../../ui/page";
import { toneOf } from "../../ui/state";
import { Elapsed, Time } from "../../ui/time";

const MAX_NAMED_KEYS = 3;

export function subjectOf({ request, reused_run_id }: Sweep): string {
  if (reused_run_id) return `Reuse of sweep ${reused_run_id}`;
  if (request.confirms) return `More runs for sweep ${request.confirms}`;
  if (request.row_count) return `${plural(request.row_count, "row")} planned by InferenceX`;
  const keys = request.keys ?? [];
  const named = keys.slice(0, MAX_NAMED_KEYS).join(", ");
  if (keys.length > MAX_NAMED_KEYS) return `${named} and ${keys.length - MAX_NAMED_KEYS} more`;
  if (named === "*") return "All recipes";
  return named || `Changelog since ${request.base ?? "the base"}`;
}

/** The branch or tag that was asked for. Null where that would only repeat the commit. */
export function refOf({ request: { ref }, commit }: Sweep): string | null {
  if (!commit) return null;
  if (typeof ref !== "string") return "HEAD";
  return commit.startsWith(ref) ? null : ref;
}

export function Progress({ sweep }: { sweep: Sweep }) {
  const parts = POINT_STATES.map((state) => ({
    state,
    tone: toneOf(state),
    value: sweep.counts[state] ?? 0,
  }));
  const ended = sum(parts, (part) => (isUnfinished(part) ? 0 : part.value));
  const withoutResult = parts.filter(
    ({ state, value }) => value > 0 && STATES_WITHOUT_RESULT.includes(state),
  );
  const facts = [
    `${count(ended)} of ${count(sweep.total)} ended`,
    ...withoutResult.map(({ state, value }) => `${count(value)} ${state}`),
  ];
  return (
    <div class="progress">
      <Bar total={sweep.total} parts={parts.filter(({ state }) => state !== "queued")} />
      <small>{facts.join(", ")}</small>
    </div>
  );
}

export function EstimatedFinish({ from: { data, error } }: { from: Resource<Estimate> }) {
  if (!data) return <span class="muted">{error ? "unknown" : "…"}</span>;
  return <ExpectedTime estimate={data} of="finish_at" />;
}

const FinishOfUnfinished = ({ id }: { id: number }) => <EstimatedFinish from={useEstimate(id)} />;

export function Finish({ sweep }: { sweep: Sweep }) {
  if (isUnfinished(sweep)) return <FinishOfUnfinished id={sweep.id} />;
  if (!sweep.ended_at) return <>{NONE}</>;
  return (
    <>
      <Time at={sweep.ended_at} />
      <small>
        after <Elapsed from={sweep.created_at} to={sweep.ended_at} />
      </small>
    </>
  );
}
