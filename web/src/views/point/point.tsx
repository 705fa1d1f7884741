import { affectsDispatch, useResource } from "../../api/resource";
import { heldAttemptOf, isWaiting } from "../../api/states";
import type { Attempt, Change, Point, Why } from "../../api/types";
import { count, plural } from "../../lib/format";
import { hrefWith, useQuery } from "../../lib/route";
import { concurrencies, HistoryLink, PointLink, Provenance, SweepLink } from "../../ui/links";
import { Empty, Load } from "../../ui/load";
import { Fact, Heading, Section, Tabs } from "../../ui/page";
import { Prose } from "../../ui/prose";
import { State, toneOf } from "../../ui/state";
import { Elapsed, Time } from "../../ui/time";
import { Attempts } from "./attempts";
import { CommandView } from "./command";
import { Controls } from "./controls";
import { Files } from "./files";
import { Hold } from "./hold";
import { LogView } from "./log";

function describePlace(why?: Why): string | undefined {
  if (!why?.position || !why.queue_length) return undefined;
  return `Place ${count(why.position)} of ${count(why.queue_length)} in the order of dispatch.`;
}

function Waiting({ point }: { point: Point }) {
  const { data: why } = useResource<Why>(`points/${point.id}/why`, {
    on: (change) => change.type === "point" || affectsDispatch(change),
    everyMs: 3_000,
  });
  return (
    <p class="notice tone-wait">
      <strong>Why it waits:</strong> <Prose text={why?.reason ?? point.reason ?? ""} />
      <small>
        {point.queued_at && (
          <>
            Queued <Elapsed from={point.queued_at} /> ago.{" "}
          </>
        )}
        {describePlace(why)}
        {why?.start_at && (
          <>
            {" "}
            It should start at about <Time at={why.start_at} />.
          </>
        )}
      </small>
    </p>
  );
}

function Explanation({ point }: { point: Point }) {
  if (isWaiting(point)) return <Waiting point={point} />;
  if (point.state === "reused" && point.source)
    return (
      <p class="notice tone-reuse">
        Reused from <Provenance source={point.source} />
      </p>
    );
  if (!point.reason) return null;
  return (
    <p class={`notice ${toneOf(point.state)}`}>
      <Prose text={point.reason} />
    </p>
  );
}

function Overview({ point }: { point: Point }) {
  return (
    <div class="card padded stack">
      <dl class="facts">
        <Fact name="Recipe">
          {point.key}
          <small>
            in <SweepLink id={point.sweep_id} /> (
            <a href={`#/sweeps/${point.sweep_id}/results`}>results</a>,{" "}
            <HistoryLink recipe={point.key} sku={point.sku} conc={point.conc} kind={point.kind} />)
          </small>
        </Fact>
        <Fact name="Arm">
          {point.topology}
          <small>{point.kind}</small>
        </Fact>
        {point.variant && <Fact name="Variant">{point.variant}</Fact>}
        <Fact name="Concurrency">{concurrencies(point)}</Fact>
        {(point.repeats > 1 || point.confirms) && (
          <Fact name="Runs">
            {point.runs} of {point.repeats}
            {point.confirms && (
              <small>
                added to <PointLink id={point.confirms} />
              </small>
            )}
          </Fact>
        )}
        <Fact name="Hardware">
          {point.sku}
          <small>
            {plural(point.gpus, "GPU")} on {plural(point.nodes, "node")}
          </small>
        </Fact>
        <Fact name="Priority">{Number(point.priority.toFixed(3))}</Fact>
      </dl>
      <details>
        <summary>Matrix row</summary>
        <pre>{JSON.stringify(point.row, null, 2)}</pre>
      </details>
    </div>
  );
}

function AttemptDetails({ attempt }: { attempt: Attempt }) {
  const { tab } = useQuery();
  const shown = tab === "command" || tab === "files" ? tab : "log";
  const tabs = [
    { name: "Log", href: hrefWith({ tab: null }), current: shown === "log" },
    { name: "Command", href: hrefWith({ tab: "command" }), current: shown === "command" },
    { name: "Files", href: hrefWith({ tab: "files" }), current: shown === "files" },
  ];
  return (
    <Section title={`Inside attempt ${attempt.id}`}>
      <Tabs label="Attempt" tabs={tabs} />
      {shown === "log" && <LogView attempt={attempt} />}
      {shown === "command" && <CommandView attemptId={attempt.id} />}
      {shown === "files" && <Files attempt={attempt} />}
    </Section>
  );
}

function concernsPoint(change: Change, id: number, point?: Point): boolean {
  const attempts = point?.attempts ?? [];
  if (change.type === "priority") return change.sweep_id === point?.sweep_id;
  if (change.type === "attempt") return attempts.some((attempt) => attempt.id === change.id);
  return change.type === "point" && change.id === id;
}

export function PointView({ id }: { id: number }) {
  const resource = useResource<Point>(`points/${id}`, {
    on: (change): boolean => concernsPoint(change, id, data),
    everyMs: 10_000,
  });
  const { data } = resource;
  const held = heldAttemptOf(data);
  const wantedId = Number(useQuery().attempt);
  const attempts = data?.attempts ?? [];
  const chosen = attempts.find((attempt) => attempt.id === wantedId) ?? attempts.at(-1);
  return (
    <>
      <Heading title={`Point ${id}`}>
        {data && (
          <span role="status">
            <State state={data.state} />
          </span>
        )}
        {data && <Controls point={data} />}
      </Heading>
      <Load from={resource}>
        {(point) => (
          <>
            <Explanation point={point} />
            {held && <Hold point={point} attempt={held} />}
            <Overview point={point} />
            <Section title="Attempts">
              {chosen ? (
                <Attempts attempts={point.attempts} chosen={chosen} />
              ) : (
                <Empty>No job has been started for this point.</Empty>
              )}
            </Section>
            {chosen && <AttemptDetails key={chosen.id} attempt={chosen} />}
          </>
        )}
      </Load>
    </>
  );
}
