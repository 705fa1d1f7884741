// Each attempt with its phases. All timelines share one scale, so that they can be compared.
import { isUnfinished } from "../../api/states";
import type { Attempt } from "../../api/types";
import { groupBy, sum } from "../../lib/collections";
import { duration, joinFacts, measure, secondsBetween } from "../../lib/format";
import { hrefWith, setQuery } from "../../lib/route";
import { Prose } from "../../ui/prose";
import { State } from "../../ui/state";
import { Elapsed, Time, useNow } from "../../ui/time";

interface Span {
  name: string;
  /** Seconds, from the attempt's creation. */
  start: number;
  seconds: number;
}

function spansOf(attempt: Attempt, now: number): Span[] {
  const { created_at: createdAt } = attempt;
  const attemptEnd = secondsBetween(createdAt, attempt.ended_at ?? now);
  const phaseStarts = attempt.phases.map(({ name, started_at }) => {
    const start = secondsBetween(createdAt, started_at ?? createdAt);
    return { name, start: Math.max(0, start) };
  });
  const starts = [{ name: "queue", start: 0 }, ...phaseStarts];
  return starts.map(({ name, start }, index) => {
    const end = starts[index + 1]?.start ?? attemptEnd;
    return { name, start, seconds: Math.max(0, end - start) };
  });
}

const totalSeconds = (spans: Span[]) => sum(spans, (span) => span.seconds);

function preciseDuration(seconds: number): string {
  if (seconds < 1) return `${Math.round(seconds * 1000)}ms`;
  if (seconds < 10) return `${seconds.toFixed(1)}s`;
  return duration(seconds);
}

/** A result is judged after the last phase, so a failure may name no phase that is listed. */
function currentPhase({ phase, phases }: Attempt): string {
  const names = ["queue", ...phases.map(({ name }) => name)];
  if (names.includes(phase)) return phase;
  return names.filter((name) => name !== "teardown").at(-1)!;
}

function toneOfPhase(attempt: Attempt, name: string): string {
  const failedHere = attempt.state === "failed" && name === currentPhase(attempt);
  if (failedHere) return "tone-bad";
  if (name === "benchmark" || name === "eval") return "tone-good";
  if (name === "queue") return "tone-idle";
  return "tone-busy";
}

function noteOfPhase(attempt: Attempt, name: string): string | undefined {
  if (name !== currentPhase(attempt)) return undefined;
  if (attempt.state === "failed") return "failed here";
  return isUnfinished(attempt) ? "now" : undefined;
}

function Timeline({ attempt, all }: { attempt: Attempt; all: Attempt[] }) {
  const now = useNow();
  const longest = Math.max(0.001, ...all.map((other) => totalSeconds(spansOf(other, now))));
  const share = (seconds: number) => `${(100 * seconds) / longest}%`;
  const phases = groupBy(spansOf(attempt, now), (span) => span.name);
  return (
    <ol class="plain timeline" aria-label={`Phases of attempt ${attempt.id}`}>
      {phases.map((spans) => {
        const [{ name }] = spans;
        const note = noteOfPhase(attempt, name);
        return (
          <li key={name} class={toneOfPhase(attempt, name)}>
            <span>
              {name}
              {note && <strong> {note}</strong>}
            </span>
            <span class="track">
              {spans.map(({ start, seconds }, index) => (
                <i key={index} style={{ left: share(start), width: share(seconds) }} />
              ))}
            </span>
            <span class="numeric">{preciseDuration(totalSeconds(spans))}</span>
          </li>
        );
      })}
    </ol>
  );
}

function Failure({ attempt }: { attempt: Attempt }) {
  const { cause, blame, line, lines } = attempt;
  // The message ends by quoting the line, which has its own box here.
  const message = line ? attempt.message?.replace(`: ${line}`, "") : attempt.message;
  const messageAddsToLine = message && message !== line;
  const showInLog = () => setQuery({ attempt: attempt.id, tab: null, jump: "line" });
  return (
    <div>
      <p>
        <strong>{cause}</strong>
        {blame && ` (blame: ${blame})`}
        {messageAddsToLine && `: ${message}`}
      </p>
      {line && (
        <>
          <pre>{line}</pre>
          <button class="link" onClick={showInLog}>
            Show it in the log
          </button>
        </>
      )}
      {attempt.scores.map(({ task, metric, score, threshold }) => (
        <small key={`${task} ${metric}`}>
          {task}, {metric}: {measure(score)} against a threshold of {measure(threshold)}
        </small>
      ))}
      {attempt.advice && (
        <p class="muted">
          <Prose text={attempt.advice} />
        </p>
      )}
      {lines.length > 1 && (
        <details>
          <summary>Related lines</summary>
          <pre>{lines.join("\n")}</pre>
        </details>
      )}
    </div>
  );
}

function describeJob({ purpose, pool, nodes, slurm_job_id, port }: Attempt): string {
  return joinFacts([
    purpose !== "measure" && purpose,
    `pool ${pool}`,
    nodes.join(", "),
    slurm_job_id && `job ${slurm_job_id}`,
    port && `port ${port}`,
  ]);
}

interface CardProps {
  attempt: Attempt;
  all: Attempt[];
  isChosen: boolean;
}

function AttemptCard({ attempt, all, isChosen }: CardProps) {
  const isOneOfSeveral = all.length > 1;
  const isHighlighted = isChosen && isOneOfSeveral;
  const isWaiting = attempt.waiting && isUnfinished(attempt);
  return (
    <li class={`card padded stack ${isHighlighted ? "chosen" : ""}`}>
      <div class="row">
        <h3>Attempt {attempt.id}</h3>
        <State state={attempt.state} />
        <span class="muted">
          <Time at={attempt.created_at} /> ·{" "}
          <Elapsed from={attempt.created_at} to={attempt.ended_at} /> · {describeJob(attempt)}
        </span>
        {isOneOfSeveral && (
          <a
            class="push"
            href={hrefWith({ attempt: attempt.id, find: null })}
            aria-current={isChosen}
          >
            {isChosen ? "Shown below" : "Show its log and files"}
          </a>
        )}
      </div>
      {isWaiting && <p>Waiting: {attempt.waiting}</p>}
      {attempt.cause && <Failure attempt={attempt} />}
      <Timeline attempt={attempt} all={all} />
    </li>
  );
}

export function Attempts({ attempts, chosen }: { attempts: Attempt[]; chosen: Attempt }) {
  return (
    <ol class="plain stack">
      {attempts.map((attempt) => (
        <AttemptCard
          key={attempt.id}
          attempt={attempt}
          all={attempts}
          isChosen={attempt === chosen}
        />
      ))}
    </ol>
  );
}
