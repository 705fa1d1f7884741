import type { Team } from "../../api/types";
import { toggled, unique } from "../../lib/collections";
import { setQuery, useQuery } from "../../lib/route";
import { Check, type Option, QueryField, Select } from "../../ui/fields";
import { BETWEEN_DATES, GROUP_NAMES, GROUPS, periodOf, type UsageGroup } from "./usage-query";

const PERIOD_OPTIONS: Option[] = [
  ["24h", "last 24 hours"],
  ["7d", "last 7 days"],
  ["30d", "last 30 days"],
  ["90d", "last 90 days"],
  [BETWEEN_DATES, "between dates"],
];

export function PeriodFields() {
  const period = periodOf(useQuery());
  // The address may hold any time ago.
  const isListed = PERIOD_OPTIONS.some(([value]) => value === period);
  const unlisted: Option[] = isListed ? [] : [[period, `last ${period}`]];
  return (
    <>
      <Select
        label="Period"
        value={period}
        options={[...unlisted, ...PERIOD_OPTIONS]}
        onChange={(chosen) => setQuery({ period: chosen, from: null, to: null })}
      />
      {period === BETWEEN_DATES && (
        <>
          <QueryField label="From (UTC)" name="from" type="date" />
          <QueryField label="Before (UTC)" name="to" type="date" />
        </>
      )}
    </>
  );
}

export function TeamField({ teams }: { teams: Team[] }) {
  const { team = "" } = useQuery();
  // The address may name a team that is no longer configured.
  const names = unique([...teams.map(({ name }) => name), team]).filter(Boolean);
  if (names.length === 0) return null;
  return (
    <Select
      label="Only the team"
      value={team}
      options={[["", "any"], ...names.map((name): Option => [name, name])]}
      onChange={(chosen) => setQuery({ team: chosen })}
    />
  );
}

export function GroupFields({ groups }: { groups: UsageGroup[] }) {
  return (
    <div class="row" role="group" aria-label="Group by">
      <span class="muted">Group by</span>
      {GROUPS.map((group) => (
        <Check
          key={group}
          label={GROUP_NAMES[group]}
          checked={groups.includes(group)}
          onChange={() => setQuery({ by: toggled(groups, group).join(",") })}
        />
      ))}
    </div>
  );
}
