// The rows that the filter keeps, fetched a page at a time.
import { get, isConnected, type Parameters, Refusal, report } from "../api/client";
import type { FilterState, Row } from "../api/types";
import type { Range } from "../base/range";
import { oneAtATime } from "../base/schedule";
import { onChange, Signal } from "../base/signal";
import { view } from "./view";

const PAGE_ROWS = 100;
const MOST_PAGES = 50;
const PROGRESS_MILLISECONDS = 100;

export const FILTER_LISTS = [
  view.sources,
  view.cpus,
  view.events,
  view.hiddenEvents,
  view.tasks,
  view.hiddenTasks,
];
export const FILTERS = [...FILTER_LISTS, view.expression];

/** Null until the server has answered for this filter. */
export const filterState = new Signal<FilterState | null>(null);
export const filterError = new Signal("");
/** The time that the list's visible rows span. */
export const listedRange = new Signal<Range | null>(null);

let pages = new Map<number, Row[]>();
let wanted = [0];

export function filterParameters(): Parameters {
  return {
    source: view.sources.value,
    cpu: view.cpus.value,
    event: view.events.value,
    hide_event: view.hiddenEvents.value,
    task: view.tasks.value,
    hide_task: view.hiddenTasks.value,
    filter: view.expression.value || null,
  };
}

export function isFiltered(): boolean {
  return FILTERS.some((filter) => filter.value.length > 0);
}

export function clearFilters(): void {
  for (const list of FILTER_LISTS) if (list.value.length) list.set([]);
  view.expression.set("");
}

export function rowAt(position: number): Row | undefined {
  return pages.get(Math.floor(position / PAGE_ROWS))?.[position % PAGE_ROWS];
}

function isMissing(page: number): boolean {
  const total = filterState.value?.total ?? Infinity;
  return (pages.get(page)?.length ?? 0) < Math.min(PAGE_ROWS, total - page * PAGE_ROWS);
}

async function fetchPage(page: number): Promise<void> {
  const into = pages;
  const place = { position: page * PAGE_ROWS, count: PAGE_ROWS };
  try {
    const { rows, ...state } = await get("rows", { ...filterParameters(), ...place });
    if (into !== pages) return;
    const [oldest = 0] = pages.keys();
    if (pages.size >= MOST_PAGES) pages.delete(oldest);
    // A page that is short, as when the file has changed, must not be asked for without end.
    rows.length = Math.max(rows.length, Math.min(PAGE_ROWS, state.total - place.position));
    pages.set(page, rows);
    filterState.set(state);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (into === pages) filterError.set(error.message);
  }
}

let poll = 0;

const load = oneAtATime(async () => {
  if (filterError.value) return;
  const page = wanted.find(isMissing);
  if (page !== undefined) await fetchPage(page);
  if (filterState.value?.complete !== false) return;
  poll ||= setTimeout(() => void followScan(), PROGRESS_MILLISECONDS);
}, report);

async function followScan(): Promise<void> {
  const into = pages;
  const state = await get("filter", filterParameters()).catch(() => null);
  poll = 0;
  if (state && into === pages && !filterState.value?.complete) filterState.set(state);
  if (isConnected.value) load();
}

export function wantRows(first: number, count: number): void {
  const pageOf = (position: number) => Math.floor(Math.max(position, 0) / PAGE_ROWS);
  wanted = [first, first + count, first + 2 * count, first - count].map(pageOf);
  if (isConnected.value) load();
}

/** Undefined if there is no such row, or the filter changed meanwhile. */
export async function fetchRow(position: number): Promise<Row | undefined> {
  if (!rowAt(position)) await fetchPage(Math.floor(position / PAGE_ROWS));
  return rowAt(position);
}

onChange(FILTERS, () => {
  pages = new Map();
  filterState.set(null);
  filterError.set("");
});
