// Arms by concurrency. The grid is one tab stop, and the arrow keys move within it.
import { Component } from "preact";
import { useState } from "preact/hooks";
import type { Point } from "../../api/types";
import { type Group, groupBy, unique } from "../../lib/collections";
import { describeArm, describePoint } from "../../ui/links";
import { Icon, toneOf } from "../../ui/state";

/** With more columns than this, cells have room only for their icon. */
const MAX_WORDED_COLUMNS = 8;
/** Many recipes together have over 100 concurrencies. Beyond this, each arm lists its own. */
const MAX_COLUMNS = 20;

/** Why the point failed, or what it is doing, or else its state. */
function wordFor(point: Point): string {
  if (point.state === "failed") return point.cause ?? point.state;
  const phase = point.attempts.at(-1)?.phase;
  const hasJobRunning = point.state === "starting" || point.state === "running";
  if (!hasJobRunning || !phase || phase === "queue") return point.state;
  return phase;
}

interface CellProps {
  point: Point;
  text: string | number;
  tabStop: boolean;
}

function Cell({ point, text, tabStop }: CellProps) {
  const tries = point.attempts.filter((attempt) => attempt.purpose === "measure").length;
  const isRepeated = point.repeats > 1;
  // Each repeat is an attempt, so their number tells nothing of retries.
  const wasRetried = tries > 1 && !isRepeated;
  const facts = unique([point.state, wordFor(point)]);
  if (wasRetried) facts.push(`${tries} attempts`);
  if (isRepeated) facts.push(`${point.runs} of ${point.repeats} runs`);
  const label = `${describePoint(point)}: ${facts.join(", ")}`;
  return (
    <a
      class={`cell ${toneOf(point.state)}`}
      href={`#/points/${point.id}`}
      data-point={point.id}
      tabIndex={tabStop ? 0 : -1}
      aria-label={label}
      title={label}
    >
      <Icon state={point.state} />
      <span>{text}</span>
      {wasRetried && <b>×{tries}</b>}
      {isRepeated && (
        <b>
          {point.runs}/{point.repeats}
        </b>
      )}
    </a>
  );
}

interface RowProps {
  points: Group<Point>;
  /** Empty when arms list their own concurrencies. */
  columns: number[];
  /** The point that holds the grid's tab stop, if it is in this row. */
  tabStop?: number;
}

function sameItems<T>(a: T[], b: T[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

class Row extends Component<RowProps> {
  // In a sweep of thousands of points an event changes one row.
  override shouldComponentUpdate({ points, columns, tabStop }: RowProps) {
    const isUnchanged =
      tabStop === this.props.tabStop &&
      sameItems(points, this.props.points) &&
      sameItems(columns, this.props.columns);
    return !isUnchanged;
  }

  render({ points, columns, tabStop }: RowProps) {
    const [{ key, sku, kind }] = points;
    const isPacked = columns.length === 0;
    const cell = (point: Point) => (
      <Cell
        key={point.id}
        point={point}
        text={isPacked ? point.conc : wordFor(point)}
        tabStop={point.id === tabStop}
      />
    );
    return (
      <tr>
        <th scope="row">
          {key}
          <small>
            {sku} · {describeArm(points[0])}
            {kind === "eval" && (
              <>
                {" "}
                · <strong>eval</strong>
              </>
            )}
          </small>
        </th>
        {columns.map((conc) => (
          <td key={conc}>{points.filter((point) => point.conc === conc).map(cell)}</td>
        ))}
        {isPacked && <td>{points.map(cell)}</td>}
      </tr>
    );
  }
}

function nearestInConcurrency(from: Point, arm?: Group<Point>): Point {
  if (!arm) return from;
  const distance = (point: Point) => Math.abs(point.conc - from.conc);
  return arm.reduce((best, point) => (distance(point) < distance(best) ? point : best));
}

function neighbour(arms: Group<Point>[], from: Point, key: string): Point | undefined {
  const row = arms.findIndex((arm) => arm.includes(from));
  const arm = arms[row] ?? [from];
  switch (key) {
    case "ArrowLeft":
      return arm[arm.indexOf(from) - 1] ?? from;
    case "ArrowRight":
      return arm[arm.indexOf(from) + 1] ?? from;
    case "ArrowUp":
      return nearestInConcurrency(from, arms[row - 1]);
    case "ArrowDown":
      return nearestInConcurrency(from, arms[row + 1]);
    case "Home":
      return arm[0];
    case "End":
      return arm.at(-1);
    default:
      return undefined;
  }
}

/** The arms of a recipe stay together, each by rising concurrency. */
function armsOf(points: Point[]): Group<Point>[] {
  const recipes = groupBy(points, (point) => point.key);
  const arms = recipes.flatMap((recipe) => groupBy(recipe, ({ kind, arm }) => `${kind} ${arm}`));
  for (const arm of arms) arm.sort((a, b) => a.conc - b.conc);
  return arms;
}

const keyOf = ([first]: Group<Point>) => `${first.key} ${first.kind} ${first.arm}`;

export function Grid({ points }: { points: Point[] }) {
  const [visitedId, setVisitedId] = useState<number>();
  const arms = armsOf(points);
  const concurrencies = unique(points.map((point) => point.conc)).sort((a, b) => a - b);
  const isPacked = concurrencies.length > MAX_COLUMNS;
  const isWorded = concurrencies.length <= MAX_WORDED_COLUMNS;
  const columns = isPacked ? [] : concurrencies;
  const current = points.find((point) => point.id === visitedId) ?? arms[0]?.[0];
  const tabStopIn = (arm: Point[]) => (current && arm.includes(current) ? current.id : undefined);
  const pointAt = (target: EventTarget | null) =>
    points.find(({ id }) => String(id) === (target as HTMLElement).dataset.point);

  const move = (event: KeyboardEvent) => {
    const isBrowserShortcut = event.altKey || event.metaKey;
    const from = pointAt(event.target);
    if (!from || isBrowserShortcut) return;
    const to = neighbour(arms, from, event.key);
    if (!to) return;
    event.preventDefault();
    document.querySelector<HTMLElement>(`[data-point="${to.id}"]`)?.focus();
  };

  return (
    <div class={`card scroll grid ${isPacked ? "packed" : ""} ${isWorded ? "worded" : ""}`}>
      <table
        aria-label="Points by arm and concurrency"
        onKeyDown={move}
        onFocusIn={(event) => setVisitedId(pointAt(event.target)?.id)}
      >
        <thead>
          <tr>
            <th scope="col">Arm {!isPacked && <span class="axis">Concurrency</span>}</th>
            {isPacked && <th scope="col">Concurrencies</th>}
            {columns.map((conc) => (
              <th key={conc} scope="col">
                {conc}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {arms.map((arm) => (
            <Row key={keyOf(arm)} points={arm} columns={columns} tabStop={tabStopIn(arm)} />
          ))}
        </tbody>
      </table>
    </div>
  );
}
