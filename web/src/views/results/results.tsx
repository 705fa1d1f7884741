import { download } from "../../api/client";
import { endsAnySweep, resultsOf, useResource } from "../../api/resource";
import { isUnfinished } from "../../api/states";
import type { EvalResult, Kind, Result, Sweep } from "../../api/types";
import { measure } from "../../lib/format";
import { TaskButton } from "../../ui/action";
import { Empty, Load } from "../../ui/load";
import { Section } from "../../ui/page";
import { type Column, Table } from "../../ui/table";
import { Searches } from "./search";
import { historyColumn, Notes, POINT_COLUMNS, Throughput } from "./throughput";
import { Variants } from "./variants";

const SCORE_COLUMNS: Column<EvalResult>[] = [
  ...POINT_COLUMNS,
  {
    name: "Task",
    value: (row) => row.task,
    cell: (row) => (
      <>
        {row.task}
        <small>{row.metric}</small>
      </>
    ),
  },
  { name: "Score", numeric: true, value: (row) => row.score, cell: (row) => measure(row.score) },
  { name: "Threshold", numeric: true, cell: (row) => measure(row.threshold) },
  historyColumn("eval"),
  { name: "Notes", cell: (row) => <Notes row={row} /> },
];

function useResults<Row>(id: number, kind: Kind) {
  const path = `sweeps/${id}/results?annotate=true&kind=${kind}`;
  return useResource<Row[]>(path, {
    on: (change) => resultsOf(id)(change) || endsAnySweep(change),
  });
}

/** The daemon writes the file, and guards its cells against being read as formulas. */
function CsvButton({ id, kind }: { id: number; kind: Kind }) {
  const path = `sweeps/${id}/results?format=csv&annotate=true&kind=${kind}`;
  const save = () => download(path, `sweep-${id}-${kind}.csv`);
  return (
    <div class="push">
      <TaskButton task={save}>Download CSV</TaskButton>
    </div>
  );
}

function Evals({ id, rows }: { id: number; rows: EvalResult[] }) {
  if (rows.length === 0) return null;
  return (
    <Section title="Evals" aside={<CsvButton id={id} kind="eval" />}>
      <Table label="Eval scores" columns={SCORE_COLUMNS} rows={rows} sortSetting="sort-evals" />
    </Section>
  );
}

export function Results({ sweep }: { sweep: Sweep }) {
  const { search, vary } = sweep.request;
  const throughput = useResults<Result>(sweep.id, "throughput");
  const scores = useResults<EvalResult>(sweep.id, "eval");
  // Most sweeps have no evals, so nothing says that they are loading.
  const scoresHaveReply = Boolean(scores.data ?? scores.error);
  const emptyNote = isUnfinished(sweep)
    ? "No throughput results yet. They appear as points finish."
    : "This sweep has no throughput results.";
  const showThroughput = (rows: Result[]) => {
    if (rows.length === 0) return <Empty>{emptyNote}</Empty>;
    return <Throughput rows={rows} csv={<CsvButton id={sweep.id} kind="throughput" />} />;
  };
  return (
    <>
      {search ? <Searches id={sweep.id} /> : Boolean(vary) && <Variants id={sweep.id} />}
      <Load from={throughput}>{showThroughput}</Load>
      {scoresHaveReply && (
        <Load from={scores}>{(rows) => <Evals id={sweep.id} rows={rows} />}</Load>
      )}
    </>
  );
}
