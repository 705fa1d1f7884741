// What both the list and a sweep's own page say about a sweep.
import { useEstimate } from "../../api/estimate";
import { isUnfinished, POINT_STATES, STATES_WITHOUT_RESULT } from "../../api/states";
import type { Estimate, Sweep } from "../../api/types";
import { sum } from "../../lib/collections";
import { count, duration, NONE, plural, secondsBetween } from "../../lib/format";
import { Bar } from "../../ui/page";
import { toneOf } from "../../ui/state";
import { Elapsed, Time, useNow } from "../../ui/time";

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

function whyUnknown({ points_without_history: points }: Estimate): string {
  if (points > 0) return `no history for ${plural(points, "point")}`;
  return "its pool is not active";
}

function EstimatedFinish({ id }: { id: number }) {
  const { data, error } = useEstimate(id);
  const now = useNow();
  if (!data) return <span class="muted">{error ? "unknown" : "…"}</span>;
  if (data.finish_at === null) {
    return (
      <>
        unknown<small>{whyUnknown(data)}</small>
      </>
    );
  }
  const secondsLeft = secondsBetween(new Date(now).toISOString(), data.finish_at);
  const remaining = secondsLeft >= 1 ? `in ${duration(secondsLeft)}` : "any moment";
  return (
    <>
      about <Time at={data.finish_at} />
      <small>{remaining}</small>
    </>
  );
}

export function Finish({ sweep }: { sweep: Sweep }) {
  if (isUnfinished(sweep)) return <EstimatedFinish id={sweep.id} />;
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
