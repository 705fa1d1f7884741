// What both the list and a sweep's own page say about a sweep.
import { inSweep, useResource } from "../../api/resource";
import { isUnfinished, POINT_STATES } from "../../api/states";
import type { Estimate, Sweep } from "../../api/types";
import { sum } from "../../lib/collections";
import { count, duration, NONE, plural, secondsBetween } from "../../lib/format";
import { Bar } from "../../ui/page";
import { toneOf } from "../../ui/state";
import { Elapsed, Time, useNow } from "../../ui/time";

const NAMED_KEYS = 3;

export function subjectOf({ request, reused_run_id }: Sweep): string {
  if (reused_run_id) return `Reuse of sweep ${reused_run_id}`;
  const keys = request?.keys ?? [];
  if (keys.length > NAMED_KEYS)
    return `${keys.slice(0, NAMED_KEYS).join(", ")} and ${keys.length - NAMED_KEYS} more`;
  if (keys.join() === "*") return "All recipes";
  return keys.join(", ") || `Changelog since ${request?.base ?? "the base"}`;
}

export function Progress({ sweep }: { sweep: Sweep }) {
  const parts = POINT_STATES.map((state) => ({
    state,
    tone: toneOf(state),
    value: sweep.counts[state] ?? 0,
  }));
  const ended = sum(parts, (part) => (isUnfinished(part) ? 0 : part.value));
  const shortfalls = parts.filter(
    ({ state, value }) => value > 0 && ["failed", "skipped", "cancelled"].includes(state),
  );
  return (
    <div class="progress">
      <Bar total={sweep.total} parts={parts.filter(({ state }) => state !== "queued")} />
      <small>
        {[
          `${count(ended)} of ${count(sweep.total)} ended`,
          ...shortfalls.map(({ state, value }) => `${count(value)} ${state}`),
        ].join(", ")}
      </small>
    </div>
  );
}

function EstimatedFinish({ id }: { id: number }) {
  const { data, error } = useResource<Estimate>(`sweeps/${id}/estimate`, {
    on: (change) => change.type === "point" && inSweep(id)(change),
    everyMs: 15_000,
  });
  const now = useNow();
  if (!data) return <span class="muted">{error ? "unknown" : "…"}</span>;
  if (data.finish_at === null) {
    return (
      <>
        unknown
        <small>
          {data.points_without_history > 0
            ? `no history for ${plural(data.points_without_history, "point")}`
            : "its pool is not active"}
        </small>
      </>
    );
  }
  const left = secondsBetween(new Date(now).toISOString(), data.finish_at);
  return (
    <>
      about <Time at={data.finish_at} />
      <small>{left >= 1 ? `in ${duration(left)}` : "any moment"}</small>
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
