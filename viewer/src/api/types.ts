// The server's answers, as docs/viewer-protocol.md describes them. Times are decimal strings.
import type { Unit } from "../base/format";

export interface Source {
  name: string;
  path: string;
  format: string;
  machine: string | null;
  instances: { name: string; clock: string | null; events: number }[];
  notices: string[];
  damage: string | null;
}

export interface Status {
  complete: boolean;
  progress: number;
  error: string | null;
  rows: number;
  events: number;
  begin: string | null;
  end: string | null;
  reached: string | null;
  unit: Unit;
  sources: Source[];
  cpus: { cpu: number; events: number }[];
  losses: { places: number; events: number; uncounted: number };
}

export interface Field {
  name: string;
  type: string;
  kind: "integer" | "real" | "string" | "array";
}

export interface FilterState {
  complete: boolean;
  progress: number;
  total: number;
}

export interface Row {
  index: number;
  source: number;
  instance: string;
  cpu: number | null;
  time: string;
  task: string | null;
  tid: number | null;
  pid: number | null;
  flags: string;
  system: string;
  event: string;
  info: string;
  lost?: number;
}

export interface Frame {
  address: string;
  name: string | null;
  offset: number | null;
  binary: string | null;
  kernel: boolean;
  inlined: boolean;
}

export interface EventDetails {
  row: Row;
  fields: (Field & { value: string; common: boolean })[];
  stack: Frame[];
  notices: string[];
}

export interface Lane {
  id: string;
  kind: string;
  shape: "spans" | "density" | "counter";
  title: string;
  group: string;
  machine: number;
  parent: string | null;
  depth: number;
  cpu: number | null;
  tid: number | null;
}

export interface Label {
  text: string;
  kind: string;
  tid?: number;
}

/** The lists are flat: `rows` of x, w, label, fill; `steps` of x, w, least, most, last. */
export interface LanePicture {
  id: string;
  complete?: boolean;
  missing?: boolean;
  lost?: number[];
  rows?: number[][];
  counts?: number[];
  steps?: number[];
  min?: number;
  max?: number;
}

export interface Span {
  begin: string;
  end: string;
  text?: string;
  kind?: string;
  tid?: number | null;
  cpu?: number | null;
  value?: number | string;
  count?: number;
  waker?: {
    time: string;
    tid: number | null;
    name: string | null;
    cpu: number | null;
    context: string;
    lane: string | null;
  };
}

export type ColumnType = "text" | "id" | "time" | "duration" | "count" | "bytes" | "percent";
export type Cell = string | number | null;

export interface Column {
  name: string;
  type: ColumnType;
  is_bar: boolean;
}

export interface Table {
  name: string;
  title: string | null;
  columns: Column[];
  row_count: number;
  rows: Cell[][];
}

export interface Result {
  text: string;
  advice: string;
  notices: string[];
  tables: Table[];
  is_cut?: boolean;
}

export interface Analysis {
  name: string;
  summary: string;
  settings: { name: string; argument: string | null; help: string }[];
}

export type FlameFrame = [depth: number, start: number, weight: number, name: string];

export interface Flame {
  title: string;
  type: ColumnType;
  notices: string[];
  frames: FlameFrame[];
}

export interface Overview {
  complete: boolean;
  begin: string | null;
  end: string | null;
  counts: number[];
  busy: number[];
  lost: number[];
  silent: number[];
}

type Place = FilterState & { position: number | null };

export interface Routes {
  status: Status;
  events: { events: { name: string; count: number; fields: Field[] }[] };
  tasks: { total: number; tasks: { tid: number; name: string | null; count: number }[] };
  filter: FilterState;
  rows: FilterState & { rows: Row[] };
  position: Place;
  search: Place;
  event: EventDetails;
  lanes: {
    total: number;
    machines: { number: number; title: string; sources: number[] }[];
    lanes: Lane[];
  };
  timeline: { labels: Label[]; silent: number[]; arrows: number[]; lanes: LanePicture[] };
  overview: Overview;
  span: { span: Span | null };
  analyses: { analyses: Analysis[] };
  analysis: Result;
  why: Result;
  sql: Result;
  flame: Flame;
  downloads: { formats: { name: string; file: string }[] };
  download: { ticket: number; notices: string[] };
}
