// Gives every lane and heading its height and place.
import type { Lane } from "../api/types";
import { lanes, machines } from "../state/lanes";
import { view } from "../state/view";

const HEADING_HEIGHT = 22;
const PADDING = 3;
const ROW_HEIGHT = 18;
const SLICE_HEIGHT = 15;
const CHART_HEIGHT = 26;
const THIN_HEIGHT = 7;
const USUAL_ROWS = 8;
export const MOST_ROWS = 64;
const GROUPS = { cpus: "CPUs", counters: "Counters", tasks: "Tasks" };
/** These stay, as thin strips, when their parent is closed. */
const THIN_KINDS = ["irq", "events"];

export interface Track {
  id: string;
  title: string;
  /** Null for a heading. */
  lane: Lane | null;
  /** Null if there is nothing to open. */
  isOpen: boolean | null;
  isThin: boolean;
  /** Whether a line goes below it. */
  endsBlock: boolean;
  rows: number;
  rowHeight: number;
  /** Above the first row. */
  padding: number;
  top: number;
  height: number;
}

export interface Stack {
  tracks: Track[];
  height: number;
}

function isOpen(id: string, usually: boolean): boolean {
  return usually !== view.toggledLanes.value.includes(id);
}

function heading(id: string, title: string): Track {
  const size = { rows: 0, rowHeight: 0, padding: 0, top: 0, height: HEADING_HEIGHT };
  return {
    id,
    title,
    lane: null,
    isOpen: isOpen(id, true),
    isThin: false,
    endsBlock: true,
    ...size,
  };
}

function laneTrack(lane: Lane, isThin: boolean): Track {
  const showsAll = lane.depth > USUAL_ROWS ? isOpen(lane.id, false) : null;
  const isSpans = lane.shape === "spans";
  const rows = isSpans ? Math.min(Math.max(lane.depth, 1), showsAll ? MOST_ROWS : USUAL_ROWS) : 1;
  const usualHeight =
    lane.shape === "counter" ? CHART_HEIGHT : lane.parent ? SLICE_HEIGHT : ROW_HEIGHT;
  const rowHeight = isThin ? Math.floor(THIN_HEIGHT / rows) : usualHeight;
  const padding = lane.parent ? 0 : PADDING;
  const size = {
    rows,
    rowHeight,
    padding,
    top: 0,
    height: padding + rows * rowHeight + (isThin ? 1 : PADDING),
  };
  return {
    id: lane.id,
    title: lane.title,
    lane,
    isOpen: showsAll,
    isThin,
    endsBlock: false,
    ...size,
  };
}

/** A lane with those of its children that show. */
function block(lane: Lane, children: Lane[]): Track[] {
  const first = laneTrack(lane, false);
  if (children.length) first.isOpen = isOpen(lane.id, lane.kind !== "cpu");
  const shown = children.filter((child) => first.isOpen || THIN_KINDS.includes(child.kind));
  const tracks = [first, ...shown.map((child) => laneTrack(child, !first.isOpen))];
  if (shown.length && !first.isOpen) first.height -= PADDING - 1;
  (tracks.at(-1) ?? first).endsBlock = true;
  return tracks;
}

function stacked(tracks: Track[]): Stack {
  let height = 0;
  for (const track of tracks) {
    track.top = height;
    height += track.height;
  }
  return { tracks, height };
}

export function layOut(): { pinned: Stack; rest: Stack } {
  const [pins, removed] = [view.pinnedLanes.value, new Set(view.removedLanes.value)];
  const kept = (lanes.value ?? []).filter((lane) => !removed.has(lane.id));
  const children = new Map<string | null, Lane[]>();
  for (const lane of kept.filter((lane) => !pins.includes(lane.id))) {
    if (!children.has(lane.parent)) children.set(lane.parent, []);
    children.get(lane.parent)?.push(lane);
  }
  const blockOf = (lane: Lane) => block(lane, children.get(lane.id) ?? []);
  const rest = machines.value.flatMap((machine) =>
    Object.entries(GROUPS).flatMap(([group, title]) => {
      const isMember = (lane: Lane) => lane.group === group && lane.machine === machine.number;
      const members = (children.get(null) ?? []).filter(isMember);
      const where = machines.value.length > 1 ? ` of ${machine.title}` : "";
      const first = heading(`${group}.${machine.number}`, title + where);
      return members.length ? [first, ...(first.isOpen ? members.flatMap(blockOf) : [])] : [];
    }),
  );
  const pinned = pins.flatMap((id) => kept.filter((lane) => lane.id === id)).flatMap(blockOf);
  return { pinned: stacked(pinned), rest: stacked(rest) };
}
