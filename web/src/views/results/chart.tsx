import {
  Chart,
  type ChartDataset,
  type ChartOptions,
  LinearScale,
  LineElement,
  LogarithmicScale,
  PointElement,
  type Scale,
  ScatterController,
  Tooltip,
} from "chart.js";
import { useEffect, useRef } from "preact/hooks";
import { unique } from "../../lib/collections";
import { measure } from "../../lib/format";
import { Store, useStore } from "../../lib/store";
import type { Curve, Dot } from "./curves";

Chart.register(
  ScatterController,
  LineElement,
  PointElement,
  LinearScale,
  LogarithmicScale,
  Tooltip,
);

// The counts share no factor, so the first 40 curves all differ, and neighbours differ in both.
const COLOURS = 8;
const SHAPES = [
  ["circle", "M12 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9"],
  ["triangle", "M12 2l5 9H7z"],
  ["rect", "M8 3h8v8H8z"],
  ["rectRot", "M12 1.5l5.5 5.5l-5.5 5.5L6.5 7z"],
  ["crossRot", "M8 3l8 8M16 3l-8 8"],
] as const;

const colourOf = (curve: Curve) => `--series-${curve.style % COLOURS}`;
const shapeOf = (curve: Curve) => SHAPES[curve.style % SHAPES.length]!;

// A canvas does not follow the style sheet, so it is drawn again when the scheme changes.
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const dark = new Store(darkScheme.matches);
darkScheme.addEventListener("change", () => dark.publish(darkScheme.matches));
const themed = (name: string) =>
  getComputedStyle(document.documentElement).getPropertyValue(name).trim();

export function Marker({ curve }: { curve: Curve }) {
  return (
    <svg
      class="marker"
      viewBox="0 0 24 14"
      aria-hidden="true"
      style={{ color: `var(${colourOf(curve)})` }}
    >
      <path d={`M0 7h24${shapeOf(curve)[1]}`} />
    </svg>
  );
}

interface Props {
  curves: Curve[];
  frontier: Dot[];
  xTitle: string;
  yTitle: string;
  logarithmic: boolean;
}

function datasetsOf({ curves, frontier }: Props): ChartDataset<"scatter", Dot[]>[] {
  const lines = curves.map((curve) => {
    const colour = themed(colourOf(curve));
    return {
      data: curve.dots,
      showLine: true,
      borderColor: colour,
      backgroundColor: colour,
      borderWidth: 1.75,
      pointStyle: shapeOf(curve)[0],
      pointRadius: 4.5,
      pointHoverRadius: 7,
      pointHitRadius: 8,
    };
  });
  return [
    ...lines,
    {
      data: frontier,
      showLine: true,
      borderColor: themed("--frontier"),
      borderWidth: 10,
      borderCapStyle: "round",
      borderJoinStyle: "round",
      pointRadius: 0,
      pointHoverRadius: 0,
      pointHitRadius: 0,
    },
  ];
}

/** The library's own logarithmic ticks crowd at each power of ten, where their labels collide. */
function spreadTicks(scale: Scale) {
  const values = [0.02, 0.26, 0.5, 0.74, 0.98].map((share) =>
    Number((scale.min * (scale.max / scale.min) ** share).toPrecision(2)),
  );
  scale.ticks = unique(values)
    .filter((value) => value >= scale.min && value <= scale.max)
    .map((value) => ({ value }));
}

function optionsOf({ curves, xTitle, yTitle, logarithmic }: Props): ChartOptions<"scatter"> {
  const color = themed("--muted");
  const ticks = {
    color,
    maxRotation: 0,
    callback: (value: string | number) =>
      Number(value).toLocaleString("en-US", { maximumSignificantDigits: 4 }),
  };
  const scale = (text: string) => ({
    title: { display: true, text, color },
    ticks,
    grid: { color: themed("--line") },
    border: { display: false },
    afterBuildTicks: logarithmic ? spreadTicks : undefined,
  });
  const type = logarithmic ? "logarithmic" : "linear";
  return {
    animation: false,
    maintainAspectRatio: false,
    scales: {
      x: { type, ...scale(xTitle) },
      y: { type, beginAtZero: !logarithmic, ...scale(yTitle) },
    },
    onClick(_, [hit]) {
      const dot = hit && curves[hit.datasetIndex]?.dots[hit.index];
      if (dot) location.hash = `#/points/${dot.row.sweepd.point_id}`;
    },
    plugins: {
      tooltip: {
        displayColors: false,
        filter: (item) => item.datasetIndex < curves.length,
        callbacks: {
          label({ raw }) {
            const { x, y, row } = raw as Dot;
            return [
              row.sweepd.key,
              `${row.sweepd.topology}, concurrency ${row.conc}`,
              `${yTitle}: ${measure(y)}`,
              `${xTitle}: ${measure(x)}`,
            ];
          },
        },
      },
    },
  };
}

export function CurveChart(props: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const chart = useRef<Chart<"scatter", Dot[]>>();
  useStore(dark);
  useEffect(() => {
    chart.current ??= new Chart(canvas.current!, { type: "scatter", data: { datasets: [] } });
    chart.current.data.datasets = datasetsOf(props);
    chart.current.options = optionsOf(props);
    chart.current.update();
    chart.current.resize();
  });
  useEffect(() => () => chart.current?.destroy(), []);
  return (
    <div class="chart">
      <canvas
        ref={canvas}
        role="img"
        aria-label={`${props.yTitle} against ${props.xTitle}. The table below has the same figures.`}
      />
    </div>
  );
}
