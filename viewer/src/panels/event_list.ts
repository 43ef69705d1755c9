// The table of all events. Only the visible rows are elements, and they are reused.
import { isConnected, report } from "../api/client";
import type { Row } from "../api/types";
import { css, taskColor } from "../base/colors";
import { button, type Child, el, fill, wheelDistance } from "../base/dom";
import { oneLine } from "../base/format";
import { clamp } from "../base/range";
import { oncePerFrame } from "../base/schedule";
import { onChange } from "../base/signal";
import { COLUMNS, isColumnShown, type ListColumn } from "../state/columns";
import {
  clearFilters,
  filterError,
  FILTERS,
  filterState,
  isFiltered,
  listedRange,
  rowAt,
  wantRows,
} from "../state/rows";
import { choosePosition, locate, sought } from "../state/selection";
import { status } from "../state/trace";
import { view } from "../state/view";
import { busyNotice, errorNotice, notice } from "../widgets/notice";
import { Scrollbar } from "../widgets/scrollbar";

const ROW_HEIGHT = 21;

function highlighted(text: string, column: ListColumn): Child[] {
  const wanted = view.search.value.toLowerCase();
  const isSearched = wanted && ["any", column.name].includes(view.searchColumn.value);
  const at = isSearched && column.name !== "index" ? text.toLowerCase().indexOf(wanted) : -1;
  if (at < 0) return [text];
  const end = at + wanted.length;
  return [text.slice(0, at), el("mark", {}, text.slice(at, end)), text.slice(end)];
}

function cell(row: Row, column: ListColumn): HTMLElement {
  const text = oneLine(column.text(row));
  const element = el(
    "div",
    { className: column.name, role: "gridcell" },
    ...highlighted(text, column),
  );
  if (column.name === "task" && row.tid)
    element.style.setProperty("--task", css(taskColor(row.tid)));
  return element;
}

function gridTrack(column: ListColumn): string {
  const width = column.width() ? `calc(${column.width()}ch + 15px)` : "1fr";
  return column.leastWidth ? `minmax(${column.leastWidth}ch, ${width})` : width;
}

function emptyState(): Child {
  const state = filterState.value;
  const clear = isFiltered() && button("Clear the filters", "", clearFilters);
  if (filterError.value) return errorNotice(filterError.value, clear);
  if (!state) return busyNotice("Loading…");
  if (state.total) return null;
  return state.complete
    ? notice("No event passes the filters.", clear)
    : busyNotice("Looking for events…");
}

export class EventList {
  private readonly header = el("div", { className: "header", role: "row" });
  private readonly body = el("div", { className: "rows", role: "rowgroup" });
  private readonly overlay = el("div", "overlay");
  private readonly scrollbar = new Scrollbar((position) => this.scrollTo(position));
  readonly element = el(
    "div",
    { className: "event-list", role: "grid", ariaLabel: "Events", tabIndex: 0 },
    this.header,
    this.body,
    this.scrollbar.element,
    this.overlay,
  );
  private readonly redraw = oncePerFrame(() => this.draw());
  private columns: ListColumn[] = [];
  /** What each element of `body` shows. */
  private shown = new WeakMap<Element, Row | undefined>();
  /** How many rows fit whole. */
  private capacity = 1;
  private drawnTop = 0;
  private wheelRest = 0;
  /** Where the keys have moved to, which the chosen row may not have reached yet. */
  private cursor: number | null = null;

  constructor() {
    new ResizeObserver(() => this.resize()).observe(this.body);
    this.element.addEventListener("wheel", (event) => this.turn(event), { passive: true });
    this.body.onclick = (event) => {
      const row = Math.floor((event.clientY - this.body.getBoundingClientRect().top) / ROW_HEIGHT);
      choosePosition(this.top + row).catch(report);
    };
    onChange([view.toggledColumns, view.search, view.searchColumn, status], () => this.layOut());
    onChange([view.top, view.row, filterState, filterError, isConnected, ...FILTERS], () =>
      this.refresh(),
    );
    onChange(FILTERS, () => (this.cursor = null));
    sought.onChange(() => this.reveal(sought.value.position));
    this.layOut();
  }

  get page(): number {
    return Math.max(this.capacity - 1, 1);
  }

  /** The position so many rows from the chosen one; without one, the first that is in sight. */
  async positionAfter(rows: number): Promise<number> {
    const index = view.row.value;
    const from = index === null ? null : (this.cursor ?? (await locate({ index })));
    if (index === null || from === null) return Number.isFinite(rows) ? this.top : rows;
    // If a filter hides the chosen row, `from` is already the next.
    const isPast = (rowAt(from)?.index ?? index) > index;
    return from + rows - Number(isPast && rows > 0);
  }

  async moveBy(rows: number): Promise<void> {
    this.cursor = clamp(await this.positionAfter(rows), 0, this.total - 1);
    await choosePosition(this.cursor);
  }

  private get total(): number {
    return filterState.value?.total ?? 0;
  }

  private get top(): number {
    const top = view.top.value ?? 0;
    return filterState.value ? clamp(top, 0, this.total - this.capacity) : top;
  }

  private scrollTo(position: number): void {
    view.top.set(clamp(position, 0, this.total - this.capacity));
  }

  private reveal(position: number): void {
    const { top, capacity } = this;
    this.cursor = position;
    if (position === top - 1) view.top.set(position);
    else if (position === top + capacity) view.top.set(top + 1);
    else if (position < top || position > top + capacity)
      view.top.set(Math.max(position - (capacity >> 1), 0));
  }

  private turn(event: WheelEvent): void {
    this.wheelRest += wheelDistance(event).y;
    const rows = Math.trunc(this.wheelRest / ROW_HEIGHT);
    this.wheelRest -= rows * ROW_HEIGHT;
    this.scrollTo(this.top + rows);
  }

  private resize(): void {
    if (!this.body.clientHeight) return;
    this.capacity = Math.max(Math.floor(this.body.clientHeight / ROW_HEIGHT), 1);
    fill(this.body, ...Array.from({ length: this.capacity + 1 }, () => el("div", { role: "row" })));
    this.refresh();
    // The next frame would come after one of blank rows.
    this.draw();
  }

  private layOut(): void {
    this.columns = COLUMNS.filter(isColumnShown);
    const widths = this.columns.map(gridTrack);
    this.element.style.setProperty("--columns", widths.join(" "));
    const title = ({ name, title }: ListColumn) =>
      el("div", { className: name, role: "columnheader" }, title);
    fill(this.header, ...this.columns.map(title));
    this.shown = new WeakMap();
    this.refresh();
  }

  private refresh(): void {
    this.element.ariaBusy = "true";
    wantRows(this.top, this.capacity);
    this.redraw();
  }

  private drawRow(element: Element, position: number): void {
    const row = rowAt(position);
    element.ariaRowIndex = String(position + 1);
    element.ariaSelected = String(row?.index === view.row.value);
    element.className =
      row?.lost !== undefined ? "lost" : !row && position < this.total ? "pending" : "";
    if (this.shown.has(element) && this.shown.get(element) === row) return;
    this.shown.set(element, row);
    fill(element, ...(row ? this.columns.map((column) => cell(row, column)) : []));
  }

  /** Moves the elements that left at one end to the other, so that the rest keep their rows. */
  private rotate(rows: number): void {
    const elements = [...this.body.children];
    if (rows > 0) this.body.append(...elements.slice(0, rows));
    if (rows < 0) this.body.prepend(...elements.slice(rows));
  }

  private draw(): void {
    const { top, total, capacity } = this;
    this.rotate(top - this.drawnTop);
    this.drawnTop = top;
    [...this.body.children].forEach((element, row) => this.drawRow(element, top + row));
    const [first, last] = [rowAt(top), rowAt(Math.min(top + capacity, total) - 1)];
    if (first && last) listedRange.set({ begin: BigInt(first.time), end: BigInt(last.time) });
    else if (!total) listedRange.set(null);
    this.scrollbar.show(top, capacity, total);
    this.element.ariaRowCount = String(total);
    const isDone = filterState.value?.complete && (!total || (first && last));
    this.element.ariaBusy = String(!isDone && !filterError.value);
    const state = emptyState();
    // An equal one stays, so that its spinner keeps turning and its button can be clicked.
    if (!(state instanceof Node && state.isEqualNode(this.overlay.firstChild)))
      fill(this.overlay, state);
  }
}
