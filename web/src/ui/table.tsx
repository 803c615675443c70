import type { ComponentChildren, VNode } from "preact";

export interface Column<Row> {
  head: ComponentChildren;
  cell: (row: Row) => ComponentChildren;
  /** Figures stand at the right, and words at the left. */
  isText?: boolean;
}

function isEmpty(cell: ComponentChildren): boolean {
  return Array.isArray(cell) ? cell.every(isEmpty) : !cell && cell !== 0;
}

/** It leaves out a column that is empty in every row, since what is known depends on the input. */
export function Table<Row>(props: { label: string; rows: Row[]; columns: (Column<Row> | false)[] }): VNode {
  const columns = props.columns
    .filter((column) => column !== false)
    .filter(({ cell }) => props.rows.length === 0 || props.rows.some((row) => !isEmpty(cell(row))));
  const classOf = (column: Column<Row>): string => (column.isText ? "text" : "");
  return (
    <div class="scrolls">
      <table aria-label={props.label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th class={classOf(column)}>{column.head}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.rows.map((row) => (
            <tr>
              {columns.map((column) => (
                <td class={classOf(column)}>{column.cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
