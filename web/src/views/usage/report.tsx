// The GPU-hours of a period, in all and by group.
import type { Usage } from "../../api/types";
import { sum } from "../../lib/collections";
import { hourCount } from "../../lib/format";
import { Empty } from "../../ui/load";
import { Fact } from "../../ui/page";
import { type Column, Table } from "../../ui/table";
import { GROUP_NAMES, type UsageGroup } from "./usage-query";

const FIGURES = [
  { name: "Spent", field: "gpu_hours", note: "useful and wasted" },
  { name: "Useful", field: "gpu_hours_useful", note: "gave a valid result" },
  { name: "Wasted", field: "gpu_hours_wasted", note: "gave none" },
  { name: "Saved", field: "gpu_hours_saved", note: "by reusing results" },
] as const;

const FIGURE_COLUMNS = FIGURES.map(({ name, field }): Column<Usage> => ({
  name,
  unit: "GPU-hours",
  numeric: true,
  value: (row) => row[field],
  cell: (row) => hourCount(row[field]),
}));

const groupColumn = (group: UsageGroup): Column<Usage> => ({
  name: GROUP_NAMES[group],
  value: (row) => row[group],
  cell: (row) => row[group] ?? <span class="muted">none</span>,
});

export function Report({ rows, groups }: { rows: Usage[]; groups: UsageGroup[] }) {
  if (rows.length === 0) return <Empty>No job ended in this period.</Empty>;
  return (
    <>
      <dl class="tiles">
        {FIGURES.map(({ name, field, note }) => (
          <Fact key={name} name={`${name} GPU-hours`}>
            {hourCount(sum(rows, (row) => row[field]))}
            <small>{note}</small>
          </Fact>
        ))}
      </dl>
      <Table label="Usage" columns={[...groups.map(groupColumn), ...FIGURE_COLUMNS]} rows={rows} />
    </>
  );
}
