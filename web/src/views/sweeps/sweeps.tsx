import { useResource } from "../../api/resource";
import { SWEEP_STATES } from "../../api/states";
import type { List, Pool, Sweep } from "../../api/types";
import { unique } from "../../lib/collections";
import { hrefWith, setQuery, useQuery, withQuery } from "../../lib/route";
import { type Option, QueryField, Select } from "../../ui/fields";
import { Empty, Load } from "../../ui/load";
import { Heading } from "../../ui/page";
import { NoSweeps, SweepTable } from "./sweep-table";

const PAGE_SWEEPS = 50;
const FIRST_PAGE = { cursor: null };

function optionsWithAny(values: readonly string[]): Option[] {
  return [["", "any"], ...values.map((value): Option => [value, value])];
}

/** Plain text matches anywhere in a key; a glob is taken as written. */
function asGlob(text: string): string {
  const isGlob = /[*?[]/.test(text);
  if (text === "" || isGlob) return text;
  return `*${text}*`;
}

function Listing({ sweeps, isFiltered }: { sweeps: Sweep[]; isFiltered: boolean }) {
  if (sweeps.length > 0) return <SweepTable sweeps={sweeps} />;
  if (!isFiltered) return <NoSweeps />;
  return (
    <Empty>
      No sweep matches. <a href="#/sweeps">Clear the filters</a>.
    </Empty>
  );
}

export function Sweeps() {
  const { state = "", key = "", sku = "", pr = "", cause = "", cursor } = useQuery();
  const filters = {
    state,
    key: asGlob(key.trim()),
    sku,
    pr: pr.trim().replace(/^#/, ""),
    cause: cause.trim(),
  };
  const isFiltered = Object.values(filters).some(Boolean);
  const path = withQuery("sweeps", { ...filters, cursor, limit: PAGE_SWEEPS });
  const sweeps = useResource<List<Sweep>>(path, { on: ({ type }) => type !== "attempt" });
  const pools = useResource<List<Pool>>("pools").data?.items ?? [];
  const poolSkus = pools.map((pool) => pool.sku);
  const chosenSku = poolSkus.find((known) => known.toLowerCase() === sku.toLowerCase()) ?? sku;
  // The address may name a SKU that no pool has any more.
  const skus = unique([...poolSkus, chosenSku]).filter(Boolean);

  return (
    <>
      <Heading title="Sweeps" />
      <div class="row fields" role="search">
        <QueryField
          label="Recipe"
          name="key"
          type="search"
          placeholder="text or a glob"
          resets={FIRST_PAGE}
        />
        <Select
          label="State"
          value={state}
          options={optionsWithAny(SWEEP_STATES)}
          onChange={(value) => setQuery({ state: value, ...FIRST_PAGE })}
        />
        <Select
          label="SKU"
          value={chosenSku}
          options={optionsWithAny(skus)}
          onChange={(value) => setQuery({ sku: value, ...FIRST_PAGE })}
        />
        <QueryField
          label="Pull request"
          name="pr"
          inputMode="numeric"
          size={8}
          resets={FIRST_PAGE}
        />
        <QueryField
          label="Failure cause"
          name="cause"
          placeholder="such as gpu-oom"
          size={14}
          resets={FIRST_PAGE}
        />
      </div>
      <Load from={sweeps}>
        {({ items, next }) => (
          <div class="stack">
            <Listing sweeps={items} isFiltered={isFiltered} />
            <div class="row end">
              {cursor && <a href={hrefWith(FIRST_PAGE)}>Newest sweeps</a>}
              {next && <a href={hrefWith({ cursor: next })}>Older sweeps</a>}
            </div>
          </div>
        )}
      </Load>
    </>
  );
}
