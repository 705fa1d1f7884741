import { useResource } from "../../api/resource";
import { SWEEP_STATES } from "../../api/states";
import type { List, Pool, Sweep } from "../../api/types";
import { unique } from "../../lib/collections";
import { hrefWith, setQuery, useQuery, withQuery } from "../../lib/route";
import { QueryField, Select } from "../../ui/fields";
import { Empty, Load } from "../../ui/load";
import { Heading } from "../../ui/page";
import { SweepTable } from "./sweep-table";

const PAGE_SWEEPS = 50;
const FIRST_PAGE = { cursor: null };

const anyOf = (values: readonly string[]) => [
  ["", "any"] as const,
  ...values.map((value) => [value, value] as const),
];

/** Plain text matches anywhere in a key; a glob is taken as written. */
const asGlob = (text: string) => (text === "" || /[*?[]/.test(text) ? text : `*${text}*`);

export function Sweeps() {
  const { state = "", key = "", sku = "", pr = "", cause = "", cursor } = useQuery();
  const filters = {
    state,
    key: asGlob(key.trim()),
    sku,
    pr: pr.trim().replace(/^#/, ""),
    cause: cause.trim(),
  };
  const filtered = Object.values(filters).some(Boolean);
  const sweeps = useResource<List<Sweep>>(
    withQuery("sweeps", { ...filters, cursor, limit: PAGE_SWEEPS }),
    { on: ({ type }) => type !== "attempt" },
  );
  const skus = useResource<List<Pool>>("pools").data?.items.map((pool) => pool.sku) ?? [];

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
          options={anyOf(SWEEP_STATES)}
          onChange={(value) => setQuery({ state: value, ...FIRST_PAGE })}
        />
        <Select
          label="SKU"
          value={sku}
          options={anyOf(unique([...skus, sku]).filter(Boolean))}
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
            {items.length > 0 && <SweepTable sweeps={items} />}
            {items.length === 0 && (
              <Empty>
                {filtered ? (
                  <>
                    No sweep matches. <a href="#/sweeps">Clear the filters</a>.
                  </>
                ) : (
                  <>
                    No sweeps yet. <a href="#/new">Start one</a>.
                  </>
                )}
              </Empty>
            )}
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
