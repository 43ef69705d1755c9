// Moves the timeline's window and its markers.
import { between, clamp, contains, later, length, type Range, shifted } from "../base/range";
import { extent, SHORTEST_WINDOW } from "./trace";
import { view } from "./view";

/** The nearest range that lies within the traces and is not too short. */
function confined(range: Range): Range {
  const whole = extent();
  if (length(range) >= length(whole)) return whole;
  const size = BigInt(Math.max(length(range), SHORTEST_WINDOW));
  const last = whole.end - size;
  const begin = range.begin < whole.begin ? whole.begin : range.begin > last ? last : range.begin;
  return { begin, end: begin + size };
}

export function currentWindow(): Range {
  return view.window.value ? confined(view.window.value) : extent();
}

export function setWindow(range: Range): void {
  view.window.set(length(range) >= length(extent()) ? null : confined(range));
}

/** Multiplies the window's length, and keeps still what lies at `anchor`, from 0 to 1. */
export function zoom(factor: number, anchor = 0.5): void {
  const old = currentWindow();
  const size = clamp(length(old) * factor, SHORTEST_WINDOW, length(extent()));
  const begin = later(old.begin, (length(old) - size) * anchor);
  setWindow({ begin, end: later(begin, size) });
}

export function pan(windows: number): void {
  setWindow(shifted(currentWindow(), length(currentWindow()) * windows));
}

export function centerOn(time: bigint): void {
  const size = length(currentWindow());
  const begin = later(time, -size / 2);
  setWindow({ begin, end: later(begin, size) });
}

export function revealTime(time: bigint): void {
  if (!contains(currentWindow(), time)) centerOn(time);
}

export function zoomTo(range: Range): void {
  const margin = Math.max(length(range) / 4, SHORTEST_WINDOW);
  setWindow({ begin: later(range.begin, -margin), end: later(range.end, margin) });
}

/** From one marker to the other, if both are set. */
export function markedRange(): Range | null {
  const [a, b] = [view.markerA.value, view.markerB.value];
  return a !== null && b !== null ? between(a, b) : null;
}

export function mark(range: Range | null): void {
  view.markerA.set(range?.begin ?? null);
  view.markerB.set(range?.end ?? null);
}

export const MARKERS = [view.markerA, view.markerB];
