import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { count } from "../lib/format";
import { setQuery, useQuery } from "../lib/route";
import { Skippable } from "./skip";

const PAGE_ROWS = 100;
const collator = new Intl.Collator("en", { numeric: true });

type SortValue = string | number | null | undefined;

export interface Column<T> {
  name: string;
  unit?: string;
  numeric?: boolean;
  /** Makes the column sortable, and is shown when there is no `cell`. */
  value?: (row: T) => SortValue;
  cell?: (row: T) => ComponentChildren;
}

interface TableProps<T> {
  label: string;
  columns: Column<T>[];
  rows: T[];
  /** The setting in the address that holds the order: a column's name, after `-` if descending. */
  sortSetting?: string;
  keyOf?: (row: T) => string | number;
}

/** A missing value comes last in either direction. */
function compare(a: SortValue, b: SortValue, descending: boolean): number {
  if (a == null || b == null) return Number(a == null) - Number(b == null);
  const sign = descending ? -1 : 1;
  if (typeof a === "number" && typeof b === "number") return sign * (a - b);
  return sign * collator.compare(String(a), String(b));
}

function sorted<T>(rows: T[], column: Column<T> | undefined, descending: boolean): T[] {
  const valueOf = column?.value;
  if (!valueOf) return rows;
  return [...rows].sort((a, b) => compare(valueOf(a), valueOf(b), descending));
}

const classOf = <T,>(column: Column<T>) => (column.numeric ? "numeric" : undefined);

/** On a phone each cell carries its own heading. */
const labelOf = <T,>({ name, unit }: Column<T>) => (unit ? `${name} (${unit})` : name);

function contentOf<T>(column: Column<T>, row: T): ComponentChildren {
  const render = column.cell ?? column.value;
  return render?.(row);
}

export function Table<T>({ label, columns, rows, sortSetting = "sort", keyOf }: TableProps<T>) {
  const order = useQuery()[sortSetting] ?? "";
  const descending = order.startsWith("-");
  const sortedBy = columns.find(({ name }) => name === order.replace(/^-/, ""));
  const [wantedPage, setPage] = useState(0);
  const lastPage = Math.max(0, Math.ceil(rows.length / PAGE_ROWS) - 1);
  const page = Math.min(wantedPage, lastPage);
  const first = page * PAGE_ROWS;
  const shown = sorted(rows, sortedBy, descending).slice(first, first + PAGE_ROWS);
  const box = useRef<HTMLDivElement>(null);

  // The buttons are below the rows, and a new page is read from its top.
  const turnTo = (wanted: number) => {
    if (wanted < 0 || wanted > lastPage) return;
    setPage(wanted);
    box.current?.focus({ preventScroll: true });
    box.current?.scrollIntoView();
  };
  const sortBy = (column: Column<T>) => {
    setPage(0);
    const isAscendingAlready = column === sortedBy && !descending;
    setQuery({ [sortSetting]: isAscendingAlready ? `-${column.name}` : column.name });
  };
  const directionOf = (column: Column<T>) => {
    if (column !== sortedBy) return undefined;
    return descending ? "descending" : "ascending";
  };

  return (
    <>
      <Skippable name="the table" entries={shown.length}>
        <div
          ref={box}
          class="card scroll"
          tabIndex={0}
          role="group"
          aria-label={`${label}, scrollable`}
        >
          <table class="records" aria-label={label}>
            <thead>
              <tr>
                {columns.map((column) => (
                  <th
                    key={column.name}
                    scope="col"
                    class={classOf(column)}
                    aria-sort={directionOf(column)}
                  >
                    {column.value ? (
                      <button onClick={() => sortBy(column)}>{column.name}</button>
                    ) : (
                      column.name
                    )}
                    {column.unit && <small>{column.unit}</small>}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {shown.map((row, index) => (
                <tr key={keyOf?.(row) ?? index}>
                  {columns.map((column) => (
                    <td
                      key={column.name}
                      data-name={column.name}
                      data-label={labelOf(column)}
                      class={classOf(column)}
                    >
                      {contentOf(column, row)}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </Skippable>
      {lastPage > 0 && (
        <div class="row end">
          <span class="muted" role="status">
            {count(first + 1)}–{count(first + shown.length)} of {count(rows.length)}
          </span>
          <button aria-disabled={page === 0} onClick={() => turnTo(page - 1)}>
            Previous
          </button>
          <button aria-disabled={page === lastPage} onClick={() => turnTo(page + 1)}>
            Next
          </button>
        </div>
      )}
    </>
  );
}
