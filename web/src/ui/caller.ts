import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Role } from "../api/types";

const ROLES_BY_RANK: Role[] = ["viewer", "bot", "operator"];

export const CallerRole = createContext<Role>("viewer");

/** Only decides which controls to show; the daemon checks each request. */
export function useHasRole(least: Role): boolean {
  const role = useContext(CallerRole);
  return ROLES_BY_RANK.indexOf(role) >= ROLES_BY_RANK.indexOf(least);
}
