import type { Sweep } from "../api/types";
import { useHasRole, useMayChange } from "./caller";

/** Stands in for the controls that the caller's role allows and its team does not. */
export function OwnerNote({ sweep }: { sweep: Sweep }) {
  const isAtLeastBot = useHasRole("bot");
  const mayChange = useMayChange(sweep);
  if (mayChange || !isAtLeastBot) return null;
  const owner = sweep.team ? `the team ${sweep.team}` : "a token without a team";
  return <span class="muted push">Only {owner} or an operator may change it.</span>;
}
