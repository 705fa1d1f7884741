// The sweeps that could be a comparison's baseline.
import { get, getAll } from "../../api/client";
import { endsAnySweep, useResource } from "../../api/resource";
import type { List, Point, Sweep } from "../../api/types";
import { groupBy, unique } from "../../lib/collections";
import { withQuery } from "../../lib/route";

const SWEEPS_PER_RECIPE = 20;

export interface Candidate {
  sweep: Sweep;
  /** How many recipes it has in common with the sweep that is compared. */
  sharedRecipes: number;
}

/** A sweep appears once for each recipe that it shares. */
async function loadSweepsOfSameRecipes(sweepId: number, signal: AbortSignal): Promise<Sweep[]> {
  const points = await getAll<Point>(`sweeps/${sweepId}/points`, signal);
  const sweeps: Sweep[] = [];
  // One at a time, so that hundreds of recipes do not hold up the page's other requests.
  for (const key of unique(points.map((point) => point.key))) {
    const path = withQuery("sweeps", { key, limit: SWEEPS_PER_RECIPE });
    const { items } = await get<List<Sweep>>(path, signal);
    sweeps.push(...items);
  }
  return sweeps;
}

/** Those that share a recipe come first, and within each part the newest. */
export function useCandidates(sweepId: number, recent: Sweep[]): Candidate[] {
  const { data: related } = useResource<Sweep[]>(`sweeps related to ${sweepId}`, {
    on: endsAnySweep,
    load: (signal) => loadSweepsOfSameRecipes(sweepId, signal),
  });
  if (!related) return [];

  const canBeBaseline = ({ id, counts, request }: Sweep) => {
    const hasResults = Boolean(counts.succeeded || counts.reused);
    return hasResults && id !== sweepId && !request.confirms;
  };
  const candidateOf = (sweep: Sweep): Candidate => ({
    sweep,
    sharedRecipes: related.filter(({ id }) => id === sweep.id).length,
  });
  // `recent` is the fresher list, so its copy of a sweep is the one that is kept.
  const sweeps = groupBy([...recent, ...related], ({ id }) => id).map(([first]) => first);
  const newestFirst = sweeps.filter(canBeBaseline).sort((a, b) => b.id - a.id);
  const candidates = newestFirst.map(candidateOf);
  const others = candidates.filter((candidate) => !isComparable(candidate));
  return [...candidates.filter(isComparable), ...others];
}

export const isComparable = ({ sharedRecipes }: Candidate) => sharedRecipes > 0;
