import { download } from "../../api/client";
import { useResource } from "../../api/resource";
import { isUnfinished } from "../../api/states";
import type { Artifact, Attempt, List } from "../../api/types";
import { bytes } from "../../lib/format";
import { TaskButton } from "../../ui/action";
import { Empty, Load } from "../../ui/load";
import { type Column, Table } from "../../ui/table";

export function Files({ attempt }: { attempt: Attempt }) {
  const path = `attempts/${attempt.id}/artifacts`;
  const files = useResource<List<Artifact>>(path, {
    on: ({ type, id }) => type === "attempt" && id === attempt.id,
    everyMs: isUnfinished(attempt) ? 5_000 : undefined,
  });
  const save = ({ name }: Artifact) =>
    download(
      `${path}/${name.split("/").map(encodeURIComponent).join("/")}`,
      name.replace(/.*\//, ""),
    );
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
      {({ items }) =>
        items.length > 0 ? (
          <Table label="Files" columns={columns} rows={items} keyOf={(file) => file.name} />
        ) : (
          <Empty>This attempt has no files.</Empty>
        )
      }
    </Load>
  );
}
