// The names to the left of the lanes, with their buttons. Only the visible ones are elements.
import { css, taskColor } from "../base/colors";
import { el, fill } from "../base/dom";
import { oneLine } from "../base/format";
import { iconButton } from "../base/icons";
import { toggleMember } from "../base/signal";
import { laneById, removeLane } from "../state/lanes";
import { view } from "../state/view";
import type { Track } from "../timeline/layout";
import type { Band } from "../timeline/viewport";

function opener(track: Track, name: string): HTMLElement {
  if (track.isOpen === null) return el("span", "no-opener");
  const verb = track.isOpen ? "Collapse" : "Expand";
  const opens = iconButton("chevron", `${verb} ${name}`, () =>
    toggleMember(view.toggledLanes, track.id),
  );
  opens.ariaExpanded = String(track.isOpen);
  return opens;
}

function actions({ id, lane }: Track, name: string, isPinned: boolean): HTMLElement {
  const pin = iconButton("pin", `${isPinned ? "Unpin" : "Pin"} ${name}`, () =>
    toggleMember(view.pinnedLanes, id),
  );
  pin.ariaPressed = String(isPinned);
  // The list of lanes to add has no children, so one that was removed could not come back.
  const remove = !lane?.parent && iconButton("close", `Remove ${name}`, () => removeLane(id));
  return el("span", "actions", remove, pin);
}

function parts(track: Track, isPinned: boolean): (HTMLElement | false)[] {
  const { lane } = track;
  const parent = isPinned && lane?.parent ? laneById(lane.parent) : undefined;
  const name = oneLine(parent ? `${parent.title}: ${track.title}` : track.title);
  const swatch = lane?.kind === "task" && el("span", "swatch");
  if (swatch) swatch.style.background = css(taskColor(lane.tid ?? 0));
  const label = el("span", { className: "name", title: name }, name);
  return [opener(track, name), swatch, label, lane !== null && actions(track, name, isPinned)];
}

export class LaneTitles {
  readonly element = el("div", "band");
  private shown = new Map<string, { element: HTMLDivElement; look: string }>();

  show({ top, bottom, placed }: Band): void {
    const old = this.shown;
    this.shown = new Map();
    this.element.style.height = `${bottom - top}px`;
    for (const { track, y } of placed) {
      const { element } = this.update(track, old.get(track.id));
      element.style.top = `${y - top}px`;
      element.style.height = `${track.height}px`;
    }
    for (const [id, { element }] of old) if (!this.shown.has(id)) element.remove();
    // Elements that stay are not moved, or they would lose the keyboard's focus.
    [...this.shown.values()].forEach(({ element }, number) => {
      const there = this.element.children[number] ?? null;
      if (there !== element) this.element.insertBefore(element, there);
    });
  }

  private update(track: Track, title = { element: el("div"), look: "" }) {
    const { element } = title;
    const isPinned = view.pinnedLanes.value.includes(track.id);
    const look = [track.title, track.isOpen, track.isThin, track.endsBlock, isPinned].join();
    this.shown.set(track.id, { element, look });
    if (look === title.look) return title;
    const hadFocus = element.contains(document.activeElement);
    element.dataset.lane = track.id;
    const rank = track.lane ? (track.lane.parent ? "child" : "top") : "heading";
    element.className = `lane-title ${rank}`;
    element.classList.toggle("last", track.endsBlock);
    fill(element, ...(track.isThin ? [] : parts(track, isPinned)));
    if (hadFocus) element.querySelector("button")?.focus();
    return title;
  }
}
