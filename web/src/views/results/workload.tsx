// A chart shows one workload, since only results of one model under one load can be compared.
import { useLayoutEffect } from "preact/hooks";
import type { Result } from "../../api/types";
import { groupBy, largestFirst } from "../../lib/collections";
import { setQuery, useQuery } from "../../lib/route";
import { type Option, Select } from "../../ui/fields";

interface Workload {
  name: string;
  rows: Result[];
}

function nameOf(row: Result): string {
  // Each precision has a checkpoint of its own under `model`, but they share InferenceX's prefix.
  const model = row.infmax_model_prefix || row.model || row.sweepd.key;
  const isAgentic = "request_metrics" in row;
  const load = isAgentic ? "agentic" : `${row.isl} in, ${row.osl} out`;
  return `${model} · ${load}`;
}

/** The largest first. */
export function workloadsOf(results: Result[]): Workload[] {
  const groups = largestFirst(groupBy(results, nameOf));
  return groups.map((rows) => ({ name: nameOf(rows[0]), rows }));
}

/** The default is written to the address, or it would change as other workloads grow. */
export function useChosenWorkload(workloads: Workload[]): Workload {
  const wanted = useQuery().workload;
  const chosen = workloads.find(({ name }) => name === wanted) ?? workloads[0]!;
  useLayoutEffect(() => {
    if (chosen.name !== wanted) setQuery({ workload: chosen.name });
  }, [chosen.name, wanted]);
  return chosen;
}

interface Props {
  workloads: Workload[];
  chosen: Workload;
  total: number;
}

export function WorkloadSelect({ workloads, chosen, total }: Props) {
  const byName = [...workloads].sort((a, b) => a.name.localeCompare(b.name));
  const optionOf = ({ name, rows }: Workload): Option => [
    name,
    `${name} (${rows.length} of ${total} results)`,
  ];
  return (
    <Select
      long
      label="Workload"
      value={chosen.name}
      options={byName.map(optionOf)}
      onChange={(workload) => setQuery({ workload })}
    />
  );
}
