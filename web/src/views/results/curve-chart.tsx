import { measure } from "../../lib/format";
import {
  type Dataset,
  GAP,
  lineDataset,
  ScatterChart,
  seriesDataset,
  type Spot,
} from "../../ui/chart";
import { describeArm } from "../../ui/links";
import type { Curve, Dot } from "./curves";

interface Props {
  curves: Curve[];
  frontier: Dot[];
  xTitle: string;
  yTitle: string;
  logarithmic: boolean;
}

function whiskerOf({ x, range }: Dot): Spot[] {
  if (!range) return [];
  return [{ x, y: range.min }, { x, y: range.max }, GAP];
}

function whiskerDataset({ style, dots }: Curve): Dataset {
  return { ...seriesDataset(style, dots.flatMap(whiskerOf)), borderWidth: 1, pointStyle: "line" };
}

function frontierDataset(frontier: Dot[]): Dataset {
  return {
    ...lineDataset("--frontier", frontier),
    borderWidth: 10,
    borderCapStyle: "round",
    borderJoinStyle: "round",
  };
}

export function CurveChart({ curves, frontier, xTitle, yTitle, logarithmic }: Props) {
  const spotOf = ({ x, y, row: { sweepd, conc } }: Dot): Spot => ({
    x,
    y,
    pointId: sweepd.point_id,
    tooltip: [
      sweepd.key,
      `${describeArm(sweepd)}, concurrency ${conc}`,
      `${yTitle}: ${measure(y)}`,
      `${xTitle}: ${measure(x)}`,
    ],
  });
  const datasets = () => [
    ...curves.map(({ style, dots }) => seriesDataset(style, dots.map(spotOf))),
    ...curves.filter(({ dots }) => dots.some((dot) => dot.range)).map(whiskerDataset),
    frontierDataset(frontier),
  ];
  return (
    <ScatterChart
      x={{ title: xTitle, logarithmic }}
      y={{ title: yTitle, logarithmic }}
      datasets={datasets}
    />
  );
}
