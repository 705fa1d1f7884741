import { useResource } from "../../api/resource";
import { isUnfinished } from "../../api/states";
import type { List, Sweep } from "../../api/types";
import { SweepLinks } from "../../ui/links";

/** Warns as soon as the form names a pull request, before any dry run. */
export function Superseding({ pr }: { pr: number }) {
  const sweeps = useResource<List<Sweep>>(`sweeps?pr=${pr}`, {
    on: (change) => change.type === "sweep",
  });
  const unfinished = sweeps.data?.items.filter(isUnfinished) ?? [];
  if (unfinished.length === 0) return null;
  return (
    <p class="notice tone-warn" role="alert">
      Pull request {pr} is still running <SweepLinks ids={unfinished.map(({ id }) => id)} />. A new
      sweep of the same or a later commit supersedes and cancels it.
    </p>
  );
}
