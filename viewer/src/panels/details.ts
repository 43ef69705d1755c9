// The pane beside the list: the chosen span, and the chosen event with its fields and stack.
import type { EventDetails, Frame, Row } from "../api/types";
import { button, type Child, el, fill } from "../base/dom";
import { oneLine } from "../base/format";
import { iconButton } from "../base/icons";
import { setMember, watch } from "../base/signal";
import { addLane, fieldLaneId, laneById, machineOf, taskLaneId } from "../state/lanes";
import { chosenEvent, chosenSpan, type PlacedSpan } from "../state/selection";
import { showTime } from "../state/trace";
import { view } from "../state/view";
import { mark, zoomTo } from "../state/window";
import { spanFacts, spanTitle } from "../timeline/span_facts";
import { notice } from "../widgets/notice";
import { warnings } from "../widgets/result";
import { type Fact, factList } from "../widgets/tooltip";
import { isNumeric } from "./lane_picker";
import { explain } from "./why";

const fullName = (row: Row) => (row.system ? `${row.system}:${row.event}` : row.event);
const keepingLines = (text: string) => text.split("\n").map(oneLine).join("\n");

function spanSection(span: PlacedSpan): HTMLElement {
  const { tid, range } = span;
  const machine = laneById(span.lane)?.machine ?? 0;
  const isWait = span.kind === "state" && ["woken", "preempted"].includes(span.text ?? "");
  const actions = el(
    "div",
    "actions",
    button("Zoom to it", "(F)", () => zoomTo(range)),
    button("Mark it", "Put the markers at its ends (M)", () => mark(range)),
    laneById(span.lane)?.kind === "cpu" &&
      typeof tid === "number" &&
      button("Show its lane", "", () => addLane(taskLaneId(machine, tid))),
    isWait &&
      typeof tid === "number" &&
      button("Why?", "Explain this wait", () =>
        explain(tid, range.begin, span.text === "preempted"),
      ),
  );
  return el(
    "section",
    "span",
    el("h3", {}, oneLine(spanTitle(span))),
    factList(spanFacts(span)),
    actions,
  );
}

function rowActions(row: Row): HTMLElement {
  const { tid } = row;
  const task =
    tid === null
      ? []
      : [
          button("Only this task", "With the switches and wake-ups that name it", () =>
            view.tasks.set([String(tid)]),
          ),
          button("Hide task", "", () => setMember(view.hiddenTasks, String(tid), true)),
          tid > 0 && button("Show task's lane", "", () => addLane(taskLaneId(machineOf(row), tid))),
        ];
  const event =
    row.lost !== undefined
      ? []
      : [
          button("Only this event", "", () => view.events.set([fullName(row)])),
          button("Hide event", "", () => setMember(view.hiddenEvents, fullName(row), true)),
        ];
  return el("div", "actions", ...task, ...event);
}

function fieldFacts({ row, fields }: EventDetails): Fact[] {
  return fields
    .filter((field) => !field.common)
    .map((field) => {
      const add = () => addLane(fieldLaneId(fullName(row), field.name, machineOf(row)));
      const plot = isNumeric(field) && iconButton("plot", `Plot ${field.name}`, add);
      return [
        field.name,
        el("span", { className: "field", title: field.type }, keepingLines(field.value), plot),
      ];
    });
}

function frameLine(frame: Frame): HTMLElement {
  const offset = frame.name && frame.offset ? `+0x${frame.offset.toString(16)}` : "";
  const note = [offset, frame.inlined && "(inlined)", !frame.kernel && frame.binary]
    .filter(Boolean)
    .join(" ");
  const name = el("span", "name", oneLine(frame.name || frame.address));
  return el("li", { title: frame.address }, name, el("span", "note", oneLine(note)));
}

function eventSection(details: EventDetails): HTMLElement {
  const { row, stack } = details;
  const fields = fieldFacts(details);
  const part = (title: string, content: Child) => [el("h4", {}, title), content];
  return el(
    "section",
    "event",
    el("h3", {}, oneLine(fullName(row)), el("span", "note", `#${row.index}`)),
    factList([
      ["Time", showTime(BigInt(row.time))],
      [
        "Task",
        row.tid !== null &&
          `${oneLine(row.task ?? "")} ${row.tid}${row.cpu === null ? "" : ` on CPU ${row.cpu}`}`,
      ],
    ]),
    row.info && el("pre", "info", keepingLines(row.info)),
    warnings(details.notices),
    ...(fields.length ? part("Fields", el("div", "fields", factList(fields))) : []),
    ...(stack.length ? part("Stack", el("ol", "stack", ...stack.map(frameLine))) : []),
    rowActions(row),
  );
}

export function detailsPane(): HTMLElement {
  const pane = el("aside", { className: "details", ariaLabel: "Details" });
  watch([chosenEvent, chosenSpan], () => {
    const [span, event] = [chosenSpan.value, chosenEvent.value];
    const hint =
      !span && !event && notice("Nothing is chosen.", "Click a row, or a span in the timeline.");
    fill(pane, span && spanSection(span), event && eventSection(event), hint);
  });
  return pane;
}
