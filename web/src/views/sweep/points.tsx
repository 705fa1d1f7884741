import { usePoints } from "../../api/points";
import { POINT_STATES } from "../../api/states";
import type { Point, Sweep } from "../../api/types";
import { matchesWords } from "../../lib/collections";
import { setQuery, useQuery } from "../../lib/route";
import { QueryField } from "../../ui/fields";
import { concurrencies, PointName, Provenance } from "../../ui/links";
import { Empty, Load } from "../../ui/load";
import { Section } from "../../ui/page";
import { StateFilter } from "../../ui/state";
import { type Column, Table } from "../../ui/table";
import { Grid } from "./grid";
import { Failures, Reasons } from "./reasons";

const REUSED: Column<Point>[] = [
  {
    name: "Recipe",
    cell: (point) => <PointName id={point.id} recipe={point.key} topology={point.topology} />,
  },
  { name: "Concurrency", numeric: true, cell: concurrencies },
  { name: "Source", cell: ({ source }) => source && <Provenance source={source} /> },
];

const LEFT_OUT: Column<NonNullable<Sweep["left_out"]>[number]>[] = [
  { name: "Recipe", cell: (gap) => <PointName recipe={gap.key} topology={gap.topology ?? ""} /> },
  { name: "Concurrency", numeric: true, cell: (gap) => gap.conc },
  {
    name: "Why",
    cell: (gap) => (
      <div class="name">
        {gap.match}
        <small>{gap.differences.join(", ")}</small>
      </div>
    ),
  },
];

function Body({ sweep, points }: { sweep: Sweep; points: Point[] }) {
  const { state, find = "" } = useQuery();
  const shown = points.filter(
    (point) =>
      (!state || point.state === state) &&
      matchesWords(find, [point.key, point.topology, point.sku, point.kind]),
  );
  const reused = shown.filter((point) => point.state === "reused");
  return (
    <>
      <div class="stack">
        <div class="row fields">
          <StateFilter
            label="Show only"
            states={POINT_STATES}
            counts={sweep.counts}
            chosen={state}
            onChoose={(chosen) => setQuery({ state: chosen })}
          />
          <div class="push">
            <QueryField
              label="Filter arms"
              name="find"
              type="search"
              size={24}
              placeholder="recipe, topology or SKU"
            />
          </div>
        </div>
        {shown.length > 0 ? (
          <Grid points={shown} />
        ) : (
          <Empty>{points.length > 0 ? "No point matches." : "This sweep has no points."}</Empty>
        )}
      </div>
      <Failures points={shown} />
      <Reasons
        title="Waiting"
        points={shown.filter((point) => point.state === "queued" || point.state === "submitted")}
      />
      <Reasons title="Skipped" points={shown.filter((point) => point.state === "skipped")} />
      {reused.length > 0 && (
        <Section title="Reused">
          <Table label="Reused points" columns={REUSED} rows={reused} />
        </Section>
      )}
      {sweep.left_out?.length ? (
        <Section title="Left out of this partial reuse">
          <Table label="Points left out" columns={LEFT_OUT} rows={sweep.left_out} />
        </Section>
      ) : null}
    </>
  );
}

export function Points({ sweep }: { sweep: Sweep }) {
  return <Load from={usePoints(sweep)}>{(points) => <Body sweep={sweep} points={points} />}</Load>;
}
