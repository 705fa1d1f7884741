// Eval scores. A failed eval has no result, so its scores come from its last attempt.
import { getAll } from "../../api/client";
import { inSweep, type Resource, useResource } from "../../api/resource";
import type { EvalResult, Point, Result, Score } from "../../api/types";
import { measure, NONE, plural } from "../../lib/format";
import { Load } from "../../ui/load";
import { Section } from "../../ui/page";
import { State } from "../../ui/state";
import { type Column, Table } from "../../ui/table";
import { CsvButton, useResults } from "./rows";
import { historyColumn, Notes, POINT_COLUMNS } from "./throughput";

/** `failure` is the cause for which its point failed. An eval that crashed has no score. */
type Row = Result & Partial<Score> & { failure?: string };

function rowsOfFailed(point: Point): Row[] {
  const { id, key, arm, topology, variant, sku, conc, cause } = point;
  const sweepd = { point_id: id, key, arm, topology, variant, sku };
  const row = { sweepd, conc, failure: cause ?? "unknown" };
  const scores = point.attempts.at(-1)?.scores ?? [];
  if (scores.length === 0) return [row];
  return scores.map((score) => ({ ...score, ...row }));
}

const outcomeOf = (row: Row) => (row.failure ? "failed" : "passed");

const COLUMNS: Column<Row>[] = [
  ...POINT_COLUMNS,
  {
    name: "Outcome",
    value: outcomeOf,
    cell: (row) => (
      <>
        <State state={outcomeOf(row)} />
        {row.failure && <small>{row.failure}</small>}
      </>
    ),
  },
  {
    name: "Task",
    value: (row) => row.task,
    cell: (row) => (
      <>
        {row.task ?? NONE}
        <small>{row.metric}</small>
      </>
    ),
  },
  { name: "Score", numeric: true, value: (row) => row.score, cell: (row) => measure(row.score) },
  { name: "Threshold", numeric: true, cell: (row) => measure(row.threshold) },
  historyColumn("eval"),
  { name: "Notes", cell: (row) => <Notes row={row} /> },
];

export function useFailedEvals(sweepId: number) {
  const path = `sweeps/${sweepId}/points?kind=eval&state=failed`;
  return useResource<Point[]>(path, {
    on: (change) => change.type === "point" && inSweep(sweepId)(change),
    load: (signal) => getAll(path, signal),
  });
}

/** The scores come after a table that may be many screens long. */
export function FailedEvalsNotice({ points }: { points: Point[] }) {
  if (points.length === 0) return null;
  const showScores = () => document.querySelector('[aria-label="Evals"]')?.scrollIntoView();
  return (
    <p class="notice tone-bad">
      {plural(points.length, "eval")} failed.{" "}
      <button class="link" onClick={showScores}>
        See the scores
      </button>
    </p>
  );
}

export function Evals({ sweepId, failed }: { sweepId: number; failed: Resource<Point[]> }) {
  const passed = useResults<EvalResult>(sweepId, "eval");
  // Most sweeps have no evals, so nothing says that they are loading.
  const isLoading = [passed, failed].some(({ data, error }) => !data && !error);
  if (isLoading) return null;

  const show = (scores: EvalResult[], failedPoints: Point[]) => {
    const rows = [...failedPoints.flatMap(rowsOfFailed), ...scores];
    if (rows.length === 0) return null;
    const csv = scores.length > 0 && <CsvButton id={sweepId} kind="eval" />;
    return (
      <Section title="Evals" aside={csv}>
        <Table label="Eval scores" columns={COLUMNS} rows={rows} sortSetting="sort-evals" />
      </Section>
    );
  };
  return (
    <Load from={passed}>
      {(scores) => <Load from={failed}>{(points) => show(scores, points)}</Load>}
    </Load>
  );
}
