import type { Result } from "../../api/types";
import { groupBy } from "../../lib/collections";
import type { Axis } from "./measures";

export interface Dot {
  x: number;
  y: number;
  row: Result;
}

export interface Curve {
  id: string;
  name: string;
  detail: string;
  /** Picks the colour and the shape. */
  style: number;
  dots: Dot[];
}

/** One curve for each arm and SKU, along rising concurrency. */
export function curvesOf(rows: Result[], x: Axis, y: Axis, statistic: string): Curve[] {
  const idOf = ({ sweepd }: Result) => `${sweepd.key} ${sweepd.arm} ${sweepd.sku}`;
  return groupBy(rows, idOf).map((arm, style) => {
    const { key, sku, topology } = arm[0].sweepd;
    const dots = arm
      .sort((a, b) => a.conc - b.conc)
      .map((row) => ({ x: x.of(row, statistic), y: y.of(row, statistic), row }));
    return {
      id: idOf(arm[0]),
      name: key,
      detail: `${sku} · ${topology}`,
      style,
      dots: dots.filter((dot): dot is Dot => dot.x !== undefined && dot.y !== undefined),
    };
  });
}

/** The dots that no other beats on one axis while matching on the other, from the best `x` on. */
export function paretoFrontier(dots: Dot[], higherXIsBetter: boolean): Dot[] {
  const frontier: Dot[] = [];
  for (const dot of [...dots].sort(
    (a, b) => (higherXIsBetter ? b.x - a.x : a.x - b.x) || b.y - a.y,
  )) {
    const last = frontier.at(-1);
    if (!last || dot.y > last.y || (dot.y === last.y && dot.x === last.x)) frontier.push(dot);
  }
  return frontier;
}
