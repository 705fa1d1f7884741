import type { PlannedPoint, Source } from "../api/types";
import { shortCommit } from "../lib/format";

/** A multi-node row measures several concurrencies in one job. */
export const concurrencies = ({ row, conc, kind }: PlannedPoint) =>
  kind === "throughput" && Array.isArray(row.conc) ? row.conc.join(", ") : String(conc);

export const describePoint = (point: PlannedPoint) =>
  `${point.key}, ${point.topology}${point.kind === "eval" ? " eval" : ""}, concurrency ${concurrencies(point)}`;

export const SweepLink = ({ id }: { id: number }) => <a href={`#/sweeps/${id}`}>sweep {id}</a>;

/** A recipe above its topology, as the first cell of a table's row. */
export function PointName({
  id,
  recipe,
  topology,
}: {
  id?: number | null;
  recipe: string;
  topology: string;
}) {
  return (
    <div class="name">
      {id ? <a href={`#/points/${id}`}>{recipe}</a> : recipe}
      <small>{topology}</small>
    </div>
  );
}

export function Provenance({ source }: { source: Source }) {
  return (
    <>
      {source.point_id && (
        <>
          <a href={`#/points/${source.point_id}`}>point {source.point_id}</a> of{" "}
        </>
      )}
      <SweepLink id={source.sweep_id} />
      {source.commit && (
        <>
          {" "}
          at <code>{shortCommit(source.commit)}</code>
        </>
      )}
      , asked for by {source.actor}
      <small>
        {source.match === "identical"
          ? "Identical inputs"
          : `Inputs changed: ${source.changed_inputs?.join(", ") ?? "not listed"}`}
      </small>
    </>
  );
}
