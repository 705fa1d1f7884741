// These only decide which controls to show; the daemon checks each request.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Access } from "../api/access";
import type { Role, Sweep } from "../api/types";

const ROLES_BY_RANK: Role[] = ["viewer", "bot", "operator"];

export const CallerAccess = createContext<Access | undefined>(undefined);

export function useHasRole(least: Role): boolean {
  const role = useContext(CallerAccess)?.caller.role ?? "viewer";
  return ROLES_BY_RANK.indexOf(role) >= ROLES_BY_RANK.indexOf(least);
}

export const useHasTeams = () => useContext(CallerAccess)?.hasTeams ?? false;

/** Whether the caller may cancel, retry and debug the sweep. False until the sweep is known. */
export function useMayChange(sweep?: Sweep): boolean {
  const access = useContext(CallerAccess);
  const isAtLeastBot = useHasRole("bot");
  const isOperator = useHasRole("operator");
  if (!access || !sweep || !isAtLeastBot) return false;
  const isOwnTeam = sweep.team === access.caller.team;
  return isOperator || isOwnTeam || !access.hasTeams;
}
