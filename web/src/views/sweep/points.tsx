import { usePoints } from "../../api/points";
import { isWaiting, POINT_STATES } from "../../api/states";
import type { Match, Point, Sweep } from "../../api/types";
import { matchesWords } from "../../lib/collections";
import { setQuery, useQuery } from "../../lib/route";
import { QueryField } from "../../ui/fields";
import { concurrencies, describeArmAndKind, PointName, Provenance } from "../../ui/links";
import { Empty, Load } from "../../ui/load";
import { Section } from "../../ui/page";
import { StateFilter } from "../../ui/state";
import { type Column, Table } from "../../ui/table";
import { Grid } from "./grid";
import { Failures, Reasons } from "./reasons";

const REUSED_COLUMNS: Column<Point>[] = [
  {
    name: "Recipe",
    cell: (point) => (
      <PointName id={point.id} recipe={point.key} topology={describeArmAndKind(point)} />
    ),
  },
  { name: "Concurrency", numeric: true, cell: concurrencies },
  { name: "Source", cell: ({ source }) => source && <Provenance source={source} /> },
];

const LEFT_OUT_COLUMNS: Column<Match>[] = [
  {
    name: "Recipe",
    cell: (gap) => <PointName recipe={gap.key} topology={describeArmAndKind(gap)} />,
  },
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
  const matchesState = (point: Point) => !state || point.state === state;
  const matchesText = ({ key, topology, variant, sku, kind }: Point) =>
    matchesWords(find, [key, topology, variant, sku, kind]);
  const shown = points.filter(matchesState).filter(matchesText);
  const skipped = shown.filter((point) => point.state === "skipped");
  const reused = shown.filter((point) => point.state === "reused");
  const emptyNote = points.length > 0 ? "No point matches." : "This sweep has no points.";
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
        {shown.length > 0 ? <Grid points={shown} /> : <Empty>{emptyNote}</Empty>}
      </div>
      <Failures points={shown} />
      <Reasons title="Waiting" points={shown.filter(isWaiting)} />
      <Reasons title="Skipped" points={skipped} />
      {reused.length > 0 && (
        <Section title="Reused">
          <Table label="Reused points" columns={REUSED_COLUMNS} rows={reused} />
        </Section>
      )}
      {sweep.left_out.length > 0 && (
        <Section title="Left out of this partial reuse">
          <Table label="Points left out" columns={LEFT_OUT_COLUMNS} rows={sweep.left_out} />
        </Section>
      )}
    </>
  );
}

export function Points({ sweep }: { sweep: Sweep }) {
  const resource = usePoints(sweep);
  return <Load from={resource}>{(points) => <Body sweep={sweep} points={points} />}</Load>;
}
