// What the tooltip and the details pane say of a span.
import { formatCount, oneLine } from "../base/format";
import { length } from "../base/range";
import { laneById } from "../state/lanes";
import type { PlacedSpan } from "../state/selection";
import { showDuration, showTime } from "../state/trace";
import type { Fact } from "../widgets/tooltip";

const STATES: Record<string, string> = {
  running: "Running",
  woken: "Runnable, after a wake-up",
  preempted: "Runnable, after preemption",
  sleeping: "Sleeping",
  io: "Waiting for I/O",
};

export function spanTitle(span: PlacedSpan): string {
  const text = (span.kind === "state" && STATES[span.text ?? ""]) || span.text;
  return text || (laneById(span.lane)?.title ?? "");
}

function wakerText({ waker }: PlacedSpan): string | undefined {
  if (!waker) return undefined;
  const task = `${oneLine(waker.name ?? "")} ${waker.tid ?? ""}`;
  const who = waker.context === "task" ? task : `${waker.context} in ${task}`;
  return waker.cpu === null ? who : `${who} on CPU ${waker.cpu}`;
}

export function spanFacts(span: PlacedSpan): Fact[] {
  const duration = length(span.range);
  return [
    ["Lane", oneLine(laneById(span.lane)?.title ?? "")],
    ["Value", span.value?.toString()],
    ["Events here", span.count !== undefined && formatCount(span.count)],
    [duration ? "Start" : "Time", showTime(span.range.begin)],
    ["Duration", duration > 0 && showDuration(duration)],
    ["Thread", span.tid?.toString()],
    ["CPU", span.cpu?.toString()],
    ["Woken by", wakerText(span)],
  ];
}
