// The chosen row and span, and the moves that link the list with the timeline.
import { get, type Parameters, Refusal, report } from "../api/client";
import type { EventDetails, Lane, Row, Span } from "../api/types";
import { contains, type Range } from "../base/range";
import { afterPause, oneAtATime, POLL_MILLISECONDS, sleep } from "../base/schedule";
import { onChange, Signal, watch } from "../base/signal";
import { machineOf } from "./lanes";
import { fetchRow, filterParameters, FILTERS, listedRange } from "./rows";
import { status } from "./trace";
import { view } from "./view";
import { currentWindow, revealTime } from "./window";

export interface PlacedSpan extends Span {
  lane: string;
  row: number;
  range: Range;
}

const NOT_FOUND = 404;
/** How far to look for an event of the lane that was clicked. */
const NEARBY_ROWS = 300;

export const chosenEvent = new Signal<EventDetails | null>(null);
export const chosenSpan = new Signal<PlacedSpan | null>(null);
/** A position that the list should bring into sight. */
export const sought = new Signal({ position: 0 });

/** Counts the moves, so that a slow one gives way to a later one. */
let moves = 0;
/** The window in which a row was last chosen. The list must not leave that row to follow it. */
let windowOfChoice: Range | null | undefined;

export function choose(row: Row, position: number): void {
  moves++;
  view.row.set(row.index);
  sought.set({ position });
}

export async function choosePosition(position: number): Promise<void> {
  const move = ++moves;
  const row = await fetchRow(position);
  if (!row || move !== moves) return;
  view.span.set("");
  choose(row, position);
  revealTime(BigInt(row.time));
  windowOfChoice = view.window.value;
}

/** The position of a time or an index, once the scan has got there. Null if it was overtaken. */
export async function locate(place: Parameters): Promise<number | null> {
  const move = ++moves;
  while (move === moves) {
    const { complete, total, position } = await get("position", {
      ...filterParameters(),
      ...place,
    });
    if (complete || (position !== null && position < total - 1)) {
      return move === moves ? position : null;
    }
    await sleep(POLL_MILLISECONDS);
  }
  return null;
}

export async function goTo(place: Parameters): Promise<void> {
  const position = await locate(place);
  if (position !== null) await choosePosition(position);
}

/** Chooses the first event from `time` on that belongs to the lane, and leaves the window alone. */
export async function chooseInLane(
  time: bigint,
  lane: Pick<Lane, "machine" | "cpu" | "tid">,
): Promise<void> {
  windowOfChoice = view.window.value;
  const position = await locate({ time });
  if (position === null) return;
  const move = moves;
  const { rows } = await get("rows", { ...filterParameters(), position, count: NEARBY_ROWS });
  // What begins a task's span, a switch or a wake-up, runs in another task.
  const belongs = (row: Row) =>
    machineOf(row) === lane.machine &&
    (lane.tid === null ? row.cpu === lane.cpu : row.tid === lane.tid || BigInt(row.time) === time);
  const offset = Math.max(rows.findIndex(belongs), 0);
  if (rows[offset] && move === moves) choose(rows[offset], position + offset);
}

export async function findSpan(lane: string, row: number, time: bigint, within = 0) {
  const { span } = await get("span", { lane, row, time, within: Math.round(within) });
  if (!span) return null;
  const range = { begin: BigInt(span.begin), end: BigInt(span.end) };
  return { ...span, lane, row, range } satisfies PlacedSpan;
}

export function chooseSpan(lane: string, row: number, time: bigint): void {
  view.span.set(`${lane},${row},${time}`);
}

const loadEvent = oneAtATime(async () => {
  const index = view.row.value;
  if (index === null) return chosenEvent.set(null);
  if (chosenEvent.value?.row.index === index || index >= (status.value?.rows ?? 0)) return;
  chosenEvent.set(await get("event", { index }));
}, reportUnlessMissing);

const loadSpan = oneAtATime(async () => {
  const [, lane, row, time] = /^(.+),(\d+),(-?\d+)$/.exec(view.span.value) ?? [];
  chosenSpan.set(lane && time ? await findSpan(lane, Number(row), BigInt(time)) : null);
}, reportUnlessMissing);

/** An address that was edited may name what does not exist. */
function reportUnlessMissing(error: unknown): void {
  if (!(error instanceof Refusal && error.status === NOT_FOUND)) report(error);
}

async function scrollTo(place: Parameters, isCentered: boolean): Promise<void> {
  const position = await locate(place);
  if (position === null) return;
  if (isCentered) sought.set({ position });
  else view.top.set(position);
}

/** When the window has left the listed rows behind, the list follows it. */
function followWindow(): void {
  const [shown, listed] = [currentWindow(), listedRange.value];
  const chosen = chosenEvent.value?.row;
  if (view.window.value === windowOfChoice) return;
  windowOfChoice = undefined;
  if (!listed || (listed.begin <= shown.end && listed.end >= shown.begin)) return;
  if (chosen && contains(shown, BigInt(chosen.time))) return;
  scrollTo({ time: shown.begin }, false).catch(report);
}

/** Puts the list at the chosen row, or else at the window's start. */
function placeList(): void {
  const index = view.row.value;
  const place = index === null ? { time: currentWindow().begin } : { index };
  view.top.set(0);
  // The list itself shows what is wrong with a filter.
  scrollTo(place, index !== null).catch(() => {});
}

export function linkSelection(): void {
  watch([view.row, status], loadEvent);
  watch([view.span, status], loadSpan);
  view.window.onChange(afterPause(150, followWindow));
  onChange(FILTERS, afterPause(0, placeList));
  if (view.top.value === null) placeList();
}
