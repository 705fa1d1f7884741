import type { ComponentChildren } from "preact";
import type { Plan, PlannedPoint } from "../../api/types";
import { type Group, groupBy, sum } from "../../lib/collections";
import { count, plural, shortCommit } from "../../lib/format";
import { concurrencies, PointName } from "../../ui/links";
import { type Column, Table } from "../../ui/table";

const ARMS: Column<Group<PlannedPoint>>[] = [
  { name: "Recipe", cell: ([first]) => <PointName recipe={first.key} topology={first.topology} /> },
  { name: "Kind", cell: ([first]) => first.kind },
  { name: "SKU", cell: ([first]) => first.sku },
  {
    name: "Concurrencies",
    cell: (arm) => <div class="name">{arm.map(concurrencies).join(", ")}</div>,
  },
  { name: "Points", numeric: true, cell: (arm) => arm.length },
  { name: "GPUs each", numeric: true, cell: ([first]) => first.gpus },
  { name: "Nodes each", numeric: true, cell: ([first]) => first.nodes },
];

export function PlanView({ plan, submit }: { plan: Plan; submit: ComponentChildren }) {
  const points = plan.points ?? [];
  const bySku = groupBy(points, (point) => point.sku).map(
    (group) =>
      `${group[0].sku}: ${plural(group.length, "point")}, ${plural(
        sum(group, (point) => point.gpus),
        "GPU",
      )}`,
  );
  return (
    <>
      <p class="notice tone-busy" role="status">
        <strong>{plural(plan.total, "point")}</strong> asking for{" "}
        <strong>{count(plan.gpus)} GPUs</strong> in all
        {plan.commit && (
          <>
            , at <code>{shortCommit(plan.commit)}</code>
          </>
        )}
        .<small>{bySku.join(" · ")}</small>
      </p>
      {plan.warnings?.length ? (
        <ul class="notice tone-warn plain warnings" aria-label="Warnings">
          {plan.warnings.map((warning, index) => (
            <li key={index}>{warning}</li>
          ))}
        </ul>
      ) : null}
      <div class="row submit">{submit}</div>
      {points.length > 0 && (
        <Table
          label="Planned arms"
          columns={ARMS}
          rows={groupBy(points, (point) => `${point.key} ${point.kind} ${point.arm}`)}
        />
      )}
    </>
  );
}
