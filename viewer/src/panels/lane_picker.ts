// The list of lanes to add: tasks, CPUs, counters, and any numeric field of any event.
import { get } from "../api/client";
import type { Field } from "../api/types";
import { Signal } from "../base/signal";
import { addLane, fieldLaneId, isShown, machines, removeLane } from "../state/lanes";
import { segments } from "../widgets/options";
import { type Choice, type Found, matching, MOST_CHOICES, Picker } from "../widgets/picker";

const GROUPS = { tasks: "Tasks", cpus: "CPUs", counters: "Counters", fields: "Fields" };

export function isNumeric(field: Field): boolean {
  return field.kind === "integer" || field.kind === "real";
}

function laneChoice(id: string, label: string, note = ""): Choice {
  const choose = (isChosen: boolean) => (isChosen ? addLane(id) : removeLane(id));
  return { label, note, isChosen: isShown(id), choose };
}

async function findFields(search: string): Promise<Found> {
  const { events } = await get("events");
  const choices = events.flatMap(({ name, fields }) =>
    fields
      .filter(isNumeric)
      .map((field) =>
        laneChoice(fieldLaneId(name, field.name), `${name}.${field.name}`, field.type),
      ),
  );
  return matching(choices, search);
}

async function findLanes(group: string, search: string): Promise<Found> {
  const { lanes, total } = await get("lanes", {
    group,
    search: search || null,
    limit: MOST_CHOICES,
  });
  const machine = (number: number) =>
    machines.value.length > 1 ? machines.value[number]?.title : "";
  const tops = lanes.filter((lane) => !lane.parent);
  return {
    total,
    choices: tops.map((lane) => laneChoice(lane.id, lane.title, machine(lane.machine))),
  };
}

export function openLanePicker(anchor: Element): void {
  const group = new Signal("tasks");
  const picker = new Picker("lanes", (search) =>
    group.value === "fields" ? findFields(search) : findLanes(group.value, search),
  );
  group.onChange(picker.refresh);
  picker.open(anchor, segments("Kind of lane", group, GROUPS));
}
