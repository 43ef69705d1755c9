// A table of an analysis or a query, which sorts by a click on a heading.
import { report } from "../api/client";
import type { Cell, Column, ColumnType, Table } from "../api/types";
import { button, type Child, el, fill, onEnter } from "../base/dom";
import { formatBytes, formatCount, oneLine } from "../base/format";
import { machines } from "../state/lanes";
import { showDuration, showTime } from "../state/trace";
import { view } from "../state/view";

const LONGEST_CELL = 1000;
const MORE_ROWS = 150;

export type Values = Record<string, Cell | undefined>;

export interface TableOptions {
  /** How many rows show until the user asks for more. */
  firstRows: number;
  /** What a click on the row does, if anything. */
  action(values: Values): (() => void) | null;
  /** For a table that came cut short, which cannot be sorted as it is. */
  fetchWhole?(): Promise<Table | undefined>;
}

const isWhole = (cell: Cell) => /^-?\d+$/.test(String(cell));

export function formatCell(cell: Cell, type: ColumnType): string {
  if (cell === null) return "";
  if (type === "text" || type === "id" || Number.isNaN(Number(cell))) {
    return oneLine(String(cell).slice(0, LONGEST_CELL));
  }
  if (type === "time") return isWhole(cell) ? showTime(BigInt(cell)) : String(cell);
  if (type === "duration") return showDuration(Number(cell));
  if (type === "bytes") return formatBytes(Number(cell));
  if (type === "percent") return `${Number(cell).toFixed(1)}%`;
  return isWhole(cell) ? formatCount(BigInt(cell)) : String(cell);
}

function sortKey(cell: Cell | undefined, type: ColumnType): string | number | bigint {
  if (cell === null || cell === undefined) return type === "text" ? "" : -Infinity;
  return typeof cell === "string" && type !== "text" && isWhole(cell) ? BigInt(cell) : cell;
}

function isNeedless({ name, type }: Column): boolean {
  return name === "machine" && type === "id" && machines.value.length < 2;
}

/** As the commands sort. */
function usualDirection({ type }: Column): string {
  return ["text", "id", "time"].includes(type) ? "up" : "down";
}

class ResultTable {
  readonly element = el("section", "result-table");
  private limit: number;
  private isCompleted = false;

  constructor(
    private table: Table,
    private readonly options: TableOptions,
  ) {
    this.limit = options.firstRows;
    this.element.dataset.table = table.name;
    this.draw();
    if (this.order) void this.complete();
  }

  private get order(): { number: number; direction: string } | null {
    const { name, columns } = this.table;
    for (const [number, column] of columns.entries()) {
      const isBy = (direction: string) =>
        view.sorting.value.includes([name, column.name, direction].join());
      const direction = ["up", "down"].find(isBy);
      if (direction) return { number, direction };
    }
    return null;
  }

  private sortedRows(): Cell[][] {
    const { order, table } = this;
    if (!order) return table.rows;
    const key = (row: Cell[]) => sortKey(row[order.number], table.columns[order.number]!.type);
    const sign = order.direction === "up" ? 1 : -1;
    return [...table.rows].sort(
      (a, b) => sign * (Number(key(a) > key(b)) - Number(key(a) < key(b))),
    );
  }

  private async complete(): Promise<void> {
    if (this.isCompleted || this.table.rows.length === this.table.row_count) return;
    this.isCompleted = true;
    this.element.ariaBusy = "true";
    this.table = (await this.options.fetchWhole?.().catch(report)) ?? this.table;
    this.element.ariaBusy = "false";
    this.draw();
  }

  private sortBy(column: Column, number: number): void {
    const { name } = this.table;
    const old = this.order?.number === number ? this.order.direction : null;
    const direction = old ? (old === "up" ? "down" : "up") : usualDirection(column);
    const others = view.sorting.value.filter((entry) => !entry.startsWith(`${name},`));
    view.sorting.set([...others, [name, column.name, direction].join()]);
    this.draw();
    this.element.querySelectorAll<HTMLElement>("th button")[number]?.focus();
    void this.complete();
  }

  private heading(column: Column, number: number): HTMLElement {
    const { order } = this;
    const name = oneLine(column.name.replace(/_ns$/, ""));
    const heading = el(
      "th",
      column.type,
      button(name, "Sort", () => this.sortBy(column, number)),
    );
    if (order?.number === number)
      heading.ariaSort = order.direction === "up" ? "ascending" : "descending";
    heading.hidden = isNeedless(column);
    return heading;
  }

  private line(row: Cell[], peaks: number[]): HTMLElement {
    const { columns } = this.table;
    const cells = columns.map((column, number) => {
      const cell = row[number] ?? null;
      const element = el(
        "td",
        { className: column.type, title: String(cell ?? "") },
        formatCell(cell, column.type),
      );
      element.hidden = isNeedless(column);
      element.classList.toggle("bar", column.is_bar);
      if (column.is_bar)
        element.style.setProperty("--share", `${(100 * Number(cell)) / (peaks[number] || 1)}%`);
      return element;
    });
    const act = this.options.action(
      Object.fromEntries(columns.map(({ name }, number) => [name, row[number]])),
    );
    const line = el("tr", {}, ...cells);
    if (!act) return line;
    onEnter(line, act);
    return Object.assign(line, { className: "link", tabIndex: 0, onclick: act });
  }

  private footer(shown: number): Child {
    const total = this.table.row_count;
    const showMore = () => {
      this.limit += MORE_ROWS;
      this.draw();
      if (this.limit > this.table.rows.length) void this.complete();
    };
    const count = `${formatCount(shown)} of ${formatCount(total)} rows`;
    return shown < total && el("footer", {}, count, button("Show more", "", showMore));
  }

  private draw(): void {
    const { title, name, columns } = this.table;
    const shown = this.sortedRows().slice(0, this.limit);
    const peaks = columns.map((_, number) => Math.max(...shown.map((row) => Number(row[number]))));
    const head = el(
      "thead",
      {},
      el("tr", {}, ...columns.map((column, number) => this.heading(column, number))),
    );
    const body = el("tbody", {}, ...shown.map((row) => this.line(row, peaks)));
    const table = el("div", "scroller", el("table", {}, head, body));
    fill(this.element, el("h3", {}, title ?? name), table, this.footer(shown.length));
  }
}

export function resultTable(table: Table, options: TableOptions): HTMLElement {
  return new ResultTable(table, options).element;
}
