// Each attempt with its phases. All timelines share one scale, so that a slow start stands out.
import { isUnfinished } from "../../api/states";
import type { Attempt } from "../../api/types";
import { groupBy, sum } from "../../lib/collections";
import { duration, secondsBetween } from "../../lib/format";
import { hrefWith } from "../../lib/route";
import { State } from "../../ui/state";
import { Elapsed, Time, useNow } from "../../ui/time";

interface Span {
  name: string;
  /** Seconds, from the attempt's creation. */
  start: number;
  seconds: number;
}

function spansOf(attempt: Attempt, now: number): Span[] {
  const end = secondsBetween(attempt.created_at, attempt.ended_at ?? now);
  const starts = [
    { name: "queue", start: 0 },
    ...attempt.phases.map((phase) => ({
      name: phase.name,
      start: Math.max(
        0,
        secondsBetween(attempt.created_at, phase.started_at ?? attempt.created_at),
      ),
    })),
  ];
  return starts.map(({ name, start }, index) => ({
    name,
    start,
    seconds: Math.max(0, (starts[index + 1]?.start ?? end) - start),
  }));
}

function brief(seconds: number): string {
  if (seconds < 1) return `${Math.round(seconds * 1000)}ms`;
  return seconds < 10 ? `${seconds.toFixed(1)}s` : duration(seconds);
}

/** A result is judged after the last phase, so a failure may name none; it then belongs to the work before. */
function currentPhase({ phase, phases }: Attempt): string {
  const names = ["queue", ...phases.map(({ name }) => name)];
  return names.includes(phase) ? phase : names.filter((name) => name !== "teardown").at(-1)!;
}

function toneOfPhase(attempt: Attempt, name: string): string {
  if (attempt.state === "failed" && name === currentPhase(attempt)) return "tone-bad";
  if (name === "benchmark" || name === "eval") return "tone-good";
  return name === "queue" ? "tone-idle" : "tone-busy";
}

function Timeline({ attempt, all }: { attempt: Attempt; all: Attempt[] }) {
  const now = useNow();
  const scale = Math.max(
    0.001,
    ...all.map((one) => sum(spansOf(one, now), (span) => span.seconds)),
  );
  const share = (seconds: number) => `${(100 * seconds) / scale}%`;
  const mark = attempt.state === "failed" ? "failed here" : isUnfinished(attempt) && "now";
  return (
    <ol class="plain timeline" aria-label={`Phases of attempt ${attempt.id}`}>
      {groupBy(spansOf(attempt, now), (span) => span.name).map((spans) => {
        const [{ name }] = spans;
        return (
          <li key={name} class={toneOfPhase(attempt, name)}>
            <span>
              {name}
              {mark && name === currentPhase(attempt) && <strong> {mark}</strong>}
            </span>
            <span class="track">
              {spans.map(({ start, seconds }, index) => (
                <i key={index} style={{ left: share(start), width: share(seconds) }} />
              ))}
            </span>
            <span class="numeric">{brief(sum(spans, (span) => span.seconds))}</span>
          </li>
        );
      })}
    </ol>
  );
}

function Failure({ attempt }: { attempt: Attempt }) {
  const context = attempt.lines ?? [];
  // The message ends by quoting the line, which has its own box here.
  const message = attempt.line
    ? attempt.message?.replace(`: ${attempt.line}`, "")
    : attempt.message;
  return (
    <div>
      <p>
        <strong>{attempt.cause}</strong>
        {attempt.blame && ` (blame: ${attempt.blame})`}
        {message && message !== attempt.line && `: ${message}`}
      </p>
      {attempt.line && <pre>{attempt.line}</pre>}
      {context.length > 1 && (
        <details>
          <summary>Related lines</summary>
          <pre>{context.join("\n")}</pre>
        </details>
      )}
    </div>
  );
}

export function Attempts({ attempts, chosen }: { attempts: Attempt[]; chosen: Attempt }) {
  return (
    <ol class="plain stack">
      {attempts.map((attempt) => {
        const place = [
          attempt.purpose !== "measure" && attempt.purpose,
          `pool ${attempt.pool}`,
          attempt.nodes.join(", "),
          attempt.slurm_job_id && `job ${attempt.slurm_job_id}`,
          attempt.port && `port ${attempt.port}`,
        ];
        return (
          <li
            key={attempt.id}
            class={`card padded stack ${attempt === chosen && attempts.length > 1 ? "chosen" : ""}`}
          >
            <div class="row">
              <h3>Attempt {attempt.id}</h3>
              <State state={attempt.state} />
              <span class="muted">
                <Time at={attempt.created_at} /> ·{" "}
                <Elapsed from={attempt.created_at} to={attempt.ended_at} /> ·{" "}
                {place.filter(Boolean).join(" · ")}
              </span>
              {attempts.length > 1 && (
                <a
                  class="push"
                  href={hrefWith({ attempt: attempt.id, find: null })}
                  aria-current={attempt === chosen}
                >
                  {attempt === chosen ? "Shown below" : "Show its log and files"}
                </a>
              )}
            </div>
            {attempt.waiting && isUnfinished(attempt) && <p>Waiting: {attempt.waiting}</p>}
            {attempt.cause && <Failure attempt={attempt} />}
            <Timeline attempt={attempt} all={attempts} />
          </li>
        );
      })}
    </ol>
  );
}
