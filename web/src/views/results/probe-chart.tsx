// A search's probes against one of its targets.
import type { Probe, Search } from "../../api/types";
import { measure } from "../../lib/format";
import {
  cssVariable,
  type Dataset,
  lineDataset,
  ScatterChart,
  seriesDataset,
  type Spot,
} from "../../ui/chart";
import type { Target } from "./targets";

function spotsOf(probes: Probe[], { metric, unit }: Target): Spot[] {
  return probes.flatMap(({ conc, values, outcome, point_id: pointId }) => {
    const y = values[metric];
    if (y == null) return [];
    const tooltip = [`Concurrency ${conc}: ${outcome}`, `${metric}: ${measure(y)} ${unit}`];
    return [{ x: conc, y, pointId, tooltip }];
  });
}

function markers(spots: Spot[], variable: string, pointStyle: "circle" | "crossRot"): Dataset {
  const colour = cssVariable(variable);
  return {
    ...seriesDataset(0, spots),
    showLine: false,
    borderColor: colour,
    backgroundColor: colour,
    pointStyle,
    pointRadius: 5.5,
  };
}

export function ProbeChart({ search, target }: { search: Search; target: Target }) {
  const { probes, best_conc: best } = search;
  const met = spotsOf(
    probes.filter(({ outcome }) => outcome === "met"),
    target,
  );
  const missed = spotsOf(
    probes.filter(({ outcome }) => outcome !== "met"),
    target,
  );
  const top = Math.max(target.limit, ...[...met, ...missed].map(({ y }) => y));
  // The whole range may be far wider, and would squeeze the probes together.
  const concs = probes.map(({ conc }) => conc);
  const ends = concs.length > 0 ? [Math.min(...concs) - 1, Math.max(...concs) + 1] : search.range;
  const limit = ends.map((x) => ({ x, y: target.limit }));
  const answer = best === null ? [] : [0, top].map((y) => ({ x: best, y }));
  const datasets = () => [
    markers(met, "--good", "circle"),
    markers(missed, "--bad", "crossRot"),
    { ...lineDataset("--text", limit), borderDash: [6, 4] },
    lineDataset("--good", answer),
  ];
  return (
    <figure class="card padded">
      <ScatterChart
        x={{ title: "Concurrency" }}
        y={{ title: `${target.metric} (${target.unit})` }}
        datasets={datasets}
      />
      <figcaption>
        <small>
          The dashed line is the target, {target.text}. Dots met all targets, and crosses did not.
          {best !== null && " The upright line is the best concurrency."}
        </small>
      </figcaption>
    </figure>
  );
}
