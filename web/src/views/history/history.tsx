// A recipe's results across commits.
import { download } from "../../api/client";
import { endsAnySweep, useResource } from "../../api/resource";
import type { HistoryEntry, List } from "../../api/types";
import { joinFacts, measure, percentChange, shortCommit } from "../../lib/format";
import { setQuery, useQuery, withQuery } from "../../lib/route";
import { TaskButton } from "../../ui/action";
import { type Option, QueryField, Select } from "../../ui/fields";
import { Legend, useTicked } from "../../ui/legend";
import { PointName, SweepLink } from "../../ui/links";
import { Empty, Load } from "../../ui/load";
import { Heading } from "../../ui/page";
import { toneOf } from "../../ui/state";
import { type Column, Table } from "../../ui/table";
import { Time } from "../../ui/time";
import { HistoryChart } from "./history-chart";
import {
  describeCurve,
  EVAL_MEASURES,
  type Measure,
  seriesOf,
  THROUGHPUT_MEASURES,
} from "./series";

const MEASURES = [...THROUGHPUT_MEASURES, ...EVAL_MEASURES];
const MEASURE_OPTIONS = MEASURES.map(({ id, name }): Option => [id, name]);

function Marks({ entry: { step, image_changed, published } }: { entry: HistoryEntry }) {
  return (
    <div class="notes">
      {step !== null && (
        <span class={`badge ${toneOf(step < 0 ? "worse" : "better")}`}>
          step {percentChange(step)}
        </span>
      )}
      {image_changed && <span class="badge tone-busy">new image</span>}
      {published && <span class="badge outlined tone-good">published</span>}
    </div>
  );
}

function columnsOf(measures: Measure[]): Column<HistoryEntry>[] {
  return [
    {
      name: "Series",
      value: (entry) => `${describeCurve(entry)} ${entry.conc}`,
      cell: (entry) => (
        <PointName
          id={entry.point_id}
          recipe={`Concurrency ${entry.conc}`}
          topology={describeCurve(entry)}
        />
      ),
    },
    {
      name: "Sweep",
      value: (entry) => entry.sweep_id,
      cell: ({ sweep_id, commit, pr }) => (
        <>
          <SweepLink id={sweep_id} />
          <small>{joinFacts([commit && shortCommit(commit), pr && `PR ${pr}`])}</small>
        </>
      ),
    },
    { name: "Measured", cell: (entry) => <Time at={entry.measured_at} /> },
    { name: "Runs", numeric: true, cell: (entry) => entry.runs },
    ...measures.map(({ id, name, unit }): Column<HistoryEntry> => ({
      name,
      unit,
      numeric: true,
      value: (entry) => entry[id],
      cell: (entry) => measure(entry[id]),
    })),
    { name: "Image", cell: (entry) => <div class="name">{entry.image}</div> },
    { name: "Notes", cell: (entry) => <Marks entry={entry} /> },
  ];
}

function Entries({ entries, shown }: { entries: HistoryEntry[]; shown: Measure }) {
  const series = seriesOf(entries);
  const visible = useTicked(series);
  if (entries.length === 0) return <Empty>No result matches. Experiments are left out.</Empty>;
  const measures = EVAL_MEASURES.includes(shown) ? EVAL_MEASURES : THROUGHPUT_MEASURES;
  const newestFirst = visible.flatMap((one) => one.entries).sort((a, b) => b.sweep_id - a.sweep_id);
  return (
    <>
      <figure class="card padded plot">
        <HistoryChart series={visible} shown={shown} />
        <Legend label="Series" entries={series} />
        <figcaption class="muted">
          A ring marks the start of a lasting step in {measures[0]!.name.toLowerCase()}. A dashed
          line marks a new image.
        </figcaption>
      </figure>
      <Table label="History" columns={columnsOf(measures)} rows={newestFirst} />
    </>
  );
}

function RecipeHistory({ recipe }: { recipe: string }) {
  const query = useQuery();
  const shown = MEASURES.find(({ id }) => id === query.y) ?? MEASURES[0]!;
  const kind = EVAL_MEASURES.includes(shown) ? "eval" : "throughput";
  const filter = {
    key: recipe,
    kind,
    sku: query.sku?.trim(),
    conc: query.conc?.trim(),
    limit: query.limit?.trim(),
  };
  const history = useResource<List<HistoryEntry>>(withQuery("history", filter), {
    on: (change) => endsAnySweep(change) || change.type === "published",
  });
  const save = () =>
    download(withQuery("history", { ...filter, format: "csv" }), `history-${recipe}.csv`);
  return (
    <div class="stack">
      <div class="row fields">
        <Select
          label="Measure"
          value={shown.id}
          options={MEASURE_OPTIONS}
          onChange={(y) => setQuery({ y })}
        />
        <QueryField
          label="Concurrency"
          name="conc"
          inputMode="numeric"
          placeholder="all"
          size={8}
        />
        <QueryField label="SKU" name="sku" placeholder="all" size={8} />
        <QueryField
          label="Latest sweeps"
          name="limit"
          inputMode="numeric"
          placeholder="100"
          size={8}
        />
        <div class="push">
          <TaskButton task={save}>Download CSV</TaskButton>
        </div>
      </div>
      <Load from={history}>{({ items }) => <Entries entries={items} shown={shown} />}</Load>
    </div>
  );
}

export function History() {
  const { key } = useQuery();
  return (
    <>
      <Heading title={key ? `History of ${key}` : "History"} />
      {key ? (
        <RecipeHistory key={key} recipe={key} />
      ) : (
        <Empty>Open a recipe's history from a result or a point.</Empty>
      )}
    </>
  );
}
