import { download } from "../../api/client";
import { ofAttempt, useResource } from "../../api/resource";
import { isUnfinished } from "../../api/states";
import type { Artifact, Attempt, List } from "../../api/types";
import { bytes } from "../../lib/format";
import { TaskButton } from "../../ui/action";
import { Empty, Load } from "../../ui/load";
import { type Column, Table } from "../../ui/table";

export function Files({ attempt }: { attempt: Attempt }) {
  const path = `attempts/${attempt.id}/artifacts`;
  const files = useResource<List<Artifact>>(path, {
    on: ofAttempt(attempt.id),
    everyMs: isUnfinished(attempt) ? 5_000 : undefined,
  });
  const save = ({ name }: Artifact) => {
    const encodedName = name.split("/").map(encodeURIComponent).join("/");
    const baseName = name.replace(/.*\//, "");
    return download(`${path}/${encodedName}`, baseName);
  };
  const columns: Column<Artifact>[] = [
    {
      name: "File",
      value: (file) => file.name,
      cell: (file) => <div class="name">{file.name}</div>,
    },
    { name: "Size", numeric: true, value: (file) => file.size, cell: (file) => bytes(file.size) },
    {
      name: "Save",
      numeric: true,
      cell: (file) => (
        <TaskButton task={() => save(file)}>
          Download<span class="unseen"> {file.name}</span>
        </TaskButton>
      ),
    },
  ];
  return (
    <Load from={files}>
      {({ items }) => {
        if (items.length === 0) return <Empty>This attempt has no files.</Empty>;
        return <Table label="Files" columns={columns} rows={items} keyOf={(file) => file.name} />;
      }}
    </Load>
  );
}
