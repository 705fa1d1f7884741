import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { count } from "../lib/format";
import { setQuery, useQuery } from "../lib/route";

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
      <div class="card scroll" tabIndex={0} role="group" aria-label={`${label}, scrollable`}>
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
                  <td key={column.name} data-name={column.name} class={classOf(column)}>
                    {contentOf(column, row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {lastPage > 0 && (
        <div class="row end">
          <span class="muted" role="status">
            {count(first + 1)}–{count(first + shown.length)} of {count(rows.length)}
          </span>
          <button aria-disabled={page === 0} onClick={() => setPage(Math.max(0, page - 1))}>
            Previous
          </button>
          <button
            aria-disabled={page === lastPage}
            onClick={() => setPage(Math.min(lastPage, page + 1))}
          >
            Next
          </button>
        </div>
      )}
    </>
  );
}
