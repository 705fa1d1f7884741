import { get } from "../../api/client";
import { useResource } from "../../api/resource";
import type { List, Pool, Sweep } from "../../api/types";
import { sum } from "../../lib/collections";
import { count, gpuHours } from "../../lib/format";
import { Empty, Load } from "../../ui/load";
import { Fact, Heading, Section } from "../../ui/page";
import { NoSweeps, SweepTable } from "../sweeps/sweep-table";
import { PoolCard } from "./pool";

const MAX_SWEEPS = 10;

function Totals({ pools }: { pools: Pool[] }) {
  const gpus = sum(pools, (pool) => pool.gpus);
  const gpusUsed = sum(pools, (pool) => pool.gpus_used);
  const hours = (outcome: keyof Pool["gpu_seconds"]) =>
    gpuHours(sum(pools, (pool) => pool.gpu_seconds[outcome]));
  return (
    <dl class="tiles">
      <Fact name="GPUs in use">
        {count(gpusUsed)}
        <small>of {count(gpus)}</small>
      </Fact>
      <Fact name="Useful GPU-hours">
        {hours("useful")}
        <small>gave a valid result</small>
      </Fact>
      <Fact name="Wasted GPU-hours">
        {hours("wasted")}
        <small>gave none</small>
      </Fact>
      <Fact name="Saved GPU-hours">
        {hours("saved")}
        <small>by reusing results</small>
      </Fact>
    </dl>
  );
}

/** Unfinished sweeps first, however old; the newest finished ones fill the rest. */
async function loadCurrentSweeps(signal: AbortSignal): Promise<Sweep[]> {
  const load = (filter: string) => get<List<Sweep>>(`sweeps?limit=${MAX_SWEEPS}${filter}`, signal);
  const lists = await Promise.all([load("&state=running"), load("&state=queued"), load("")]);
  const sweeps = lists.flatMap((list) => list.items);
  const byId = new Map(sweeps.map((sweep) => [sweep.id, sweep]));
  return [...byId.values()].slice(0, MAX_SWEEPS);
}

function Pools({ pools }: { pools: Pool[] }) {
  if (pools.length === 0) return <Empty>The configuration has no pools.</Empty>;
  return (
    <>
      <Totals pools={pools} />
      <Section title="Pools">
        <div class="pools">
          {pools.map((pool) => (
            <PoolCard key={pool.name} pool={pool} />
          ))}
        </div>
      </Section>
    </>
  );
}

export function Fleet() {
  // Slurm's node states and the end of a hold have no events.
  const pools = useResource<List<Pool>>("pools", { on: () => true, everyMs: 5_000 });
  const sweeps = useResource("sweeps", {
    on: ({ type }) => type !== "attempt",
    load: loadCurrentSweeps,
  });
  return (
    <>
      <Heading title="Fleet" />
      <Load from={pools}>{({ items }) => <Pools pools={items} />}</Load>
      <Section
        title="Running and recent sweeps"
        aside={
          <a class="push" href="#/sweeps">
            All sweeps
          </a>
        }
      >
        <Load from={sweeps}>
          {(items) => (items.length > 0 ? <SweepTable sweeps={items} /> : <NoSweeps />)}
        </Load>
      </Section>
    </>
  );
}
