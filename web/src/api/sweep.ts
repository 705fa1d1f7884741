import { useResource } from "./resource";
import type { Sweep } from "./types";

/** The sweep of a point that is on show. Its counts may lag: only its own events reload it. */
export const useSweep = (id: number) =>
  useResource<Sweep>(`sweeps/${id}`, {
    on: (change) => change.type === "sweep" && change.id === id,
  });
