// Reads what the Usage view shows from the address.
import type { Route } from "../../lib/route";

export const GROUPS = ["team", "person", "sku", "recipe"] as const;
export type UsageGroup = (typeof GROUPS)[number];

export const GROUP_NAMES: Record<UsageGroup, string> = {
  team: "Team",
  person: "Person",
  sku: "SKU",
  recipe: "Recipe",
};

/** The period that takes its ends from `from` and `to`. Any other is a time ago. */
export const BETWEEN_DATES = "dates";

export function periodOf(query: Route["query"]): string {
  const hasDates = Boolean(query.from ?? query.to);
  return query.period ?? (hasDates ? BETWEEN_DATES : "30d");
}

export function groupsOf(query: Route["query"], hasTeams: boolean): UsageGroup[] {
  const named = query.by?.split(",") ?? [];
  const groups = GROUPS.filter((group) => named.includes(group));
  if (groups.length > 0) return groups;
  return hasTeams ? ["team"] : ["person"];
}

/** The parameters of GET /v1/usage. */
export function filterOf(query: Route["query"], groups: UsageGroup[]) {
  const period = periodOf(query);
  const ends = period === BETWEEN_DATES ? { from: query.from, to: query.to } : { from: period };
  return { by: groups.join(","), team: query.team, ...ends };
}
