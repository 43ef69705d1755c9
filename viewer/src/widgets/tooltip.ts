// The one box that follows the pointer.
import { type Child, el, fill } from "../base/dom";
import { oneLine } from "../base/format";

const GAP = 14;
const LONGEST_TITLE = 500;
const tooltip = el("div", { className: "tooltip", role: "tooltip", hidden: true });

export type Fact = [name: string, value: Child];

/** Leaves out those without a value. */
export function factList(facts: Fact[]): HTMLElement {
  const known = facts.filter(([, value]) => value);
  return el(
    "dl",
    "facts",
    ...known.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

export function showTooltip(at: MouseEvent, title: string, facts: Fact[]): void {
  fill(tooltip, el("strong", {}, oneLine(title.slice(0, LONGEST_TITLE))), factList(facts));
  if (!tooltip.isConnected) document.body.append(tooltip);
  tooltip.hidden = false;
  const place = (pointer: number, size: number, room: number) =>
    Math.max(pointer + GAP + size < room ? pointer + GAP : pointer - GAP - size, 0);
  const x = place(at.clientX, tooltip.offsetWidth, innerWidth);
  const y = place(at.clientY, tooltip.offsetHeight, innerHeight);
  tooltip.style.translate = `${x}px ${y}px`;
}

export function hideTooltip(): void {
  tooltip.hidden = true;
}
