// A sweep's result rows, for the page and as a file.
import { download } from "../../api/client";
import { endsAnySweep, resultsOf, useResource } from "../../api/resource";
import type { Kind } from "../../api/types";
import { TaskButton } from "../../ui/action";

export function useResults<Row>(id: number, kind: Kind) {
  const path = `sweeps/${id}/results?annotate=true&kind=${kind}`;
  return useResource<Row[]>(path, {
    on: (change) => resultsOf(id)(change) || endsAnySweep(change),
  });
}

/** The daemon writes the file, and guards its cells against being read as formulas. */
export function CsvButton({ id, kind }: { id: number; kind: Kind }) {
  const path = `sweeps/${id}/results?format=csv&annotate=true&kind=${kind}`;
  const save = () => download(path, `sweep-${id}-${kind}.csv`);
  return (
    <div class="push">
      <TaskButton task={save}>Download CSV</TaskButton>
    </div>
  );
}
