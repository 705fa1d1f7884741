import type { HistoryEntry } from "../../api/types";
import { groupBy } from "../../lib/collections";
import { joinFacts } from "../../lib/format";
import type { LegendEntry } from "../../ui/legend";
import { describeArm } from "../../ui/links";

export interface Measure {
  id: "throughput_per_gpu" | "interactivity" | "median_ttft" | "score";
  name: string;
  unit?: string;
}

/** Steps are those of the first measure of each list. */
export const THROUGHPUT_MEASURES: Measure[] = [
  { id: "throughput_per_gpu", name: "Throughput", unit: "tok/s/GPU" },
  { id: "interactivity", name: "Interactivity", unit: "tok/s/user" },
  { id: "median_ttft", name: "Median TTFT", unit: "s" },
];
export const EVAL_MEASURES: Measure[] = [{ id: "score", name: "Score" }];

export interface Series extends LegendEntry {
  entries: HistoryEntry[];
}

export const describeCurve = (entry: HistoryEntry) =>
  joinFacts([
    entry.sku,
    describeArm(entry),
    entry.task ?? null,
    entry.metric ?? null,
    entry.simulated && "simulated",
  ]);

export function seriesOf(all: HistoryEntry[]): Series[] {
  const idOf = ({ curve, conc }: HistoryEntry) => `${curve} ${conc}`;
  return groupBy(all, idOf).map((entries, style) => {
    const [first] = entries;
    return {
      id: idOf(first),
      name: `Concurrency ${first.conc}`,
      detail: describeCurve(first),
      style,
      entries,
    };
  });
}
