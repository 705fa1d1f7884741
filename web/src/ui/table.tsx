import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { count } from "../lib/format";
import { setQuery, useQuery } from "../lib/route";

const PAGE_ROWS = 100;
const collator = new Intl.Collator("en", { numeric: true });

export interface Column<T> {
  name: string;
  unit?: string;
  numeric?: boolean;
  /** Makes the column sortable, and is shown when there is no `cell`. */
  value?: (row: T) => string | number | null | undefined;
  cell?: (row: T) => ComponentChildren;
}

interface TableProps<T> {
  label: string;
  columns: Column<T>[];
  rows: T[];
  /** The setting in the address that holds the order: a column's name, after `-` when descending. */
  sortSetting?: string;
  keyOf?: (row: T) => string | number;
}

/** Rows without a value come last in either direction. */
function sorted<T>(rows: T[], valueOf: NonNullable<Column<T>["value"]>, sign: number): T[] {
  return [...rows].sort((first, second) => {
    const [a, b] = [valueOf(first), valueOf(second)];
    if (a == null || b == null) return Number(a == null) - Number(b == null);
    return (
      sign *
      (typeof a === "number" && typeof b === "number"
        ? a - b
        : collator.compare(String(a), String(b)))
    );
  });
}

export function Table<T>({ label, columns, rows, sortSetting = "sort", keyOf }: TableProps<T>) {
  const order = useQuery()[sortSetting] ?? "";
  const descending = order.startsWith("-");
  const sortedBy = columns.find(({ name }) => name === order.replace(/^-/, ""));
  const [wantedPage, setPage] = useState(0);
  const lastPage = Math.max(0, Math.ceil(rows.length / PAGE_ROWS) - 1);
  const page = Math.min(wantedPage, lastPage);
  const first = page * PAGE_ROWS;
  const shown = (sortedBy?.value ? sorted(rows, sortedBy.value, descending ? -1 : 1) : rows).slice(
    first,
    first + PAGE_ROWS,
  );

  const sortBy = (column: Column<T>) => {
    setPage(0);
    setQuery({
      [sortSetting]: column === sortedBy && !descending ? `-${column.name}` : column.name,
    });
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
                  class={column.numeric ? "numeric" : undefined}
                  aria-sort={
                    column === sortedBy ? (descending ? "descending" : "ascending") : undefined
                  }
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
                {columns.map(({ name, numeric, cell, value }) => (
                  <td key={name} data-name={name} class={numeric ? "numeric" : undefined}>
                    {(cell ?? value)?.(row)}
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
