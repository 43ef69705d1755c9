// Which lanes the timeline has: the server's choice, and what the user added and removed.
import { get, type Parameters, report } from "../api/client";
import type { Lane, Routes, Row } from "../api/types";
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

export function machineOf(row: Row): number {
  return machines.value.find(({ sources }) => sources.includes(row.source))?.number ?? 0;
}

export function taskLaneId(machine: number, tid: number): string {
  return `task.${machine}.${tid}`;
}

/** Without a machine, it is the first that has the event. */
export function fieldLaneId(event: string, field: string, machine = 0): string {
  return `field.${event}.${field}${machine ? `@${machine}` : ""}`;
}

export function followLanes(): void {
  watch([status], load);
  onChange([view.addedLanes, view.pinnedLanes], load);
}
