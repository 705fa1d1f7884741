// Reads the same measures from InferenceX's two shapes of result row, fixed-length and agentic.
import type { Result } from "../../api/types";

export interface Axis {
  id: string;
  name: string;
  unit: string;
  higherIsBetter: boolean;
  /** `statistic` is one of STATISTICS; throughputs ignore it. */
  of: (row: Result, statistic: string) => number | undefined;
}

export const STATISTICS = ["median", "mean", "p75", "p90", "p95", "p99"];

function numberAt(row: Result, ...path: string[]): number | undefined {
  let value: unknown = row;
  for (const name of path) value = (value as Record<string, unknown> | null | undefined)?.[name];
  return typeof value === "number" ? value : undefined;
}

/** Rows hold seconds; `factor` turns them into `unit`. */
function latency(id: string, name: string, unit: string, factor = 1): Axis {
  const of: Axis["of"] = (row, statistic) => {
    const agenticStatistic = statistic === "median" ? "p50" : statistic;
    const fixedLength = numberAt(row, `${statistic}_${id}`);
    const agentic = numberAt(row, "request_metrics", "latency", id, agenticStatistic);
    const value = fixedLength ?? agentic;
    return value === undefined ? undefined : value * factor;
  };
  return { id, name, unit, higherIsBetter: false, of };
}

function throughput(id: string, name: string, fixedLengthField: string): Axis {
  const of: Axis["of"] = (row) => {
    const fixedLength = numberAt(row, fixedLengthField);
    const agentic = numberAt(row, "request_metrics", "throughput", "per_gpu", `${id}_tput_tps`);
    return fixedLength ?? agentic;
  };
  return { id, name, unit: "tok/s/GPU", higherIsBetter: true, of };
}

export const THROUGHPUT = throughput("total", "Throughput", "tput_per_gpu");
export const INTERACTIVITY = {
  ...latency("intvty", "Interactivity", "tok/s/user"),
  higherIsBetter: true,
};
export const FIRST_TOKEN = latency("ttft", "Time to first token", "ms", 1000);
export const END_TO_END = latency("e2el", "End-to-end latency", "s");

export const joulesPerToken = (row: Result) => numberAt(row, "joules_per_output_token");

export const X_AXES = [
  INTERACTIVITY,
  FIRST_TOKEN,
  latency("tpot", "Time per output token", "ms", 1000),
  latency("itl", "Inter-token latency", "ms", 1000),
  END_TO_END,
];
export const Y_AXES = [
  THROUGHPUT,
  throughput("output", "Output throughput", "output_tput_per_gpu"),
  throughput("input", "Input throughput", "input_tput_per_gpu"),
];
