// The columns of the event list.
import type { Row } from "../api/types";
import { hasSeveralSources, showTime, status } from "./trace";
import { view } from "./view";

export interface ListColumn {
  name: string;
  title: string;
  /** In characters; 0 takes what is left. */
  width(): number;
  /** For a column whose text may be cut short in a narrow window. */
  leastWidth?: number;
  text(row: Row): string;
  /** Whether it shows until the user says otherwise. The default is that it does. */
  isUsual?(): boolean;
}

const sources = () => status.value?.sources ?? [];
const orEmpty = (value: string | number | null) => String(value ?? "");

export const COLUMNS: ListColumn[] = [
  {
    name: "index",
    title: "#",
    width: () => Math.max(String(status.value?.rows).length, 3),
    text: (row) => String(row.index),
  },
  {
    name: "source",
    title: "Source",
    width: () => Math.min(Math.max(...sources().map(({ name }) => name.length), 6), 24),
    leastWidth: 8,
    text: (row) => sources()[row.source]?.name ?? "",
    isUsual: hasSeveralSources,
  },
  {
    name: "instance",
    title: "Instance",
    width: () => 10,
    text: (row) => row.instance,
    isUsual: () =>
      sources().some(({ instances }) => instances.filter(({ events }) => events).length > 1),
  },
  { name: "cpu", title: "CPU", width: () => 4, text: (row) => orEmpty(row.cpu) },
  {
    name: "time",
    title: "Time",
    width: () => Math.max(showTime(BigInt(status.value?.end ?? 0)).length, 4),
    text: (row) => showTime(BigInt(row.time)),
  },
  {
    name: "task",
    title: "Task",
    width: () => 17,
    leastWidth: 10,
    text: (row) => orEmpty(row.task),
  },
  { name: "tid", title: "PID", width: () => 7, text: (row) => orEmpty(row.tid) },
  {
    name: "pid",
    title: "TGID",
    width: () => 7,
    text: (row) => orEmpty(row.pid),
    isUsual: () => false,
  },
  { name: "flags", title: "Flags", width: () => 6, text: (row) => row.flags },
  { name: "event", title: "Event", width: () => 22, leastWidth: 12, text: (row) => row.event },
  { name: "info", title: "Info", width: () => 0, leastWidth: 44, text: (row) => row.info },
];

export function isColumnShown(column: ListColumn): boolean {
  return (column.isUsual?.() ?? true) !== view.toggledColumns.value.includes(column.name);
}
