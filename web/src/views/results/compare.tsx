import { Fragment } from "preact";
import { resultsOf, useResource } from "../../api/resource";
import { isUnfinished, VERDICTS } from "../../api/states";
import type { Compared, Comparison, List, Measure, Sweep } from "../../api/types";
import { measure, NONE, percentChange, plural } from "../../lib/format";
import { hrefWith, setQuery, useQuery, withQuery } from "../../lib/route";
import { QueryField } from "../../ui/fields";
import { PointLink, PointName, SweepLink } from "../../ui/links";
import { Empty, Load } from "../../ui/load";
import { Icon, Simulated, State, StateFilter, toneOf } from "../../ui/state";
import { type Column, Table } from "../../ui/table";
import { subjectOf } from "../sweeps/summary";

const DEFAULT_THRESHOLD_PERCENT = 5;
/** As in the daemon, so that rounding cannot mark a change of exactly the threshold. */
const TOLERANCE = 1e-12;
const MEASURES = [
  { id: "throughput_per_gpu", name: "Throughput", unit: "tok/s/GPU" },
  { id: "interactivity", name: "Interactivity", unit: "tok/s/user" },
  { id: "score", name: "Score", unit: undefined },
];

const rankOf = (item: Compared) => VERDICTS.indexOf(item.verdict);

function PercentChange({ change, threshold }: { change: number | null; threshold: number }) {
  if (change === null) return <>{NONE}</>;
  const isPastThreshold = Math.abs(change) > threshold + TOLERANCE;
  if (!isPastThreshold) return <>{percentChange(change)}</>;
  const verdict = change < 0 ? "regressed" : "improved";
  return (
    <span class={`badge ${toneOf(verdict)}`}>
      <Icon state={verdict} />
      {percentChange(change)}
    </span>
  );
}

function Difference({ of, threshold }: { of: Measure; threshold: number }) {
  const { value, baseline, change } = of;
  if (baseline === null) return <span class="muted">{measure(value)}</span>;
  if (value === null) return <span class="muted">was {measure(baseline)}</span>;
  return (
    <>
      <PercentChange change={change} threshold={threshold} />
      <small>
        {measure(baseline)} → {measure(value)}
      </small>
    </>
  );
}

function columnsOf({ items, threshold }: Comparison): Column<Compared>[] {
  const measured = MEASURES.filter(({ id }) => items.some((item) => item.measures[id]));
  return [
    {
      name: "Recipe",
      value: (item) => `${item.key} ${item.topology}`,
      cell: (item) => (
        <PointName
          id={item.point_id}
          recipe={item.key}
          topology={`${item.sku} · ${item.topology}`}
        />
      ),
    },
    { name: "Concurrency", numeric: true, value: (item) => item.conc },
    { name: "Verdict", value: rankOf, cell: (item) => <State state={item.verdict} /> },
    ...measured.map(({ id, name, unit }): Column<Compared> => ({
      name,
      unit,
      numeric: true,
      value: (item) => item.measures[id]?.change,
      cell: (item) =>
        item.measures[id] && <Difference of={item.measures[id]} threshold={threshold} />,
    })),
    { name: "Baseline", cell: ({ baseline_point_id: id }) => (id ? <PointLink id={id} /> : NONE) },
  ];
}

function NoBaseline({ earlier }: { earlier?: Sweep }) {
  return (
    <Empty>
      No other sweep has published results for these recipes. Name a baseline above
      {earlier && (
        <>
          , or <a href={hrefWith({ with: earlier.id })}>compare with sweep {earlier.id}</a>
        </>
      )}
      .
    </Empty>
  );
}

interface OutcomeProps {
  sweep: Sweep;
  comparison: Comparison;
}

function toneOfSummary(regressed: number, missing: number, inCommon: number): string {
  if (regressed > 0) return "tone-bad";
  const coversBaseline = inCommon > 0 && missing === 0;
  return coversBaseline ? "tone-good" : "tone-warn";
}

function headlineOf(regressed: number, inCommon: number): string {
  if (inCommon === 0) return "No results in common";
  if (regressed === 0) return `None of ${inCommon} regressed`;
  return `${regressed} of ${inCommon} regressed`;
}

function Summary({ sweep, comparison }: OutcomeProps) {
  const { regressed = 0, improved = 0, unchanged = 0, missing = 0 } = comparison.counts;
  const inCommon = regressed + improved + unchanged;
  const percent = Number((100 * comparison.threshold).toFixed(4));
  const baselines = comparison.with.map((id, index) => (
    <Fragment key={id}>
      {index > 0 && ", "}
      <SweepLink id={id} />
    </Fragment>
  ));
  return (
    <p class={`notice ${toneOfSummary(regressed, missing, inCommon)}`} role="status">
      <strong>{headlineOf(regressed, inCommon)}</strong> against {baselines}, at a threshold of{" "}
      {percent}%.
      {missing > 0 && ` This sweep lacks ${plural(missing, "result")} of the baseline.`}
      {isUnfinished(sweep) && " This sweep has not finished."}{" "}
      {comparison.simulated && <Simulated />}
    </p>
  );
}

function Outcome({ sweep, comparison }: OutcomeProps) {
  const { verdict } = useQuery();
  if (comparison.items.length === 0) return <Empty>Neither sweep has results.</Empty>;
  const rows = comparison.items.filter((item) => !verdict || item.verdict === verdict);
  rows.sort((a, b) => rankOf(a) - rankOf(b));
  return (
    <>
      <Summary sweep={sweep} comparison={comparison} />
      <StateFilter
        label="Show only"
        states={VERDICTS}
        counts={comparison.counts}
        chosen={verdict}
        onChoose={(chosen) => setQuery({ verdict: chosen })}
      />
      {rows.length > 0 ? (
        <Table label="Comparison" columns={columnsOf(comparison)} rows={rows} />
      ) : (
        <Empty>No result has this verdict.</Empty>
      )}
    </>
  );
}

const hasResults = ({ counts }: Sweep) => Boolean(counts.succeeded || counts.reused);

export function Compare({ sweep }: { sweep: Sweep }) {
  const query = useQuery();
  const percent = Number(query.threshold ?? DEFAULT_THRESHOLD_PERCENT);
  const isValid = percent >= 0 && percent <= 100;
  const threshold = isValid ? percent / 100 : null;
  const baseline = query.with?.trim();
  const path = withQuery(`sweeps/${sweep.id}/compare`, { with: baseline, threshold });
  const comparison = useResource<Comparison>(path, {
    on(change) {
      const isNewResult = resultsOf(sweep.id)(change) || resultsOf(Number(baseline))(change);
      return isNewResult || change.type === "published";
    },
  });
  const recent = useResource<List<Sweep>>("sweeps?limit=50").data?.items ?? [];
  const others = recent.filter(({ id }) => id !== sweep.id);
  const earlier = others.find((other) => other.id < sweep.id && hasResults(other));
  const show = (data: Comparison) => {
    if (data.with.length === 0) return <NoBaseline earlier={earlier} />;
    return <Outcome sweep={sweep} comparison={data} />;
  };
  return (
    <div class="stack">
      <div class="row fields">
        <QueryField
          label="Baseline sweep"
          name="with"
          inputMode="numeric"
          list="baselines"
          placeholder="last published"
        />
        <datalist id="baselines">
          {others.map((other) => (
            <option key={other.id} value={other.id}>
              {subjectOf(other)} ({other.state})
            </option>
          ))}
        </datalist>
        <QueryField
          label="Threshold, %"
          name="threshold"
          inputMode="decimal"
          size={8}
          placeholder={String(DEFAULT_THRESHOLD_PERCENT)}
        />
      </div>
      {isValid ? (
        <Load from={comparison}>{show}</Load>
      ) : (
        <p class="notice tone-bad" role="alert">
          The threshold is a number from 0 to 100.
        </p>
      )}
    </div>
  );
}
