// Sweeps stand at even distances, since a day may have ten of them and a month none.
import type { HistoryEntry } from "../../api/types";
import { unique } from "../../lib/collections";
import { clockTime, joinFacts, measure, percentChange, shortCommit } from "../../lib/format";
import { GAP, lineDataset, ScatterChart, seriesDataset, type Spot } from "../../ui/chart";
import { describeCurve, type Measure, type Series } from "./series";

const RING_RADIUS = 10;

function tooltipOf(entry: HistoryEntry, value: string): string[] {
  const { sweep_id, commit, measured_at, conc, image, step } = entry;
  return [
    joinFacts([`Sweep ${sweep_id}`, commit && shortCommit(commit), clockTime(measured_at)]),
    `${describeCurve(entry)}, concurrency ${conc}`,
    image,
    value,
    ...(step === null ? [] : [`A step of ${percentChange(step)} begins here`]),
  ];
}

export function HistoryChart({ series, shown }: { series: Series[]; shown: Measure }) {
  const all = series.flatMap(({ entries }) => entries);
  const sweeps = unique(all.map((entry) => entry.sweep_id)).sort((a, b) => a - b);
  const placeOf = (entry: HistoryEntry) => sweeps.indexOf(entry.sweep_id);
  const title = shown.unit ? `${shown.name} (${shown.unit})` : shown.name;
  const spotsOf = (entry: HistoryEntry): Spot[] => {
    const y = entry[shown.id];
    if (y == null) return [];
    const tooltip = tooltipOf(entry, `${title}: ${measure(y)}`);
    return [{ x: placeOf(entry), y, pointId: entry.point_id, tooltip }];
  };

  const steps = all.filter((entry) => entry.step !== null).flatMap(spotsOf);
  const rings = steps.map(({ x, y }) => ({ x, y }));
  const top = all.reduce((most, entry) => Math.max(most, entry[shown.id] ?? 0), 0);
  // The image changed between a sweep and the one before it.
  const changes = unique(
    all.filter((entry) => entry.image_changed).map((entry) => placeOf(entry) - 0.5),
  );
  const uprights = changes.flatMap((x) => [{ x, y: 0 }, { x, y: top }, GAP]);
  const datasets = () => [
    ...series.map(({ style, entries }) => seriesDataset(style, entries.flatMap(spotsOf))),
    {
      ...lineDataset("--text", rings),
      showLine: false,
      backgroundColor: "transparent",
      pointRadius: RING_RADIUS,
      pointHoverRadius: RING_RADIUS,
    },
    { ...lineDataset("--muted", uprights), borderDash: [4, 4] },
  ];
  return (
    <ScatterChart
      x={{ title: "Sweep", names: sweeps.map(String) }}
      y={{ title }}
      datasets={datasets}
    />
  );
}
