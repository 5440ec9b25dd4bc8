import type { ComponentChildren } from "preact";
import type { Page } from "../api/types";
import { whole } from "../format";
import { setParameters } from "../route";

export interface Column<T> {
  title: string;
  cell: (row: T) => ComponentChildren;
  /** The server's name for the order by this column. */
  sort?: string;
  kind?: "number" | "text" | "actions";
}

interface TableProps<T> {
  label: string;
  /** A column that is `false` is left out. */
  columns: (Column<T> | false)[];
  rows: T[];
  rowKey: (row: T) => string;
  /** The order in force, with a minus if it is reversed. */
  sort?: string;
}

/** In a narrow window each row becomes a block, in which `data-title` labels the cells. */
export function Table<T>({ label, columns, rows, rowKey, sort }: TableProps<T>) {
  const shown = columns.filter((column) => column !== false);
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {shown.map((column) => (
            <Heading key={column.title} column={column} sort={sort} />
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={rowKey(row)}>
            {shown.map((column) => (
              <td key={column.title} class={column.kind} data-title={column.title}>
                {column.cell(row) || null}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Heading<T>({ column, sort }: { column: Column<T>; sort: string | undefined }) {
  const order = column.sort;
  if (order === undefined || sort === undefined) {
    return (
      <th scope="col" class={column.kind}>
        <span class={column.kind === "actions" ? "unseen" : ""}>{column.title}</span>
      </th>
    );
  }
  const direction = sort === order ? "ascending" : sort === `-${order}` ? "descending" : "none";
  return (
    <th scope="col" class={column.kind} aria-sort={direction}>
      <button type="button" onClick={() => setParameters({ sort: sort === order ? `-${order}` : order })}>
        {column.title}
      </button>
    </th>
  );
}

export const PAGE_ROWS = 50;

/** Shown only for a list of more than one page. */
export function Pager({ page, rows = PAGE_ROWS }: { page: Page<unknown>; rows?: number }) {
  const end = page.offset + page.items.length;
  const button = (label: string, offset: number, possible: boolean) => (
    <button
      type="button"
      class="button small"
      aria-disabled={!possible}
      onClick={() => possible && setParameters({ offset: offset > 0 ? String(offset) : "" })}
    >
      {label}
    </button>
  );
  return page.matching > page.items.length ? (
    <div class="pager">
      <span>
        {whole(page.offset + 1)}–{whole(end)} of {whole(page.matching)}
      </span>
      {button("Previous", page.offset - rows, page.offset > 0)}
      {button("Next", end, end < page.matching)}
    </div>
  ) : null;
}
