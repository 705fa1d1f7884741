import { Fragment } from "preact";
import type { Kind, PlannedPoint, Source } from "../api/types";
import { joinFacts, shortCommit } from "../lib/format";
import { withQuery } from "../lib/route";

/** A multi-node row measures several concurrencies in one job. */
export function concurrencies({ row, conc, kind }: PlannedPoint): string {
  if (kind === "throughput" && Array.isArray(row.conc)) return row.conc.join(", ");
  return String(conc);
}

/** Two arms may differ only in a setting or an extra field, which `variant` holds. */
export const describeArm = ({ topology, variant }: { topology: string; variant: string }) =>
  joinFacts([topology, variant]);

/** For a table that mixes evals with the throughput points of the same arms. */
export const describeArmAndKind = (point: { topology: string; variant?: string; kind: string }) =>
  joinFacts([point.topology, point.variant ?? null, point.kind === "eval" && "eval"]);

export function describePoint(point: PlannedPoint): string {
  const arm = point.kind === "eval" ? `${describeArm(point)} eval` : describeArm(point);
  return `${point.key}, ${arm}, concurrency ${concurrencies(point)}`;
}

export const SweepLink = ({ id }: { id: number }) => <a href={`#/sweeps/${id}`}>sweep {id}</a>;

export const SweepLinks = ({ ids }: { ids: number[] }) => (
  <>
    {ids.map((id, index) => (
      <Fragment key={id}>
        {index > 0 && ", "}
        <SweepLink id={id} />
      </Fragment>
    ))}
  </>
);

export function HistoryLink({
  recipe,
  sku,
  conc,
  kind,
}: {
  recipe: string;
  sku: string;
  conc?: number;
  kind: Kind;
}) {
  const y = kind === "eval" ? "score" : null;
  return <a href={withQuery("#/history", { key: recipe, sku, conc, y })}>history</a>;
}

export const PointLink = ({ id }: { id: number }) => <a href={`#/points/${id}`}>point {id}</a>;

interface PointNameProps {
  id?: number | null;
  recipe: string;
  topology: string;
}

/** A recipe above its topology, as the first cell of a table's row. */
export function PointName({ id, recipe, topology }: PointNameProps) {
  return (
    <div class="name">
      {id ? <a href={`#/points/${id}`}>{recipe}</a> : recipe}
      <small>{topology}</small>
    </div>
  );
}

function describeInputs({ match, changed_inputs }: Source): string {
  if (match === "identical") return "Identical inputs";
  return `Inputs changed: ${changed_inputs.join(", ")}`;
}

export function Provenance({ source }: { source: Source }) {
  return (
    <>
      <PointLink id={source.point_id} /> of <SweepLink id={source.sweep_id} />
      {source.commit && (
        <>
          {" "}
          at <code>{shortCommit(source.commit)}</code>
        </>
      )}
      , asked for by {source.actor}
      <small>{describeInputs(source)}</small>
    </>
  );
}
