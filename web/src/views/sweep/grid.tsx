// Arms by concurrency. The grid is one tab stop, and the arrow keys move within it.
import { Component } from "preact";
import { useState } from "preact/hooks";
import type { Point } from "../../api/types";
import { type Group, groupBy, unique } from "../../lib/collections";
import { describePoint } from "../../ui/links";
import { Icon, toneOf } from "../../ui/state";

/** With more columns than this, cells have room only for their icon. */
const MOST_WORDED_COLUMNS = 8;
/** Many recipes together have over a hundred concurrencies. Beyond this, each arm lists its own in one column. */
const MOST_COLUMNS = 20;

/** The most telling word for a point: why it failed, or what it is doing. */
function wordFor(point: Point): string {
  if (point.state === "failed") return point.cause ?? point.state;
  const phase = point.attempts.at(-1)?.phase;
  return (point.state === "starting" || point.state === "running") && phase && phase !== "queue"
    ? phase
    : point.state;
}

function Cell({ point, text, tabStop }: { point: Point; text: string | number; tabStop: boolean }) {
  const tries = point.attempts.filter((attempt) => attempt.purpose === "measure").length;
  const label = `${describePoint(point)}: ${unique([point.state, wordFor(point)]).join(", ")}${tries > 1 ? `, ${tries} attempts` : ""}`;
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
      {tries > 1 && <b>×{tries}</b>}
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

const same = <T,>(a: T[], b: T[]) =>
  a.length === b.length && a.every((item, index) => item === b[index]);

class Row extends Component<RowProps> {
  // In a sweep of thousands of points an event changes one row.
  override shouldComponentUpdate({ points, columns, tabStop }: RowProps) {
    return (
      tabStop !== this.props.tabStop ||
      !same(points, this.props.points) ||
      !same(columns, this.props.columns)
    );
  }

  render({ points, columns, tabStop }: RowProps) {
    const [{ key, topology, sku, kind }] = points;
    const cell = (point: Point) => (
      <Cell
        key={point.id}
        point={point}
        text={columns.length > 0 ? wordFor(point) : point.conc}
        tabStop={point.id === tabStop}
      />
    );
    return (
      <tr>
        <th scope="row">
          {key}
          <small>
            {sku} · {topology}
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
        {columns.length === 0 && <td>{points.map(cell)}</td>}
      </tr>
    );
  }
}

function neighbour(arms: Group<Point>[], from: Point, key: string): Point | undefined {
  const row = arms.findIndex((arm) => arm.includes(from));
  const arm = arms[row] ?? [from];
  const nearestIn = (other?: Point[]) =>
    other?.reduce((best, point) =>
      Math.abs(point.conc - from.conc) < Math.abs(best.conc - from.conc) ? point : best,
    ) ?? from;
  switch (key) {
    case "ArrowLeft":
      return arm[arm.indexOf(from) - 1] ?? from;
    case "ArrowRight":
      return arm[arm.indexOf(from) + 1] ?? from;
    case "ArrowUp":
      return nearestIn(arms[row - 1]);
    case "ArrowDown":
      return nearestIn(arms[row + 1]);
    case "Home":
      return arm[0];
    case "End":
      return arm.at(-1);
    default:
      return undefined;
  }
}

export function Grid({ points }: { points: Point[] }) {
  const [visited, setVisited] = useState<number>();
  const arms = groupBy(points, (point) => point.key).flatMap((recipe) =>
    groupBy(recipe, (point) => `${point.kind} ${point.arm}`),
  );
  for (const arm of arms) arm.sort((a, b) => a.conc - b.conc);
  const concurrencies = unique(points.map((point) => point.conc)).sort((a, b) => a - b);
  const packed = concurrencies.length > MOST_COLUMNS;
  const columns = packed ? [] : concurrencies;
  const current = points.find((point) => point.id === visited) ?? arms[0]?.[0];
  const pointAt = (target: EventTarget | null) =>
    points.find(({ id }) => String(id) === (target as HTMLElement).dataset.point);

  const move = (event: KeyboardEvent) => {
    const from = pointAt(event.target);
    const to = from && !event.altKey && !event.metaKey && neighbour(arms, from, event.key);
    if (!to) return;
    event.preventDefault();
    document.querySelector<HTMLElement>(`[data-point="${to.id}"]`)?.focus();
  };

  return (
    <div
      class={`card scroll grid ${packed ? "packed" : ""} ${concurrencies.length <= MOST_WORDED_COLUMNS ? "worded" : ""}`}
    >
      <table
        aria-label="Points by arm and concurrency"
        onKeyDown={move}
        onFocusIn={(event) => setVisited(pointAt(event.target)?.id)}
      >
        <thead>
          <tr>
            <th scope="col">Arm {!packed && <span class="axis">Concurrency</span>}</th>
            {packed && <th scope="col">Concurrencies</th>}
            {columns.map((conc) => (
              <th key={conc} scope="col">
                {conc}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {arms.map((arm) => (
            <Row
              key={`${arm[0].key} ${arm[0].kind} ${arm[0].arm}`}
              points={arm}
              columns={columns}
              tabStop={current && arm.includes(current) ? current.id : undefined}
            />
          ))}
        </tbody>
      </table>
    </div>
  );
}
