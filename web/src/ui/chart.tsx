// What all charts share: the canvas, the axes, and a colour and a shape for each series.
import {
  Chart,
  type ChartDataset,
  type ChartOptions,
  Interaction,
  LinearScale,
  LineElement,
  LogarithmicScale,
  PointElement,
  type Scale,
  ScatterController,
  Tooltip,
} from "chart.js";
import { useEffect, useRef } from "preact/hooks";
import { unique } from "../lib/collections";
import { Store, useStore } from "../lib/store";
import { nearestMarker } from "./nearest-marker";

Chart.register(
  ScatterController,
  LineElement,
  PointElement,
  LinearScale,
  LogarithmicScale,
  Tooltip,
);
Interaction.modes.nearestMarker = nearestMarker;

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

const colourOf = (style: number) => `--series-${style % COLOUR_COUNT}`;
const shapeOf = (style: number) => SHAPES[style % SHAPES.length]!;

// A canvas does not follow the style sheet, so it is drawn again when the scheme changes.
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const dark = new Store(darkScheme.matches);
darkScheme.addEventListener("change", () => dark.publish(darkScheme.matches));

export function cssVariable(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

export function Marker({ style }: { style: number }) {
  return (
    <svg
      class="marker"
      viewBox="0 0 24 14"
      aria-hidden="true"
      style={{ color: `var(${colourOf(style)})` }}
    >
      <path d={`M0 7h24${shapeOf(style).path}`} />
    </svg>
  );
}

/** One with a `pointId` has a tooltip, and a click opens that point. */
export interface Spot {
  x: number;
  y: number;
  pointId?: number;
  tooltip?: string[];
}

export type Dataset = ChartDataset<"scatter", Spot[]>;

/** Lifts the pen, so that one dataset can hold many strokes. */
export const GAP: Spot = { x: NaN, y: NaN };

export function seriesDataset(style: number, data: Spot[]): Dataset {
  const colour = cssVariable(colourOf(style));
  return {
    data,
    showLine: true,
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 1.75,
    pointStyle: shapeOf(style).pointStyle,
    pointRadius: 4.5,
    pointHoverRadius: 7,
    pointHitRadius: 8,
  };
}

/** A line without markers. `colour` names a variable of the style sheet. */
export function lineDataset(colour: string, data: Spot[]): Dataset {
  return {
    data,
    showLine: true,
    borderColor: cssVariable(colour),
    borderWidth: 1.5,
    pointRadius: 0,
    pointHoverRadius: 0,
    pointHitRadius: 0,
  };
}

export interface ChartAxis {
  title: string;
  logarithmic?: boolean;
  /** Makes it an axis of names, which stand at 0, 1, 2 and so on. */
  names?: string[];
}

interface Props {
  x: ChartAxis;
  y: ChartAxis;
  /** Called for each drawing, since the colours depend on the scheme. */
  datasets: () => Dataset[];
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

function scaleOf({ title, logarithmic, names }: ChartAxis, beginAtZero = false) {
  const color = cssVariable("--muted");
  const ticks = { color, maxRotation: 0, callback: tickLabel };
  const scale = {
    title: { display: true, text: title, color },
    ticks,
    grid: { color: cssVariable("--line") },
    border: { display: false },
  };
  if (logarithmic) return { ...scale, type: "logarithmic" as const, afterBuildTicks: spreadTicks };
  if (!names) return { ...scale, type: "linear" as const, beginAtZero };
  return {
    ...scale,
    type: "linear" as const,
    min: -0.5,
    max: names.length - 0.5,
    ticks: { ...ticks, callback: (value: string | number) => names[Number(value)] },
    afterBuildTicks(axis: Scale) {
      axis.ticks = names.map((_, value) => ({ value }));
    },
  };
}

function optionsOf({ x, y }: Props, datasets: Dataset[]): ChartOptions<"scatter"> {
  return {
    animation: false,
    maintainAspectRatio: false,
    scales: { x: scaleOf(x), y: scaleOf(y, true) },
    interaction: { mode: "nearestMarker" },
    onHover(_, [hit], chart) {
      chart.canvas.style.cursor = hit ? "pointer" : "";
    },
    onClick(_, [hit]) {
      const pointId = hit && datasets[hit.datasetIndex]?.data[hit.index]?.pointId;
      if (pointId) location.hash = `#/points/${pointId}`;
    },
    plugins: {
      tooltip: {
        displayColors: false,
        callbacks: { label: ({ raw }) => (raw as Spot).tooltip },
      },
    },
  };
}

export function ScatterChart(props: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const chart = useRef<Chart<"scatter", Spot[]>>();
  useStore(dark);
  useEffect(() => {
    chart.current ??= new Chart(canvas.current!, { type: "scatter", data: { datasets: [] } });
    const datasets = props.datasets();
    chart.current.data.datasets = datasets;
    chart.current.options = optionsOf(props, datasets);
    chart.current.update();
    chart.current.resize();
  });
  useEffect(() => () => chart.current?.destroy(), []);
  const label = `${props.y.title} against ${props.x.title}. The table below has the same figures.`;
  return (
    <div class="chart">
      <canvas ref={canvas} role="img" aria-label={label} />
    </div>
  );
}
