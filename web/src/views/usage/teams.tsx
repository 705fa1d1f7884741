// What each team holds now, against its limits.
import type { Team } from "../../api/types";
import { count, NONE } from "../../lib/format";
import { Bar } from "../../ui/page";
import { type Column, Table } from "../../ui/table";

function Holding({ team: { gpus_held: held, max_gpus: limit } }: { team: Team }) {
  if (limit === null) return <>{count(held)}, no limit</>;
  const tone = held >= limit ? "tone-warn" : "tone-busy";
  return (
    <div class="holding">
      {count(held)} of {count(limit)}
      <Bar total={Math.max(held, limit)} parts={[{ tone, value: held }]} />
    </div>
  );
}

function describePoolLimits(team: Team): string {
  const limits = Object.entries(team.max_gpus_by_pool);
  return limits.map(([pool, gpus]) => `${pool}: ${count(gpus)}`).join(", ") || NONE;
}

const COLUMNS: Column<Team>[] = [
  { name: "Team", cell: (team) => <strong>{team.name}</strong> },
  { name: "GPUs held", unit: "running and pending", cell: (team) => <Holding team={team} /> },
  { name: "Limits by pool", unit: "GPUs", cell: describePoolLimits },
  { name: "Weight", numeric: true, cell: (team) => team.weight },
  { name: "Highest priority", numeric: true, cell: (team) => team.max_priority ?? NONE },
];

export const TeamTable = ({ teams }: { teams: Team[] }) => (
  <Table label="Teams" columns={COLUMNS} rows={teams} keyOf={(team) => team.name} />
);
