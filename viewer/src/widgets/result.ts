// What surrounds a result's tables: notices, what it cannot vouch for, and links to the timeline.
import { report } from "../api/client";
import type { Result, Table } from "../api/types";
import { el } from "../base/dom";
import { icon } from "../base/icons";
import { later, type Range } from "../base/range";
import { chooseInLane } from "../state/selection";
import { view } from "../state/view";
import { revealTime, zoomTo } from "../state/window";
import { formatCell, type Values } from "./result_table";

const STARTS = ["woken_ns", "start_ns", "ts_ns", "time_ns", "max_at_ns", "begin_ns"];
const LENGTHS = ["latency_ns", "duration_ns", "max_ns"];

/** The moment or the stretch of time that a row is about. */
export function rangeOf(values: Values): Range | null {
  const start = String(STARTS.map((name) => values[name]).find((cell) => cell !== undefined));
  if (!/^-?\d+$/.test(start)) return null;
  const duration = Number(LENGTHS.map((name) => values[name]).find((cell) => cell !== undefined));
  return { begin: BigInt(start), end: later(BigInt(start), duration > 0 ? duration : 0) };
}

export function jumpTo(range: Range): void {
  if (range.end > range.begin) zoomTo(range);
  else revealTime(range.begin);
}

export function jumpAction(values: Values): (() => void) | null {
  const range = rangeOf(values);
  const cpu = typeof values.cpu === "number" ? values.cpu : null;
  if (!range) return null;
  return () => {
    view.span.set("");
    jumpTo(range);
    chooseInLane(range.begin, { machine: Number(values.machine ?? 0), cpu, tid: null }).catch(
      report,
    );
  };
}

export function dataTables(result: Result): Table[] {
  return result.tables.filter((table) => table.name !== "quality" && table.rows.length);
}

function qualityNotes(result: Result): string[] {
  const table = result.tables.find(({ name }) => name === "quality");
  const note = (column: string, say: (amount: string) => string) => {
    const number = table?.columns.findIndex(({ name }) => name === column) ?? -1;
    const cell = table?.rows[0]?.[number];
    return cell ? [say(formatCell(cell, table.columns[number]!.type))] : [];
  };
  return [
    ...note("lost_events", (count) => `The tracer lost ${count} events.`),
    ...note(
      "uncounted_losses",
      (count) => `Places where an unknown number of events were lost: ${count}.`,
    ),
    ...note(
      "blind_ns",
      (time) => `No span is paired across the ${time} in which events are missing.`,
    ),
    ...note("silent_ns", (time) => `For ${time}, no CPU logged anything.`),
  ];
}

export function warnings(notes: string[]): HTMLElement | null {
  return notes.length ? el("p", "warning", icon("warning"), notes.join(" ")) : null;
}

export function resultWarnings(result: Result): HTMLElement | null {
  return warnings([...qualityNotes(result), ...result.notices]);
}
