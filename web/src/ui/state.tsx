// Each state has a shape and a word beside its colour.
import { count } from "../lib/format";

const RING = "M8 2.5a5.5 5.5 0 1 0 0 11a5.5 5.5 0 1 0 0-11";
const TICK = "M3 8.5l3.5 3.5l6.5-8";
const CLOCK = `${RING}M8 5v3l2 1.5`;
const CROSS = "M4 4l8 8M12 4l-8 8";
const DOWN = "M8 3v10M4 9l4 4l4-4";
const UP = "M8 13V3M4 7l4-4l4 4";
const EQUAL = "M3 6h10M3 10h10";
const PAUSE = "M5.5 3v10M10.5 3v10";

const STYLES: Partial<Record<string, { tone: string; icon: string }>> = {
  queued: { tone: "idle", icon: RING },
  submitting: { tone: "wait", icon: CLOCK },
  submitted: { tone: "wait", icon: CLOCK },
  starting: { tone: "wait", icon: "M3 4l4 4l-4 4M9 4l4 4l-4 4" },
  running: { tone: "busy", icon: "M4.5 3l8.5 5l-8.5 5z" },
  succeeded: { tone: "good", icon: TICK },
  reused: { tone: "reuse", icon: "M6 2.5L3 5.5l3 3M3 5.5h6.5a3.75 3.75 0 0 1 0 7.5H6" },
  failed: { tone: "bad", icon: CROSS },
  skipped: { tone: "warn", icon: "M3 4l6 4l-6 4zM12.5 4v8" },
  cancelled: { tone: "off", icon: `${RING}M4.2 11.8l7.6-7.6` },
  active: { tone: "good", icon: TICK },
  paused: { tone: "warn", icon: PAUSE },
  draining: { tone: "warn", icon: CLOCK },
  drained: { tone: "warn", icon: PAUSE },
  unusable: { tone: "bad", icon: CROSS },
  regressed: { tone: "bad", icon: DOWN },
  improved: { tone: "good", icon: UP },
  unchanged: { tone: "idle", icon: EQUAL },
  new: { tone: "busy", icon: "M8 3v10M3 8h10" },
  missing: { tone: "warn", icon: "M3 8h10" },
  worse: { tone: "bad", icon: DOWN },
  better: { tone: "good", icon: UP },
  same: { tone: "idle", icon: EQUAL },
  undecided: { tone: "warn", icon: "M5 5.5a3 3 0 1 1 3 3v1.5M8 13v.1" },
  pending: { tone: "wait", icon: CLOCK },
  passed: { tone: "good", icon: TICK },
  met: { tone: "good", icon: TICK },
  missed: { tone: "bad", icon: CROSS },
  "out-of-memory": { tone: "bad", icon: CROSS },
};

export const toneOf = (state: string) => `tone-${STYLES[state]?.tone ?? "idle"}`;

export function Icon({ state }: { state: string }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={STYLES[state]?.icon ?? RING} />
    </svg>
  );
}

export function State({ state }: { state: string }) {
  return (
    <span class={`badge ${toneOf(state)}`}>
      <Icon state={state} />
      {state}
    </span>
  );
}

export const Simulated = () => (
  <span class="badge outlined tone-warn" title="From a stand-in engine, not measured on hardware">
    simulated
  </span>
);

export const Experiment = () => (
  <span class="badge outlined tone-reuse" title="It is never published or reused">
    experiment
  </span>
);

interface FilterProps<S extends string> {
  label: string;
  states: readonly S[];
  counts: Partial<Record<S, number>>;
  chosen: string | undefined;
  onChoose: (state: S | null) => void;
}

/** A legend with counts whose entries are also filters. */
export function StateFilter<S extends string>({
  label,
  states,
  counts,
  chosen,
  onChoose,
}: FilterProps<S>) {
  // The chosen state stays when its count is zero, so that the filter can be switched off.
  const offered = states.filter((state) => counts[state] || state === chosen);
  const toggle = (state: S) => onChoose(state === chosen ? null : state);
  return (
    <div class="row tight" role="group" aria-label={label}>
      {offered.map((state) => (
        <button
          key={state}
          class={`chip ${toneOf(state)}`}
          aria-pressed={state === chosen}
          onClick={() => toggle(state)}
        >
          <Icon state={state} />
          {count(counts[state] ?? 0)} {state}
        </button>
      ))}
    </div>
  );
}
