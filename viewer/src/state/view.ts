// Everything that the user has chosen. The address holds it, so a reload or a link restores it.
import type { Range } from "../base/range";
import { afterPause } from "../base/schedule";
import { Signal } from "../base/signal";

/** Between a value and the values of one parameter. `read` gives undefined for nonsense. */
interface Codec<T> {
  read(texts: string[]): T | undefined;
  write(value: T): string[];
}

const isInteger = (text = "") => /^-?\d{1,19}$/.test(text);

const TEXT: Codec<string> = { read: ([text]) => text, write: (text) => [text] };
const LIST: Codec<string[]> = { read: (texts) => texts, write: (texts) => texts };
const NUMBER: Codec<number> = {
  read: ([text]) => (isInteger(text) ? Math.max(0, Number(text)) : undefined),
  write: (number) => [String(Math.round(number))],
};
const TIME: Codec<bigint> = {
  read: ([text = ""]) => (isInteger(text) ? BigInt(text) : undefined),
  write: (time) => [String(time)],
};
const RANGE: Codec<Range> = {
  read([text = ""]) {
    const [begin, end] = text.split("_").map((part) => TIME.read([part]));
    return begin !== undefined && end !== undefined && begin <= end ? { begin, end } : undefined;
  },
  write: (range) => [`${range.begin}_${range.end}`],
};

const given = new URLSearchParams(location.hash.slice(1));
const writers = new Map<string, () => string[]>();

const writeAddress = afterPause(200, () => {
  const pairs = [...writers].flatMap(([name, write]) => write().map((text) => [name, text]));
  history.replaceState(null, "", `#${new URLSearchParams(pairs).toString()}`);
});

function kept<T, Usual extends T | null>(name: string, codec: Codec<T>, usual: Usual) {
  type Value = Usual extends null ? T | null : T;
  const read = given.has(name) ? codec.read(given.getAll(name)) : undefined;
  const signal = new Signal((read ?? usual) as Value);
  writers.set(name, () => (signal.value === usual ? [] : codec.write(signal.value as T)));
  signal.onChange(writeAddress);
  return signal;
}

export const view = {
  /** Null shows the whole of the traces. */
  window: kept("window", RANGE, null),
  markerA: kept("a", TIME, null),
  markerB: kept("b", TIME, null),
  addedLanes: kept("add", LIST, []),
  removedLanes: kept("remove", LIST, []),
  pinnedLanes: kept("pin", LIST, []),
  /** The lanes and groups that are open although they are usually closed, or the reverse. */
  toggledLanes: kept("toggle", LIST, []),
  laneScroll: kept("scroll", NUMBER, 0),
  /** The chosen span, as LANE,ROW,TIME. */
  span: kept("span", TEXT, ""),

  /** The index of the chosen row. */
  row: kept("row", NUMBER, null),
  /** The position of the list's first row; null if the address leaves that to the page. */
  top: kept("top", NUMBER, null),
  /** The columns that are shown although they are usually hidden, or the reverse. */
  toggledColumns: kept("column", LIST, []),
  sources: kept("source", LIST, []),
  cpus: kept("cpu", LIST, []),
  events: kept("event", LIST, []),
  hiddenEvents: kept("hide-event", LIST, []),
  tasks: kept("task", LIST, []),
  hiddenTasks: kept("hide-task", LIST, []),
  expression: kept("filter", TEXT, ""),
  search: kept("search", TEXT, ""),
  searchColumn: kept("in", TEXT, "any"),

  tab: kept("tab", TEXT, "events"),
  /** The timeline's share of the height, in percent. */
  split: kept("split", NUMBER, 54),
  analysis: kept("analysis", TEXT, "summary"),
  /** The analysis's own options, each as NAME=VALUE. */
  settings: kept("set", LIST, []),
  /** Each as TABLE,COLUMN,up or TABLE,COLUMN,down. */
  sorting: kept("sort", LIST, []),
  /** The wait that is explained, as TID,TIME. */
  why: kept("why", TEXT, ""),
  flameWeight: kept("weight", TEXT, ""),
  /** The frames down to the one that fills the flame graph. */
  flameZoom: kept("frame", LIST, []),
  flameSearch: kept("find", TEXT, ""),
  query: kept("sql", TEXT, ""),
};

// Only the user's edits fire this; replaceState() does not.
addEventListener("hashchange", () => location.reload());
