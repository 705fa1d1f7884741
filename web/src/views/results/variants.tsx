// A grid's variants, ranked at each point.
import { useState } from "preact/hooks";
import { endsAnySweep, resultsOf, useResource } from "../../api/resource";
import type { List, Ranking } from "../../api/types";
import { count, joinFacts, measure, percentChange, percentRange, plural } from "../../lib/format";
import { Load } from "../../ui/load";
import { Bar, Section } from "../../ui/page";

/** More would push the chart far down the page. */
const FIRST_RANKINGS = 6;

function describeLead({ lead, interval, within_noise }: Ranking): string {
  const figures = percentChange(lead) + (interval ? ` (${percentRange(interval)})` : "");
  if (within_noise === null) {
    return `The best leads the next by ${figures}. It takes three runs to tell that from noise.`;
  }
  if (within_noise) return `The best is within noise of the next: ${figures}.`;
  return `The best leads the next beyond noise: ${figures}.`;
}

function RankingCard({ ranking }: { ranking: Ranking }) {
  const { key, sku, topology, conc, variants, within_noise } = ranking;
  const where = joinFacts([sku, topology, conc && `concurrency ${conc}`]);
  const best = variants[0]?.throughput_per_gpu ?? 0;
  // Only a lead beyond noise earns the winner's colour.
  const toneOfRank = (rank: number) =>
    rank === 1 && within_noise === false ? "tone-good" : "tone-busy";
  return (
    <article class="card padded stack" aria-label={`${key}, ${where}`}>
      <h3>
        {key}
        <small>{where}</small>
      </h3>
      <ol class="plain stack">
        {variants.map(
          ({ rank, point_id, variant, throughput_per_gpu: value, change, runs, interactivity }) => (
            <li key={point_id} class="variant">
              <a href={`#/points/${point_id}`}>{variant || "as committed"}</a>
              <span class="numeric">{measure(value)} tok/s/GPU</span>
              <Bar total={best} parts={[{ tone: toneOfRank(rank), value }]} />
              <small>
                {joinFacts([
                  rank === 1 ? "best" : percentChange(change),
                  interactivity && `${measure(interactivity)} tok/s/user`,
                  plural(runs, "run"),
                ])}
              </small>
            </li>
          ),
        )}
      </ol>
      {variants.length > 1 && <p>{describeLead(ranking)}</p>}
    </article>
  );
}

function Rankings({ rankings }: { rankings: Ranking[] }) {
  const [showsAll, setShowsAll] = useState(false);
  if (rankings.length === 0) return null;
  const shown = showsAll ? rankings : rankings.slice(0, FIRST_RANKINGS);
  const toggle = rankings.length > FIRST_RANKINGS && (
    <button class="link" onClick={() => setShowsAll(!showsAll)}>
      {showsAll ? "Show fewer" : `Show all ${count(rankings.length)} points`}
    </button>
  );
  return (
    <Section title="Variants" aside={toggle}>
      <div class="panels">
        {shown.map((ranking, index) => (
          <RankingCard key={index} ranking={ranking} />
        ))}
      </div>
    </Section>
  );
}

export function Variants({ id }: { id: number }) {
  const rankings = useResource<List<Ranking>>(`sweeps/${id}/variants`, {
    on: (change) => resultsOf(id)(change) || endsAnySweep(change),
  });
  return <Load from={rankings}>{({ items }) => <Rankings rankings={items} />}</Load>;
}
