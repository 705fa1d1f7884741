import type { Sweep } from "../../api/types";
import { gpuHours, joinFacts, shortCommit } from "../../lib/format";
import { Empty } from "../../ui/load";
import { State } from "../../ui/state";
import { type Column, Table } from "../../ui/table";
import { Time } from "../../ui/time";
import { Finish, Progress, subjectOf } from "./summary";

function Name({ sweep }: { sweep: Sweep }) {
  const facts = joinFacts([
    sweep.pr && `PR ${sweep.pr}`,
    sweep.commit && shortCommit(sweep.commit),
    sweep.actor,
    sweep.team && `team ${sweep.team}`,
    sweep.priority !== null && `priority ${sweep.priority}`,
    sweep.published_at && "published",
    sweep.experiment && "experiment",
    sweep.simulated && "simulated",
  ]);
  return (
    <div class="name">
      <a href={`#/sweeps/${sweep.id}`}>
        <strong>{sweep.id}</strong> · {subjectOf(sweep)}
      </a>
      <small>{facts}</small>
    </div>
  );
}

const COLUMNS: Column<Sweep>[] = [
  { name: "Sweep", cell: (sweep) => <Name sweep={sweep} /> },
  { name: "State", cell: (sweep) => <State state={sweep.state} /> },
  { name: "Progress", cell: (sweep) => <Progress sweep={sweep} /> },
  { name: "Submitted", cell: (sweep) => <Time at={sweep.created_at} /> },
  { name: "Finish", cell: (sweep) => <Finish sweep={sweep} /> },
  { name: "GPU-hours", numeric: true, cell: (sweep) => gpuHours(sweep.gpu_seconds) },
];

export const NoSweeps = () => (
  <Empty>
    No sweeps yet. <a href="#/new">Start one</a>.
  </Empty>
);

export const SweepTable = ({ sweeps }: { sweeps: Sweep[] }) => (
  <div class="sweep-table">
    <Table label="Sweeps" columns={COLUMNS} rows={sweeps} keyOf={(sweep) => sweep.id} />
  </div>
);
