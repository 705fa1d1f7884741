import type { Search } from "../../api/types";

export interface Target {
  metric: string;
  unit: string;
  limit: number;
  /** Such as `p99_ttft ≤ 1 s`. */
  text: string;
}

export function targetsOf({ targets }: Search): Target[] {
  return Object.entries(targets).map(([metric, { min, max }]) => {
    const unit = metric.endsWith("intvty") ? "tok/s/user" : "s";
    const limit = max ?? min ?? 0;
    const sign = max === undefined ? "≥" : "≤";
    return { metric, unit, limit, text: `${metric} ${sign} ${limit} ${unit}` };
  });
}
