import { get } from "./client";
import { useResource } from "./resource";
import type { Caller, List, Team } from "./types";

/** All that decides what the caller may do. */
export interface Access {
  caller: Caller;
  hasTeams: boolean;
}

async function loadAccess(signal: AbortSignal): Promise<Access> {
  const caller = await get<Caller>("whoami", signal);
  const teams = await get<List<Team>>("teams", signal);
  return { caller, hasTeams: teams.items.length > 0 };
}

export const useAccess = () => useResource("whoami", { load: loadAccess });
