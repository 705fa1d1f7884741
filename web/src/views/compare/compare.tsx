import type { ComponentChildren } from "preact";
import { endsAnySweep, resultsOf, useResource } from "../../api/resource";
import { isUnfinished, VERDICTS } from "../../api/states";
import type { Comparison, List, Sweep } from "../../api/types";
import { plural } from "../../lib/format";
import { hrefWith, setQuery, useQuery, withQuery } from "../../lib/route";
import { QueryField } from "../../ui/fields";
import { SweepLinks } from "../../ui/links";
import { Empty, Load } from "../../ui/load";
import { Simulated, StateFilter } from "../../ui/state";
import { Table } from "../../ui/table";
import { BaselineFields } from "./baseline";
import { isComparable, useCandidates } from "./candidates";
import { columnsOf, rankOf } from "./columns";
import { Confirm } from "./confirm";

const DEFAULT_THRESHOLD_PERCENT = 5;

function NoBaseline({ earlier }: { earlier?: Sweep }) {
  return (
    <Empty>
      No other sweep has published results for these recipes. Choose a baseline above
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

function toneOfSummary(regressed: number, hasGaps: boolean, inCommon: number): string {
  if (regressed > 0) return "tone-bad";
  return inCommon > 0 && !hasGaps ? "tone-good" : "tone-warn";
}

function headlineOf(regressed: number, inCommon: number): string {
  if (inCommon === 0) return "No results in common";
  if (regressed === 0) return `None of ${inCommon} regressed`;
  return `${regressed} of ${inCommon} regressed`;
}

function Summary({ sweep, comparison }: OutcomeProps) {
  const { regressed = 0, improved = 0, unchanged = 0, missing = 0 } = comparison.counts;
  const inCommon = regressed + improved + unchanged;
  // An undecided point may hide a fall, so it must not look like an all-clear.
  const hasGaps = missing > 0 || comparison.notes.length > 0;
  const percent = Number((100 * comparison.threshold).toFixed(4));
  return (
    <p class={`notice ${toneOfSummary(regressed, hasGaps, inCommon)}`} role="status">
      <strong>{headlineOf(regressed, inCommon)}</strong> against{" "}
      <SweepLinks ids={comparison.with} />, at a threshold of {percent}%.
      {missing > 0 && ` This sweep lacks ${plural(missing, "result")} of the baseline.`}
      {isUnfinished(sweep) && " This sweep has not finished."}{" "}
      {comparison.simulated && <Simulated />}
    </p>
  );
}

function Outcome({ sweep, comparison, children }: OutcomeProps & { children: ComponentChildren }) {
  const { verdict } = useQuery();
  if (comparison.items.length === 0) return <Empty>Neither sweep has results.</Empty>;
  const rows = comparison.items.filter((item) => !verdict || item.verdict === verdict);
  rows.sort((a, b) => rankOf(a) - rankOf(b));
  return (
    <>
      <Summary sweep={sweep} comparison={comparison} />
      {children}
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
      {rows.some((item) => item.interval) && (
        <small>
          A bar is the 95% interval of the change. The upright line is no change, and the band
          around it is the threshold.
        </small>
      )}
    </>
  );
}

export function Compare({ sweep }: { sweep: Sweep }) {
  const query = useQuery();
  const percent = Number(query.threshold ?? DEFAULT_THRESHOLD_PERCENT);
  const isValid = percent >= 0 && percent <= 100;
  const threshold = isValid ? percent / 100 : null;
  const baseline = query.with?.trim();
  const parameters = { with: baseline, threshold };
  const path = withQuery(`sweeps/${sweep.id}/compare`, parameters);
  const comparison = useResource<Comparison>(path, {
    on(change) {
      const isNewResult = resultsOf(sweep.id)(change) || resultsOf(Number(baseline))(change);
      return isNewResult || endsAnySweep(change) || change.type === "published";
    },
  });
  const list = useResource<List<Sweep>>("sweeps?limit=50", { on: ({ type }) => type === "sweep" });
  const recent = list.data?.items ?? [];
  const candidates = useCandidates(sweep.id, recent);
  const earlier = candidates.filter(isComparable).find((other) => other.sweep.id < sweep.id);
  const show = (data: Comparison) => {
    if (data.with.length === 0) return <NoBaseline earlier={earlier?.sweep} />;
    return (
      <Outcome sweep={sweep} comparison={data}>
        <Confirm key={path} comparison={data} query={parameters} recent={recent} />
      </Outcome>
    );
  };
  return (
    <div class="stack">
      <div class="row fields">
        <BaselineFields candidates={candidates} />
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
