// Which lanes the timeline has: the server's choice, and what the user added and removed.
import { get, type Parameters, report } from "../api/client";
import type { Lane, Routes } from "../api/types";
import { oneAtATime } from "../base/schedule";
import { onChange, setMember, Signal, watch } from "../base/signal";
import { status } from "./trace";
import { view } from "./view";

const PAGE_LANES = 200;

/** Null until the server has answered. Children follow their parents. */
export const lanes = new Signal<Lane[] | null>(null);
export const machines = new Signal<Routes["lanes"]["machines"]>([]);
/** A lane that the timeline should scroll to, once it is there. */
export const soughtLane = new Signal<string | null>(null);

async function fetchAll(parameters: Parameters): Promise<Lane[]> {
  const all: Lane[] = [];
  for (let offset = 0, total = 1; offset < total; offset += PAGE_LANES) {
    const page = await get("lanes", { ...parameters, offset, limit: PAGE_LANES });
    all.push(...page.lanes);
    machines.set(page.machines);
    total = page.total;
  }
  return all;
}

const load = oneAtATime(async () => {
  const ids = [...new Set([...view.addedLanes.value, ...view.pinnedLanes.value])];
  const [added, usual] = await Promise.all([
    ids.length ? fetchAll({ ids: ids.join() }) : [],
    fetchAll({}),
  ]);
  const usualIds = new Set(usual.map((lane) => lane.id));
  const all = [...added.filter((lane) => !usualIds.has(lane.id)), ...usual];
  lanes.set([...new Map(all.map((lane) => [lane.id, lane])).values()]);
}, report);

export function laneById(id: string): Lane | undefined {
  return lanes.value?.find((lane) => lane.id === id);
}

export function isShown(id: string): boolean {
  return laneById(id) !== undefined && !view.removedLanes.value.includes(id);
}

export function addLane(id: string): void {
  setMember(view.removedLanes, id, false);
  setMember(view.addedLanes, id, true);
  soughtLane.set(id);
}

export function removeLane(id: string): void {
  setMember(view.addedLanes, id, false);
  setMember(view.pinnedLanes, id, false);
  setMember(view.removedLanes, id, true);
}

export const taskLaneId = (machine: number, tid: number) => `task.${machine}.${tid}`;
export const fieldLaneId = (event: string, field: string) => `field.${event}.${field}`;

/** For a thread whose machine is not known: the first machine that has such a thread. */
export async function addTaskLane(tid: number): Promise<void> {
  const ids = machines.value.map((machine) => taskLaneId(machine.number, tid));
  const [found] = await fetchAll({ ids: ids.join() });
  if (found) addLane(found.id);
}

export function followLanes(): void {
  watch([status], load);
  onChange([view.addedLanes, view.pinnedLanes], load);
}
