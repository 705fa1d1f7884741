// The curves of one workload, and the same figures as a table.
import type { ComponentChildren } from "preact";
import type { Kind, Result } from "../../api/types";
import { unique } from "../../lib/collections";
import { measure, percent } from "../../lib/format";
import { setQuery, useQuery } from "../../lib/route";
import { Check, type Option, Select } from "../../ui/fields";
import { Legend, useTicked } from "../../ui/legend";
import { describeArm, HistoryLink, PointName } from "../../ui/links";
import { Prose } from "../../ui/prose";
import { Simulated } from "../../ui/state";
import { type Column, Table } from "../../ui/table";
import { CurveChart } from "./curve-chart";
import { curvesOf, paretoFrontier } from "./curves";
import {
  type Axis,
  END_TO_END,
  FIRST_TOKEN,
  INTERACTIVITY,
  joulesPerToken,
  STATISTICS,
  THROUGHPUT,
  X_AXES,
  Y_AXES,
} from "./measures";
import { useChosenWorkload, workloadsOf, WorkloadSelect } from "./workload";

function Doubts({ doubts }: { doubts: string[] }) {
  if (doubts.length === 0) return null;
  return (
    <details class="doubts">
      <summary>
        <span class="badge outlined tone-warn">doubtful</span>
      </summary>
      {doubts.map((doubt) => (
        <small key={doubt}>
          <Prose text={doubt} />
        </small>
      ))}
    </details>
  );
}

export function Notes({ row, onFrontier }: { row: Result; onFrontier?: boolean }) {
  return (
    <div class="notes">
      {onFrontier && <span class="badge tone-good">frontier</span>}
      {row.reused_from && (
        <a class="badge tone-reuse" href={`#/sweeps/${row.reused_from.sweep_id}`}>
          from sweep {row.reused_from.sweep_id}
        </a>
      )}
      {row.simulated && <Simulated />}
      <Doubts doubts={row.doubts ?? []} />
      {row.synthetic_acceptance_length != null && (
        <span class="badge outlined tone-warn">synthetic acceptance</span>
      )}
      {row.shared_server != null && <span class="badge outlined tone-off">shared server</span>}
    </div>
  );
}

/** The first columns of each table of results. */
export const POINT_COLUMNS: Column<Result>[] = [
  {
    name: "Recipe",
    value: ({ sweepd }) => `${sweepd.key} ${describeArm(sweepd)}`,
    cell: ({ sweepd }) => (
      <PointName id={sweepd.point_id} recipe={sweepd.key} topology={describeArm(sweepd)} />
    ),
  },
  { name: "SKU", value: (row) => row.sweepd.sku },
  { name: "Concurrency", numeric: true, value: (row) => row.conc },
];

const RUNS_COLUMN: Column<Result> = {
  name: "Runs",
  numeric: true,
  value: (row) => row.repeats?.count ?? 1,
  cell: ({ repeats }) => (
    <>
      {repeats?.count ?? 1}
      {repeats?.spread !== undefined && <small>spread {percent(repeats.spread)}</small>}
    </>
  ),
};

const ENERGY_COLUMN: Column<Result> = {
  name: "Energy",
  unit: "J/output token",
  numeric: true,
  value: joulesPerToken,
  cell: (row) => <span title={row.power_note}>{measure(joulesPerToken(row))}</span>,
};

export const historyColumn = (kind: Kind): Column<Result> => ({
  name: "History",
  cell: ({ sweepd: { key, sku }, conc }) => (
    <HistoryLink recipe={key} sku={sku} conc={conc} kind={kind} />
  ),
});

function columnsOf(
  rows: Result[],
  axes: Axis[],
  statistic: string,
  frontier: Set<Result>,
): Column<Result>[] {
  const hasRepeats = rows.some((row) => row.repeats);
  const hasEnergy = rows.some((row) => joulesPerToken(row) !== undefined);
  return [
    ...POINT_COLUMNS,
    ...axes.map((axis): Column<Result> => ({
      name: axis.name,
      unit: X_AXES.includes(axis) ? `${statistic}, ${axis.unit}` : axis.unit,
      numeric: true,
      value: (row) => axis.of(row, statistic),
      cell: (row) => measure(axis.of(row, statistic)),
    })),
    ...(hasEnergy ? [ENERGY_COLUMN] : []),
    ...(hasRepeats ? [RUNS_COLUMN] : []),
    historyColumn("throughput"),
    {
      name: "Notes",
      value: (row) => Number(!frontier.has(row)),
      cell: (row) => <Notes row={row} onFrontier={frontier.has(row)} />,
    },
  ];
}

const axisOption = ({ id, name }: Axis): Option => [id, name];

/** The median is the default, so it is offered even when no row has it. */
function statisticsOf(rows: Result[], axis: Axis): string[] {
  const isMeasured = (name: string) => rows.some((row) => axis.of(row, name) !== undefined);
  return STATISTICS.filter((name) => name === "median" || isMeasured(name));
}

export function Throughput({ rows: all, csv }: { rows: Result[]; csv: ComponentChildren }) {
  const query = useQuery();
  const workloads = workloadsOf(all);
  const workload = useChosenWorkload(workloads);
  const { rows } = workload;
  const x = X_AXES.find(({ id }) => id === query.x) ?? INTERACTIVITY;
  const y = Y_AXES.find(({ id }) => id === query.y) ?? THROUGHPUT;
  const isLogarithmic = query.scale === "log";
  const statistics = statisticsOf(rows, x);
  const statistic = statistics.find((name) => name === query.statistic) ?? "median";

  const curves = curvesOf(rows, x, y, statistic);
  const visible = useTicked(curves);
  const visibleDots = visible.flatMap((curve) => curve.dots);
  const frontier = paretoFrontier(visibleDots, x.higherIsBetter);
  const frontierRows = new Set(frontier.map((dot) => dot.row));
  const tableAxes = unique([y, INTERACTIVITY, x, FIRST_TOKEN, END_TO_END]);
  const columns = columnsOf(rows, tableAxes, statistic, frontierRows);
  const lacksMeasure = curves.every(({ dots }) => dots.length === 0);
  const hasWhiskers = visibleDots.some((dot) => dot.range);
  const isSimulated = rows.some((row) => row.simulated);

  return (
    <div class="stack">
      <div class="row fields">
        <WorkloadSelect workloads={workloads} chosen={workload} total={all.length} />
        <Select
          label="Vertical axis"
          value={y.id}
          options={Y_AXES.map(axisOption)}
          onChange={(id) => setQuery({ y: id })}
        />
        <Select
          label="Horizontal axis"
          value={x.id}
          options={X_AXES.map(axisOption)}
          onChange={(id) => setQuery({ x: id })}
        />
        <Select
          label="Statistic"
          value={statistic}
          options={statistics.map((name) => [name, name])}
          onChange={(name) => setQuery({ statistic: name })}
        />
        <Check
          label="Log scales"
          checked={isLogarithmic}
          onChange={(checked) => setQuery({ scale: checked ? "log" : null })}
        />
        {csv}
      </div>
      <figure class="card padded plot">
        <CurveChart
          curves={visible}
          frontier={frontier}
          xTitle={`${x.name}, ${statistic} (${x.unit})`}
          yTitle={`${y.name} (${y.unit})`}
          logarithmic={isLogarithmic}
        />
        <Legend label="Curves" entries={curves}>
          <span class="frontier-key">Pareto frontier</span>
        </Legend>
        <figcaption class="muted">
          Up and to the {x.higherIsBetter ? "right" : "left"} is better.
          {hasWhiskers && " A marker is the median run, and its whisker spans all runs."}
          {lacksMeasure && " These results do not have this measure."}
          {isSimulated && (
            <>
              {" "}
              <Simulated /> These figures come from a stand-in engine and say nothing about
              hardware.
            </>
          )}
        </figcaption>
      </figure>
      <Table key={workload.name} label="Throughput results" columns={columns} rows={rows} />
    </div>
  );
}
