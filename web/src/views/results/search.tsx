// What a search found for each arm, and the probes of one of them.
import { inSweep, useResource } from "../../api/resource";
import type { List, Probe, Search } from "../../api/types";
import { joinFacts, measure, NONE } from "../../lib/format";
import { setQuery, useQuery } from "../../lib/route";
import { Select } from "../../ui/fields";
import { describeArm, PointLink, PointName } from "../../ui/links";
import { Load } from "../../ui/load";
import { Section } from "../../ui/page";
import { State } from "../../ui/state";
import { type Column, Table } from "../../ui/table";
import { ProbeChart } from "./probe-chart";
import { type Target, targetsOf } from "./targets";

const WHY_STOPPED: Record<NonNullable<Search["stopped"]>, string> = {
  converged: "The best meets the targets, and the next step up does not.",
  "none-passes": "Even the lowest concurrency of the range misses a target.",
  "none-fails": "The whole range meets the targets, so the answer may be higher.",
  budget: "The probes did not settle it. The latency is too noisy.",
  failed: "A probe failed, or its result lacks the metric.",
  cancelled: "Someone cancelled a probe or the sweep.",
};

const idOf = ({ key, arm, sku }: Search) => `${key} ${arm} ${sku}`;
const detailOf = (search: Search) => joinFacts([search.sku, describeArm(search)]);

const ANSWER_COLUMNS: Column<Search>[] = [
  {
    name: "Recipe",
    cell: (search) => <PointName recipe={search.key} topology={detailOf(search)} />,
  },
  {
    name: "Best concurrency",
    numeric: true,
    value: (search) => search.best_conc,
    cell: (search) => <strong>{search.best_conc ?? NONE}</strong>,
  },
  { name: "Misses at", numeric: true, cell: ({ bracket }) => bracket[1] ?? NONE },
  { name: "Range", numeric: true, cell: ({ range }) => range.join(" to ") },
  {
    name: "Stopped",
    cell: ({ stopped }) => (
      <div class="name">
        {stopped ?? "not yet"}
        {stopped && <small>{WHY_STOPPED[stopped]}</small>}
      </div>
    ),
  },
];

function probeColumns(targets: Target[]): Column<Probe>[] {
  return [
    {
      name: "Probe",
      value: (probe) => probe.point_id,
      cell: (probe) => <PointLink id={probe.point_id} />,
    },
    { name: "Concurrency", numeric: true, value: (probe) => probe.conc },
    {
      name: "Outcome",
      cell: ({ outcome, reason }) => (
        <>
          <State state={outcome} />
          {reason && <small class="name">{reason}</small>}
        </>
      ),
    },
    ...targets.map(({ metric, unit }): Column<Probe> => ({
      name: metric,
      unit,
      numeric: true,
      cell: (probe) => measure(probe.values[metric]),
    })),
    {
      name: "Throughput",
      unit: "tok/s/GPU",
      numeric: true,
      cell: (probe) => measure(probe.throughput_per_gpu),
    },
  ];
}

function Answers({ searches }: { searches: Search[] }) {
  const { arm } = useQuery();
  const chosen = searches.find((search) => idOf(search) === arm) ?? searches[0];
  if (!chosen) return null;
  const targets = targetsOf(chosen);
  const wanted = <span class="muted">{targets.map(({ text }) => text).join(" and ")}</span>;
  return (
    <Section title="Search" aside={wanted}>
      <Table label="Answers" columns={ANSWER_COLUMNS} rows={searches} sortSetting="sort-answers" />
      {searches.length > 1 && (
        <div class="row fields">
          <Select
            long
            label="Probes of"
            value={idOf(chosen)}
            options={searches.map((search) => [
              idOf(search),
              `${search.key} · ${detailOf(search)}`,
            ])}
            onChange={(id) => setQuery({ arm: id })}
          />
        </div>
      )}
      <div class="panels">
        {targets.map((target) => (
          <ProbeChart key={target.metric} search={chosen} target={target} />
        ))}
      </div>
      <Table
        label="Probes"
        columns={probeColumns(targets)}
        rows={chosen.probes}
        sortSetting="sort-probes"
      />
    </Section>
  );
}

export function Searches({ id }: { id: number }) {
  const searches = useResource<List<Search>>(`sweeps/${id}/search`, { on: inSweep(id) });
  return <Load from={searches}>{({ items }) => <Answers searches={items} />}</Load>;
}
