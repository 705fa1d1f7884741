import type { ComponentChildren } from "preact";
import type { Plan, PlannedPoint } from "../../api/types";
import { type Group, groupBy, sum } from "../../lib/collections";
import { count, plural, shortCommit } from "../../lib/format";
import { concurrencies, describeArm, PointName } from "../../ui/links";
import { Experiment } from "../../ui/state";
import { type Column, Table } from "../../ui/table";
import { PlanEstimate } from "./plan-estimate";
import { Warnings } from "./warnings";

const ARM_COLUMNS: Column<Group<PlannedPoint>>[] = [
  {
    name: "Recipe",
    cell: ([first]) => <PointName recipe={first.key} topology={describeArm(first)} />,
  },
  { name: "Kind", cell: ([first]) => first.kind },
  { name: "SKU", cell: ([first]) => first.sku },
  {
    name: "Concurrencies",
    cell: (arm) => <div class="name">{arm.map(concurrencies).join(", ")}</div>,
  },
  { name: "Points", numeric: true, cell: (arm) => arm.length },
  { name: "Runs each", numeric: true, cell: ([first]) => first.repeats },
  { name: "GPUs each", numeric: true, cell: ([first]) => first.gpus },
  { name: "Nodes each", numeric: true, cell: ([first]) => first.nodes },
];

function describeSku(points: Group<PlannedPoint>): string {
  const gpus = sum(points, (point) => point.gpus);
  return `${points[0].sku}: ${plural(points.length, "point")}, ${plural(gpus, "GPU")}`;
}

export function PlanView({ plan, submit }: { plan: Plan; submit: ComponentChildren }) {
  const { points, warnings } = plan;
  const reused = plan.counts.reused ?? 0;
  const bySku = groupBy(points, (point) => point.sku).map(describeSku);
  const arms = groupBy(points, (point) => `${point.key} ${point.kind} ${point.arm}`);
  return (
    <>
      <p class="notice tone-busy" role="status">
        <strong>{plural(plan.total - reused, "point")}</strong> asking for{" "}
        <strong>{count(plan.gpus)} GPUs</strong> in all
        {plan.commit && (
          <>
            , at <code>{shortCommit(plan.commit)}</code>
          </>
        )}
        .
        {plan.experiment && (
          <>
            {" "}
            <Experiment />
          </>
        )}
        <small>{bySku.join(" · ")}</small>
      </p>
      {reused > 0 && (
        <p class="notice tone-reuse">
          It reuses the recent results of {plural(reused, "unchanged point")}.
        </p>
      )}
      {points.length > 0 && <PlanEstimate plan={plan} />}
      <Warnings warnings={warnings} />
      <div class="row submit">{submit}</div>
      {arms.length > 0 && <Table label="Planned arms" columns={ARM_COLUMNS} rows={arms} />}
    </>
  );
}
