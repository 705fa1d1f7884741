import type { Interval } from "../../api/types";

/** The least and the most of a bar's half, in thresholds. One wide interval must not hide the rest. */
const MIN_REACH = 2;
const MAX_REACH = 8;
/** Keeps a scale where the threshold is 0. */
const MIN_UNIT = 0.01;

/** The change at the ends of all bars of a table. They share it, so that they can be compared. */
export function reachOf(intervals: Interval[], threshold: number): number {
  const unit = Math.max(threshold, MIN_UNIT);
  const farthest = intervals.reduce((most, { low, high }) => Math.max(most, -low, high), 0);
  return Math.min(MAX_REACH * unit, Math.max(MIN_REACH * unit, 1.1 * farthest));
}

interface Props {
  interval: Interval;
  change: number;
  threshold: number;
  reach: number;
  tone: string;
}

/** Hidden from screen readers, since its figures are beside it as text. */
export function IntervalBar({ interval, change, threshold, reach, tone }: Props) {
  const place = (share: number) => 50 + 50 * Math.max(-1, Math.min(1, share / reach));
  const span = (from: number, to: number) => ({
    left: `${place(from)}%`,
    width: `${place(to) - place(from)}%`,
  });
  return (
    <div class={`interval ${tone}`} aria-hidden="true">
      <i class="band" style={span(-threshold, threshold)} />
      <i class="zero" />
      <i class="range" style={span(interval.low, interval.high)} />
      <i class="estimate" style={{ left: `${place(change)}%` }} />
    </div>
  );
}
