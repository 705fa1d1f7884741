// The table of a comparison.
import { VERDICTS } from "../../api/states";
import type { Compared, Comparison, Measure } from "../../api/types";
import { joinFacts, measure, NONE, percentChange, percentRange } from "../../lib/format";
import { describeArmAndKind, PointLink, PointName } from "../../ui/links";
import { Icon, State, toneOf } from "../../ui/state";
import type { Column } from "../../ui/table";
import { IntervalBar, reachOf } from "./interval";

/** As in the daemon, so that rounding cannot mark a change of exactly the threshold. */
const TOLERANCE = 1e-12;
const TTFT = "median_ttft";
const MEASURES = [
  { id: "throughput_per_gpu", name: "Throughput", unit: "tok/s/GPU" },
  { id: "interactivity", name: "Interactivity", unit: "tok/s/user" },
  { id: TTFT, name: "TTFT", unit: "median, s" },
  { id: "score", name: "Score", unit: undefined },
];

export const rankOf = (item: Compared) => VERDICTS.indexOf(item.verdict);
const hasBothSides = ({ verdict }: Compared) => verdict !== "new" && verdict !== "missing";

/** Whether a measure's change is behind the verdict. TTFT is too noisy to be. */
function isMarked(item: Compared, id: string, threshold: number): boolean {
  if (id === TTFT) return false;
  if (item.noise) return id === item.deciding_measure && item.verdict !== "unchanged";
  return Math.abs(item.measures[id]?.change ?? 0) > threshold + TOLERANCE;
}

function PercentChange({ change, marked }: { change: number | null; marked: boolean }) {
  if (change === null) return <>{NONE}</>;
  if (!marked) return <>{percentChange(change)}</>;
  const verdict = change < 0 ? "regressed" : "improved";
  return (
    <span class={`badge ${toneOf(verdict)}`}>
      <Icon state={verdict} />
      {percentChange(change)}
    </span>
  );
}

function Difference({ of, marked }: { of: Measure; marked: boolean }) {
  const { value, baseline, change } = of;
  if (baseline === null) return <span class="muted">{measure(value)}</span>;
  if (value === null) return <span class="muted">was {measure(baseline)}</span>;
  return (
    <>
      <PercentChange change={change} marked={marked} />
      <small>
        {measure(baseline)} → {measure(value)}
      </small>
    </>
  );
}

function Finding({ item, threshold, reach }: { item: Compared; threshold: number; reach: number }) {
  const { finding, interval, deciding_measure: id } = item;
  if (!hasBothSides(item)) return <>{NONE}</>;
  const change = item.measures[id]?.change;
  const name = MEASURES.find((known) => known.id === id)?.name ?? id;
  return (
    <div>
      <State state={finding} />
      {interval && change != null && (
        <>
          <IntervalBar
            interval={interval}
            change={change}
            threshold={threshold}
            reach={reach}
            tone={toneOf(finding)}
          />
          <small>
            {name} {percentRange(interval)}
          </small>
        </>
      )}
      {!interval && finding === "undecided" && <small>noise unknown</small>}
    </div>
  );
}

function Runs({ item }: { item: Compared }) {
  const { current, baseline, history, set_aside: setAside } = item.runs;
  const pointOf = (side: string) => (side === "current" ? item.point_id : item.baseline_point_id);
  return (
    <>
      {baseline} → {current}
      {item.noise === "history" && <small>{history} in history</small>}
      {setAside.map(({ side, attempt_id: attempt, nodes }) => (
        <small
          key={attempt}
          title={joinFacts([`Far slower than the other ${side} runs`, nodes.join(", ")])}
        >
          <a href={`#/points/${pointOf(side)}?attempt=${attempt}`}>attempt {attempt}</a> set aside
        </small>
      ))}
    </>
  );
}

function Baseline({ item }: { item: Compared }) {
  const { baseline_point_id: id, baseline_variant: variant } = item;
  if (!id) return <>{NONE}</>;
  return (
    <>
      <PointLink id={id} />
      {variant && variant !== item.variant && <small class="verbatim">{variant}</small>}
    </>
  );
}

export function columnsOf({ items, threshold }: Comparison): Column<Compared>[] {
  const measured = MEASURES.filter(({ id }) => items.some((item) => item.measures[id]));
  const reach = reachOf(
    items.flatMap((item) => item.interval ?? []),
    threshold,
  );
  return [
    {
      name: "Recipe",
      value: (item) => `${item.key} ${describeArmAndKind(item)}`,
      cell: (item) => (
        <PointName
          id={item.point_id}
          recipe={item.key}
          topology={`${item.sku} · ${describeArmAndKind(item)}`}
        />
      ),
    },
    { name: "Concurrency", numeric: true, value: (item) => item.conc },
    { name: "Verdict", value: rankOf, cell: (item) => <State state={item.verdict} /> },
    {
      name: "Finding",
      value: (item) => item.finding,
      cell: (item) => <Finding item={item} threshold={threshold} reach={reach} />,
    },
    ...measured.map(({ id, name, unit }): Column<Compared> => ({
      name,
      unit,
      numeric: true,
      value: (item) => item.measures[id]?.change,
      cell: (item) =>
        item.measures[id] && (
          <Difference of={item.measures[id]} marked={isMarked(item, id, threshold)} />
        ),
    })),
    { name: "Runs", numeric: true, cell: (item) => <Runs item={item} /> },
    { name: "Baseline", cell: (item) => <Baseline item={item} /> },
  ];
}
