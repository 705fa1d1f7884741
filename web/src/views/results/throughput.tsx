// The curves of one workload, and the same figures as a table.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Result } from "../../api/types";
import { groupBy, unique } from "../../lib/collections";
import { measure } from "../../lib/format";
import { setQuery, useQuery } from "../../lib/route";
import { Check, Select } from "../../ui/fields";
import { PointName } from "../../ui/links";
import { Simulated } from "../../ui/state";
import { type Column, Table } from "../../ui/table";
import { CurveChart, Marker } from "./chart";
import { type Curve, curvesOf, paretoFrontier } from "./curves";
import {
  type Axis,
  END_TO_END,
  FIRST_TOKEN,
  INTERACTIVITY,
  STATISTICS,
  THROUGHPUT,
  workloadOf,
  X_AXES,
  Y_AXES,
} from "./measures";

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
      {row.synthetic_acceptance_length != null && (
        <span class="badge outlined tone-warn">synthetic acceptance</span>
      )}
      {row.shared_server != null && <span class="badge outlined tone-off">shared server</span>}
    </div>
  );
}

function columnsOf(axes: Axis[], statistic: string, frontier: Set<Result>): Column<Result>[] {
  return [
    {
      name: "Recipe",
      value: ({ sweepd }) => `${sweepd.key} ${sweepd.topology}`,
      cell: ({ sweepd }) => (
        <PointName id={sweepd.point_id} recipe={sweepd.key} topology={sweepd.topology} />
      ),
    },
    { name: "SKU", value: (row) => row.sweepd.sku },
    { name: "Concurrency", numeric: true, value: (row) => row.conc },
    ...axes.map((axis): Column<Result> => ({
      name: axis.name,
      unit: X_AXES.includes(axis) ? `${statistic}, ${axis.unit}` : axis.unit,
      numeric: true,
      value: (row) => axis.of(row, statistic),
      cell: (row) => measure(axis.of(row, statistic)),
    })),
    {
      name: "Notes",
      value: (row) => Number(!frontier.has(row)),
      cell: (row) => <Notes row={row} onFrontier={frontier.has(row)} />,
    },
  ];
}

function Legend({
  curves,
  hidden,
  onChange,
}: {
  curves: Curve[];
  hidden: string[];
  onChange: (hidden: string[]) => void;
}) {
  return (
    <div class="legend" role="group" aria-label="Curves">
      <div class="row">
        <span class="frontier-key">Pareto frontier</span>
        <button
          class="link push"
          onClick={() => onChange(hidden.length > 0 ? [] : curves.map(({ id }) => id))}
        >
          {hidden.length > 0 ? "Show all" : "Hide all"}
        </button>
      </div>
      {curves.map((curve) => (
        <label key={curve.id} class="check">
          <input
            type="checkbox"
            checked={!hidden.includes(curve.id)}
            onChange={() =>
              onChange(
                hidden.includes(curve.id)
                  ? hidden.filter((id) => id !== curve.id)
                  : [...hidden, curve.id],
              )
            }
          />
          <Marker curve={curve} />
          <span>
            {curve.name}
            <small>{curve.detail}</small>
          </span>
        </label>
      ))}
    </div>
  );
}

export function Throughput({ rows: all, csv }: { rows: Result[]; csv: ComponentChildren }) {
  const query = useQuery();
  const [hidden, setHidden] = useState<string[]>([]);
  const workloads = groupBy(all, workloadOf).sort((a, b) => b.length - a.length);
  const rows = workloads.find(([first]) => workloadOf(first) === query.workload) ?? workloads[0]!;
  const x = X_AXES.find(({ id }) => id === query.x) ?? INTERACTIVITY;
  const y = Y_AXES.find(({ id }) => id === query.y) ?? THROUGHPUT;
  const statistics = STATISTICS.filter(
    (name) => name === "median" || rows.some((row) => x.of(row, name) !== undefined),
  );
  const statistic = statistics.find((name) => name === query.statistic) ?? "median";

  const curves = curvesOf(rows, x, y, statistic);
  const visible = curves.filter(({ id }) => !hidden.includes(id));
  const frontier = paretoFrontier(
    visible.flatMap((curve) => curve.dots),
    x.higherIsBetter,
  );
  const columns = columnsOf(
    unique([y, INTERACTIVITY, x, FIRST_TOKEN, END_TO_END]),
    statistic,
    new Set(frontier.map((dot) => dot.row)),
  );
  const choices = (axes: Axis[]) => axes.map(({ id, name }) => [id, name] as const);

  return (
    <div class="stack">
      <div class="row fields">
        <Select
          long
          label="Workload"
          value={workloadOf(rows[0])}
          options={workloads.map((group) => [
            workloadOf(group[0]),
            `${workloadOf(group[0])} (${group.length} of ${all.length} results)`,
          ])}
          onChange={(workload) => setQuery({ workload })}
        />
        <Select
          label="Vertical axis"
          value={y.id}
          options={choices(Y_AXES)}
          onChange={(id) => setQuery({ y: id })}
        />
        <Select
          label="Horizontal axis"
          value={x.id}
          options={choices(X_AXES)}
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
          checked={query.scale === "log"}
          onChange={(log) => setQuery({ scale: log ? "log" : null })}
        />
        {csv}
      </div>
      <figure class="card padded plot">
        <CurveChart
          curves={visible}
          frontier={frontier}
          xTitle={`${x.name}, ${statistic} (${x.unit})`}
          yTitle={`${y.name} (${y.unit})`}
          logarithmic={query.scale === "log"}
        />
        <Legend curves={curves} hidden={hidden} onChange={setHidden} />
        <figcaption class="muted">
          Up and to the {x.higherIsBetter ? "right" : "left"} is better.
          {curves.every(({ dots }) => dots.length === 0) &&
            " These results do not have this measure."}
          {rows.some((row) => row.simulated) && (
            <>
              {" "}
              <Simulated /> These figures come from a stand-in engine and say nothing about
              hardware.
            </>
          )}
        </figcaption>
      </figure>
      <Table label="Throughput results" columns={columns} rows={rows} />
    </div>
  );
}
