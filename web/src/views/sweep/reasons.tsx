// Points without a result, grouped by why.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Point } from "../../api/types";
import { type Group, groupBy, largestFirst, unique } from "../../lib/collections";
import { count, plural } from "../../lib/format";
import { describePoint } from "../../ui/links";
import { Section } from "../../ui/page";
import { Prose } from "../../ui/prose";

const FIRST_SHOWN = 4;
const MORE_SHOWN = 50;

interface ExpandableListProps<T> {
  items: T[];
  class: string;
  children: (item: T) => ComponentChildren;
}

function ExpandableList<T>({ items, class: className, children }: ExpandableListProps<T>) {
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

function PointLinks({ points }: { points: Point[] }) {
  return (
    <ExpandableList class="links" items={points}>
      {(point) => <a href={`#/points/${point.id}`}>{describePoint(point)}</a>}
    </ExpandableList>
  );
}

function decidingLine(point: Point): string {
  const attempt = point.attempts.at(-1);
  return attempt?.line ?? attempt?.message ?? point.reason ?? "";
}

/** Lines that differ only in sizes, ranks and times report the same failure. */
const lineWithoutNumbers = (point: Point) => decidingLine(point).replace(/[\d.]+/g, "0");

function Cause({ points }: { points: Group<Point> }) {
  const blame = unique(points.flatMap((point) => point.blame ?? []));
  const byLine = largestFirst(groupBy(points, lineWithoutNumbers));
  return (
    <article class="card padded stack failure">
      <div class="row">
        <h3>{points[0].cause ?? "unknown"}</h3>
        <span class="muted">
          {plural(points.length, "point")}
          {blame.length > 0 && ` · blame: ${blame.join(", ")}`}
        </span>
      </div>
      {points[0].advice && (
        <p>
          <Prose text={points[0].advice} />
        </p>
      )}
      <ExpandableList class="stack" items={byLine}>
        {(group) => (
          <>
            <pre>{decidingLine(group[0])}</pre>
            <PointLinks points={group} />
          </>
        )}
      </ExpandableList>
    </article>
  );
}

export function Failures({ points }: { points: Point[] }) {
  const failed = points.filter((point) => point.state === "failed");
  const causes = largestFirst(groupBy(failed, (point) => point.cause ?? ""));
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
  const byReason = largestFirst(groupBy(points, (point) => point.reason ?? ""));
  return (
    <Section title={title}>
      <ExpandableList class="card padded stack" items={byReason}>
        {(group) => (
          <>
            <p>
              <strong>{plural(group.length, "point")}:</strong>{" "}
              <Prose text={group[0].reason ?? "no reason was recorded"} />
            </p>
            <PointLinks points={group} />
          </>
        )}
      </ExpandableList>
    </Section>
  );
}
