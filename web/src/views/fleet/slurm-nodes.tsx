// What Slurm says of a pool's nodes.
import type { Maintenance, SlurmNodes } from "../../api/types";
import { groupBy } from "../../lib/collections";
import { count, plural } from "../../lib/format";
import { Time, useNow } from "../../ui/time";

const MAX_NAMED_NODES = 8;

function nameNodes(nodes: string[]): string {
  const named = nodes.slice(0, MAX_NAMED_NODES).join(", ");
  const unnamed = nodes.length - MAX_NAMED_NODES;
  return unnamed > 0 ? `${named} and ${count(unnamed)} more` : named;
}

export function NodeStates({ nodes }: { nodes: SlurmNodes }) {
  const { usable, drained, down, unusable } = nodes;
  const counts = `Nodes in Slurm: ${count(usable)} usable, ${count(drained)} drained, ${count(down)} down`;
  if (unusable.length === 0) return <small>{counts}</small>;
  const hasNoUsableNode = usable === 0;
  const byReason = groupBy(unusable, ({ state, reason }) => `${state} ${reason}`);
  return (
    <div class={`notice ${hasNoUsableNode ? "tone-bad" : "tone-warn"}`}>
      {hasNoUsableNode && <strong>No job can start here.</strong>}
      <p>{counts}</p>
      {byReason.map((group) => (
        <small key={group[0].node}>
          {nameNodes(group.map(({ node }) => node))} {group[0].state}: {group[0].reason}
        </small>
      ))}
    </div>
  );
}

export function MaintenanceNotice({ maintenance }: { maintenance: Maintenance }) {
  const { name, starts_at: startsAt, ends_at: endsAt, nodes } = maintenance;
  const hasBegun = Date.parse(startsAt) <= useNow();
  return (
    <p class={`notice ${hasBegun ? "tone-warn" : "tone-wait"}`}>
      Maintenance <strong>{name}</strong> takes {plural(nodes.length, "node")} from{" "}
      <Time at={startsAt} /> to <Time at={endsAt} />.<small>{nameNodes(nodes)}</small>
    </p>
  );
}
