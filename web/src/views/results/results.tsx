import { download } from "../../api/client";
import { resultsOf, useResource } from "../../api/resource";
import { isUnfinished } from "../../api/states";
import type { EvalResult, Kind, Result, Sweep } from "../../api/types";
import { measure } from "../../lib/format";
import { TaskButton } from "../../ui/action";
import { PointName } from "../../ui/links";
import { Empty, Load } from "../../ui/load";
import { Section } from "../../ui/page";
import { type Column, Table } from "../../ui/table";
import { Notes, Throughput } from "./throughput";

const SCORES: Column<EvalResult>[] = [
  {
    name: "Recipe",
    value: ({ sweepd }) => `${sweepd.key} ${sweepd.topology}`,
    cell: ({ sweepd }) => (
      <PointName id={sweepd.point_id} recipe={sweepd.key} topology={sweepd.topology} />
    ),
  },
  { name: "SKU", value: (row) => row.sweepd.sku },
  { name: "Concurrency", numeric: true, value: (row) => row.conc },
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
  { name: "Notes", cell: (row) => <Notes row={row} /> },
];

const useResults = <Row,>(id: number, kind: Kind) =>
  useResource<Row[]>(`sweeps/${id}/results?annotate=true&kind=${kind}`, { on: resultsOf(id) });

/** The daemon writes the file, and guards its cells against being read as formulas. */
function Csv({ id, kind }: { id: number; kind: Kind }) {
  const save = () =>
    download(
      `sweeps/${id}/results?format=csv&annotate=true&kind=${kind}`,
      `sweep-${id}-${kind}.csv`,
    );
  return (
    <div class="push">
      <TaskButton task={save}>Download CSV</TaskButton>
    </div>
  );
}

export function Results({ sweep }: { sweep: Sweep }) {
  const throughput = useResults<Result>(sweep.id, "throughput");
  const scores = useResults<EvalResult>(sweep.id, "eval");
  const nothing = isUnfinished(sweep)
    ? "No throughput results yet. They appear as points finish."
    : "This sweep has no throughput results.";
  return (
    <>
      <Load from={throughput}>
        {(rows) =>
          rows.length > 0 ? (
            <Throughput rows={rows} csv={<Csv id={sweep.id} kind="throughput" />} />
          ) : (
            <Empty>{nothing}</Empty>
          )
        }
      </Load>
      {(scores.data ?? scores.error) && (
        <Load from={scores}>
          {(rows) =>
            rows.length > 0 && (
              <Section title="Evals" aside={<Csv id={sweep.id} kind="eval" />}>
                <Table label="Eval scores" columns={SCORES} rows={rows} sortSetting="sort-evals" />
              </Section>
            )
          }
        </Load>
      )}
    </>
  );
}
