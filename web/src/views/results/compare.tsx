import { Fragment } from "preact";
import { resultsOf, useResource } from "../../api/resource";
import { isUnfinished, VERDICTS } from "../../api/states";
import type { Compared, Comparison, List, Measure, Sweep } from "../../api/types";
import { sum } from "../../lib/collections";
import { measure, NONE, percentChange, plural } from "../../lib/format";
import { hrefWith, setQuery, useQuery, withQuery } from "../../lib/route";
import { QueryField } from "../../ui/fields";
import { PointName, SweepLink } from "../../ui/links";
import { Empty, Load } from "../../ui/load";
import { Icon, Simulated, State, StateFilter, toneOf } from "../../ui/state";
import { type Column, Table } from "../../ui/table";
import { subjectOf } from "../sweeps/summary";

const DEFAULT_THRESHOLD_PERCENT = 5;
const MEASURES = [
  { id: "throughput_per_gpu", name: "Throughput", unit: "tok/s/GPU" },
  { id: "interactivity", name: "Interactivity", unit: "tok/s/user" },
  { id: "score", name: "Score", unit: undefined },
];

function Difference({
  of: { value, baseline, change },
  threshold,
}: {
  of: Measure;
  threshold: number;
}) {
  if (value === null || baseline === null)
    return (
      <span class="muted">{baseline === null ? measure(value) : `was ${measure(baseline)}`}</span>
    );
  const verdict =
    change !== null &&
    Math.abs(change) > threshold + 1e-12 &&
    (change < 0 ? "regressed" : "improved");
  const text = change === null ? NONE : percentChange(change);
  return (
    <>
      {verdict ? (
        <span class={`badge ${toneOf(verdict)}`}>
          <Icon state={verdict} />
          {text}
        </span>
      ) : (
        text
      )}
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
    {
      name: "Verdict",
      value: (item) => VERDICTS.indexOf(item.verdict),
      cell: (item) => <State state={item.verdict} />,
    },
    ...measured.map(({ id, name, unit }): Column<Compared> => ({
      name,
      unit,
      numeric: true,
      value: (item) => item.measures[id]?.change,
      cell: ({ measures: { [id]: one } }) => one && <Difference of={one} threshold={threshold} />,
    })),
    {
      name: "Baseline",
      cell: ({ baseline_point_id: id }) => (id ? <a href={`#/points/${id}`}>point {id}</a> : NONE),
    },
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

function Outcome({ sweep, comparison }: { sweep: Sweep; comparison: Comparison }) {
  const { verdict } = useQuery();
  if (comparison.items.length === 0) return <Empty>Neither sweep has results.</Empty>;
  const { counts } = comparison;
  const paired = sum(["regressed", "improved", "unchanged"] as const, (name) => counts[name] ?? 0);
  const rows = comparison.items
    .filter((item) => !verdict || item.verdict === verdict)
    .sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
  return (
    <>
      <p
        class={`notice ${counts.regressed ? "tone-bad" : paired > 0 && !counts.missing ? "tone-good" : "tone-warn"}`}
        role="status"
      >
        <strong>
          {paired === 0
            ? "No results in common"
            : `${counts.regressed || "None"} of ${paired} regressed`}
        </strong>{" "}
        against{" "}
        {comparison.with.map((id, index) => (
          <Fragment key={id}>
            {index > 0 && ", "}
            <SweepLink id={id} />
          </Fragment>
        ))}
        , at a threshold of {Number((100 * comparison.threshold).toFixed(4))}%.
        {counts.missing
          ? ` This sweep lacks ${plural(counts.missing, "result")} of the baseline.`
          : null}
        {isUnfinished(sweep) && " This sweep has not finished."}{" "}
        {comparison.simulated && <Simulated />}
      </p>
      <StateFilter
        label="Show only"
        states={VERDICTS}
        counts={counts}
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

export function Compare({ sweep }: { sweep: Sweep }) {
  const query = useQuery();
  const percent = Number(query.threshold ?? DEFAULT_THRESHOLD_PERCENT);
  const valid = percent >= 0 && percent <= 100;
  const baseline = query.with?.trim();
  const comparison = useResource<Comparison>(
    withQuery(`sweeps/${sweep.id}/compare`, {
      with: baseline,
      threshold: valid ? percent / 100 : null,
    }),
    {
      on: (change) =>
        change.type === "published" ||
        resultsOf(sweep.id)(change) ||
        resultsOf(Number(baseline))(change),
    },
  );
  const recent = useResource<List<Sweep>>("sweeps?limit=50").data?.items ?? [];
  const earlier = recent.find(
    ({ id, counts }) => id < sweep.id && (counts.succeeded || counts.reused),
  );
  const show = (data: Comparison) =>
    data.with.length > 0 ? (
      <Outcome sweep={sweep} comparison={data} />
    ) : (
      <NoBaseline earlier={earlier} />
    );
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
          {recent
            .filter(({ id }) => id !== sweep.id)
            .map((other) => (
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
      {valid ? (
        <Load from={comparison}>{show}</Load>
      ) : (
        <p class="notice tone-bad" role="alert">
          The threshold is a number from 0 to 100.
        </p>
      )}
    </div>
  );
}
