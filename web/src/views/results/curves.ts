import type { Result } from "../../api/types";
import { groupBy } from "../../lib/collections";
import { joinFacts } from "../../lib/format";
import type { LegendEntry } from "../../ui/legend";
import { describeArm } from "../../ui/links";
import { type Axis, THROUGHPUT } from "./measures";

export interface Dot {
  x: number;
  y: number;
  /** The lowest and the highest `y` of its runs. */
  range?: { min: number; max: number };
  row: Result;
}

export interface Curve extends LegendEntry {
  dots: Dot[];
}

/** The daemon gives the range of the total throughput only. */
function rangeOf({ repeats }: Result, y: Axis): Dot["range"] {
  if (y !== THROUGHPUT || repeats?.min === undefined || repeats.max === undefined) return undefined;
  return { min: repeats.min, max: repeats.max };
}

/** One curve for each arm and SKU, along rising concurrency. */
export function curvesOf(rows: Result[], x: Axis, y: Axis, statistic: string): Curve[] {
  const idOf = ({ sweepd }: Result) => `${sweepd.key} ${sweepd.arm} ${sweepd.sku}`;
  const dotsOf = (row: Result): Dot[] => {
    const xValue = x.of(row, statistic);
    const yValue = y.of(row, statistic);
    if (xValue === undefined || yValue === undefined) return [];
    return [{ x: xValue, y: yValue, range: rangeOf(row, y), row }];
  };
  return groupBy(rows, idOf).map((arm, style) => {
    const [first] = arm;
    const { key, sku } = first.sweepd;
    arm.sort((a, b) => a.conc - b.conc);
    const dots = arm.flatMap(dotsOf);
    return {
      id: idOf(first),
      name: key,
      detail: joinFacts([sku, first.precision ?? null, describeArm(first.sweepd)]),
      style,
      dots,
    };
  });
}

/** The dots that no other beats on one axis while matching on the other, from the best `x` on. */
export function paretoFrontier(dots: Dot[], higherXIsBetter: boolean): Dot[] {
  const byBestX = (a: Dot, b: Dot) => (higherXIsBetter ? b.x - a.x : a.x - b.x);
  const sorted = [...dots].sort((a, b) => byBestX(a, b) || b.y - a.y);
  const frontier: Dot[] = [];
  for (const dot of sorted) {
    const last = frontier.at(-1);
    const isHigher = !last || dot.y > last.y;
    const isTied = dot.x === last?.x && dot.y === last.y;
    if (isHigher || isTied) frontier.push(dot);
  }
  return frontier;
}
