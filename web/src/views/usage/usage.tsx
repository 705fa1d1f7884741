// Who spent GPU time in a period, and what the teams hold now.
import { download } from "../../api/client";
import { endsAnySweep, useResource } from "../../api/resource";
import type { List, Team, Usage } from "../../api/types";
import { useQuery, withQuery } from "../../lib/route";
import { TaskButton } from "../../ui/action";
import { useHasTeams } from "../../ui/caller";
import { Load } from "../../ui/load";
import { Heading, Section } from "../../ui/page";
import { GroupFields, PeriodFields, TeamField } from "./filters";
import { Report } from "./report";
import { TeamTable } from "./teams";
import { filterOf, groupsOf } from "./usage-query";

export function UsageView() {
  const query = useQuery();
  const hasTeams = useHasTeams();
  const groups = groupsOf(query, hasTeams);
  const filter = filterOf(query, groups);
  // Summing a period is slow, so it does not follow each job.
  const usage = useResource<List<Usage>>(withQuery("usage", filter), {
    on: endsAnySweep,
    everyMs: 30_000,
  });
  // A job gives its GPUs back without an event.
  const teams = useResource<List<Team>>("teams", {
    on: ({ type }) => type === "attempt",
    everyMs: 5_000,
  });
  const save = () => download(withQuery("usage", { ...filter, format: "csv" }), "usage.csv");
  return (
    <>
      <Heading title="Usage" />
      <div class="stack">
        <div class="row fields">
          <PeriodFields />
          <TeamField teams={teams.data?.items ?? []} />
          <div class="push">
            <TaskButton task={save}>Download CSV</TaskButton>
          </div>
        </div>
        <GroupFields groups={groups} />
        <Load from={usage}>{({ items }) => <Report rows={items} groups={groups} />}</Load>
      </div>
      {hasTeams && (
        <Section title="Teams now">
          <Load from={teams}>{({ items }) => <TeamTable teams={items} />}</Load>
        </Section>
      )}
    </>
  );
}
