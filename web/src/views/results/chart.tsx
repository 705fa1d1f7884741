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
const COLOUR_COUNT = 8;
const SHAPES = [
  { pointStyle: "circle", path: "M12 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9" },
  { pointStyle: "triangle", path: "M12 2l5 9H7z" },
  { pointStyle: "rect", path: "M8 3h8v8H8z" },
  { pointStyle: "rectRot", path: "M12 1.5l5.5 5.5l-5.5 5.5L6.5 7z" },
  { pointStyle: "crossRot", path: "M8 3l8 8M16 3l-8 8" },
] as const;

/** Where a logarithmic axis has its ticks, as shares of its length. */
const LOG_TICK_SHARES = [0.02, 0.26, 0.5, 0.74, 0.98];

const colourOf = (curve: Curve) => `--series-${curve.style % COLOUR_COUNT}`;
const shapeOf = (curve: Curve) => SHAPES[curve.style % SHAPES.length]!;

// A canvas does not follow the style sheet, so it is drawn again when the scheme changes.
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const dark = new Store(darkScheme.matches);
darkScheme.addEventListener("change", () => dark.publish(darkScheme.matches));

function cssVariable(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

export function Marker({ curve }: { curve: Curve }) {
  return (
    <svg
      class="marker"
      viewBox="0 0 24 14"
      aria-hidden="true"
      style={{ color: `var(${colourOf(curve)})` }}
    >
      <path d={`M0 7h24${shapeOf(curve).path}`} />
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

type Dataset = ChartDataset<"scatter", Dot[]>;

function curveDataset(curve: Curve): Dataset {
  const colour = cssVariable(colourOf(curve));
  return {
    data: curve.dots,
    showLine: true,
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 1.75,
    pointStyle: shapeOf(curve).pointStyle,
    pointRadius: 4.5,
    pointHoverRadius: 7,
    pointHitRadius: 8,
  };
}

function frontierDataset(frontier: Dot[]): Dataset {
  return {
    data: frontier,
    showLine: true,
    borderColor: cssVariable("--frontier"),
    borderWidth: 10,
    borderCapStyle: "round",
    borderJoinStyle: "round",
    pointRadius: 0,
    pointHoverRadius: 0,
    pointHitRadius: 0,
  };
}

/** The library's own logarithmic ticks bunch at each power of ten, where their labels overlap. */
function spreadTicks(scale: Scale) {
  const { min, max } = scale;
  const exact = LOG_TICK_SHARES.map((share) => min * (max / min) ** share);
  const rounded = unique(exact.map((value) => Number(value.toPrecision(2))));
  const inRange = rounded.filter((value) => value >= min && value <= max);
  scale.ticks = inRange.map((value) => ({ value }));
}

function tickLabel(value: string | number): string {
  return Number(value).toLocaleString("en-US", { maximumSignificantDigits: 4 });
}

function optionsOf({ curves, xTitle, yTitle, logarithmic }: Props): ChartOptions<"scatter"> {
  const color = cssVariable("--muted");
  const ticks = { color, maxRotation: 0, callback: tickLabel };
  const scale = (text: string) => ({
    title: { display: true, text, color },
    ticks,
    grid: { color: cssVariable("--line") },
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
        // The last dataset is the frontier, whose dots repeat those of the curves.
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
    const { curves, frontier } = props;
    chart.current.data.datasets = [...curves.map(curveDataset), frontierDataset(frontier)];
    chart.current.options = optionsOf(props);
    chart.current.update();
    chart.current.resize();
  });
  useEffect(() => () => chart.current?.destroy(), []);
  const label = `${props.yTitle} against ${props.xTitle}. The table below has the same figures.`;
  return (
    <div class="chart">
      <canvas ref={canvas} role="img" aria-label={label} />
    </div>
  );
}
