// Points without a result, grouped by why.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Point } from "../../api/types";
import { type Group, groupBy, unique } from "../../lib/collections";
import { count, plural } from "../../lib/format";
import { describePoint } from "../../ui/links";
import { Section } from "../../ui/page";

const FIRST_SHOWN = 4;
const MORE_SHOWN = 50;

function Few<T>({
  items,
  class: className,
  children,
}: {
  items: T[];
  class: string;
  children: (item: T) => ComponentChildren;
}) {
  const [shown, setShown] = useState(FIRST_SHOWN);
  const hidden = items.length - shown;
  return (
    <ul class={`plain ${className}`}>
      {items.slice(0, shown).map((item, index) => (
        <li key={index}>{children(item)}</li>
      ))}
      {hidden > 0 && (
        <li>
          <button class="link" onClick={() => setShown(shown + MORE_SHOWN)}>
            Show more ({count(hidden)} left)
          </button>
        </li>
      )}
    </ul>
  );
}

const PointLinks = ({ points }: { points: Point[] }) => (
  <Few class="links" items={points}>
    {(point) => <a href={`#/points/${point.id}`}>{describePoint(point)}</a>}
  </Few>
);

const largestFirst = <T,>(groups: Group<T>[]) => groups.sort((a, b) => b.length - a.length);

const decidingLine = (point: Point) =>
  point.attempts.at(-1)?.line ?? point.attempts.at(-1)?.message ?? point.reason ?? "";

function Cause({ points }: { points: Group<Point> }) {
  const blame = unique(points.flatMap((point) => point.blame ?? []));
  // Lines that differ only in sizes, ranks and times tell one story.
  const stories = largestFirst(
    groupBy(points, (point) => decidingLine(point).replace(/[\d.]+/g, "0")),
  );
  return (
    <article class="card padded stack failure">
      <div class="row">
        <h3>{points[0].cause ?? "unknown"}</h3>
        <span class="muted">
          {plural(points.length, "point")}
          {blame.length > 0 && ` · blame: ${blame.join(", ")}`}
        </span>
      </div>
      <Few class="stack" items={stories}>
        {(story) => (
          <>
            <pre>{decidingLine(story[0])}</pre>
            <PointLinks points={story} />
          </>
        )}
      </Few>
    </article>
  );
}

export function Failures({ points }: { points: Point[] }) {
  const causes = largestFirst(
    groupBy(
      points.filter((point) => point.state === "failed"),
      (point) => point.cause ?? "",
    ),
  );
  if (causes.length === 0) return null;
  return (
    <Section title="Failures">
      {causes.map((group) => (
        <Cause key={group[0].cause} points={group} />
      ))}
    </Section>
  );
}

export function Reasons({ title, points }: { title: string; points: Point[] }) {
  if (points.length === 0) return null;
  return (
    <Section title={title}>
      <Few
        class="card padded stack"
        items={largestFirst(groupBy(points, (point) => point.reason ?? ""))}
      >
        {(group) => (
          <>
            <p>
              <strong>{plural(group.length, "point")}:</strong>{" "}
              {group[0].reason ?? "no reason was recorded"}
            </p>
            <PointLinks points={group} />
          </>
        )}
      </Few>
    </Section>
  );
}
