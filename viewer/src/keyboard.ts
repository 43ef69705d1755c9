// The keys. The help overlay is made from the same table.
import { report } from "./api/client";
import { later, length } from "./base/range";
import type { Signal } from "./base/signal";
import { TABS } from "./panels/drawer";
import type { EventsTab } from "./panels/events";
import type { Action, Shortcut, Shortcuts } from "./panels/help";
import type { Timeline } from "./panels/timeline";
import { chosenEvent, chosenSpan } from "./state/selection";
import { switchTheme } from "./state/theme";
import { view } from "./state/view";
import { currentWindow, mark, markedRange, pan, zoom, zoomTo } from "./state/window";

/** What one press does. A key that is held does this about twelve times a second. */
const ZOOM_STEP = 1.3;
const PAN_STEP = 0.1;
const STEP_MILLISECONDS = 80;
const SCROLL_STEP = 40;

export interface Targets {
  timeline: Timeline;
  events: EventsTab;
  goTo: HTMLInputElement;
  openHelp: () => void;
}

function chosenTime(): bigint | null {
  return chosenEvent.value && BigInt(chosenEvent.value.row.time);
}

function timelineKeys({ lanes, addButton }: Timeline): Shortcut[] {
  const chosenShare = () => {
    const [time, shown] = [chosenTime(), currentWindow()];
    const share = time === null ? -1 : Number(time - shown.begin) / length(shown);
    return share >= 0 && share <= 1 ? share : 0.5;
  };
  const zoomBy = (sign: number) => (steps: number) =>
    zoom(ZOOM_STEP ** (sign * steps), lanes.pointerShare ?? chosenShare());
  const panBy = (sign: number) => (steps: number) => pan(sign * steps * PAN_STEP);
  const place = (marker: Signal<bigint | null>) => () =>
    marker.set(
      lanes.pointerTime ??
        chosenTime() ??
        later(currentWindow().begin, length(currentWindow()) / 2),
    );
  const fit = () => {
    const range = chosenSpan.value?.range ?? markedRange();
    if (range) zoomTo(range);
  };
  return [
    { help: "Zoom in and out", keys: { w: zoomBy(-1), s: zoomBy(1) }, isSmooth: true },
    {
      help: "Pan",
      keys: { a: panBy(-1), d: panBy(1), ArrowLeft: panBy(-1), ArrowRight: panBy(1) },
      isSmooth: true,
    },
    { help: "Show everything", keys: { 0: () => view.window.set(null) } },
    { help: "Zoom to the chosen span, or the markers", keys: { f: fit } },
    {
      help: "Put marker A or B at the pointer, or the chosen event",
      keys: { "[": place(view.markerA), "]": place(view.markerB) },
    },
    {
      help: "Mark the chosen span, or the window",
      keys: { m: () => mark(chosenSpan.value?.range ?? currentWindow()) },
    },
    { help: "Add lanes", keys: { l: () => addButton.click() } },
  ];
}

function listKeys({ timeline: { lanes }, events: { list, search, filters } }: Targets): Shortcut[] {
  const move = (rows: () => number) => () => {
    const isInLanes = lanes.element.contains(document.activeElement);
    if (isInLanes) lanes.scrollBy(rows() * SCROLL_STEP);
    else list.moveBy(rows()).catch(report);
  };
  const [up, down] = [move(() => -1), move(() => 1)];
  const edit = (input: HTMLInputElement) => () => {
    view.tab.set("events");
    input.select();
    input.focus();
  };
  return [
    { help: "Previous and next row; in the lanes, scroll", keys: { ArrowUp: up, ArrowDown: down } },
    {
      help: "Previous and next row",
      keys: {
        k: () => void list.moveBy(-1).catch(report),
        j: () => void list.moveBy(1).catch(report),
      },
    },
    {
      help: "A page up or down",
      keys: { PageUp: move(() => -list.page), PageDown: move(() => list.page) },
    },
    {
      help: "First and last row",
      keys: { Home: move(() => -Infinity), End: move(() => Infinity) },
    },
    { help: "Search", keys: { "/": edit(search.input) } },
    {
      help: "Next and previous match",
      keys: { n: () => search.step(1), N: () => search.step(-1) },
    },
    { help: "Filter by an expression", keys: { e: edit(filters.expression) } },
  ];
}

function pageKeys({ goTo, openHelp }: Targets): Shortcut[] {
  const tabs = Object.keys(TABS).map((name, number): [number, Action] => [
    number + 1,
    () => view.tab.set(name),
  ]);
  const dismiss = () => {
    if (view.markerA.value !== null || view.markerB.value !== null) return mark(null);
    view.span.set("");
    view.row.set(null);
  };
  const askWhere = () => {
    goTo.select();
    goTo.focus();
  };
  return [
    { help: "Go to a time or row", keys: { g: askWhere } },
    { help: "Events, analyses, flame graph, SQL", keys: Object.fromEntries(tabs) },
    { help: "Leave a box; drop the markers, then the choice", keys: { Escape: dismiss } },
    { help: "Light or dark", keys: { t: switchTheme } },
    { help: "This help", keys: { "?": openHelp } },
  ];
}

export function shortcuts(targets: Targets): Shortcuts {
  return {
    Timeline: timelineKeys(targets.timeline),
    Events: listKeys(targets),
    Page: pageKeys(targets),
  };
}

/** Repeats an action in every frame while its key is down, as a keyboard's repeats are too coarse. */
class HeldKeys {
  private readonly held = new Map<string, { action: Action; doneUntil: number }>();
  private isRunning = false;

  constructor() {
    addEventListener("keyup", (event) => this.held.delete(event.code));
    addEventListener("blur", () => this.held.clear());
  }

  press(code: string, action: Action): void {
    if (this.held.has(code)) return;
    action(1);
    this.held.set(code, { action, doneUntil: performance.now() + 2 * STEP_MILLISECONDS });
    if (!this.isRunning) this.run();
  }

  private run(): void {
    const now = performance.now();
    for (const key of this.held.values()) {
      if (now <= key.doneUntil) continue;
      key.action(Math.min((now - key.doneUntil) / STEP_MILLISECONDS, 1));
      key.doneUntil = now;
    }
    this.isRunning = this.held.size > 0;
    if (this.isRunning) requestAnimationFrame(() => this.run());
  }
}

export function listenToKeys(table: Shortcuts): void {
  const all = Object.values(table).flat();
  const held = new HeldKeys();
  addEventListener("keydown", (event) => {
    const target = event.target as HTMLElement;
    if (
      event.defaultPrevented ||
      event.ctrlKey ||
      event.metaKey ||
      document.querySelector("dialog")
    )
      return;
    if (target.matches("input[type=text], textarea, select"))
      return event.key === "Escape" ? target.blur() : undefined;
    // Panes that scroll by themselves keep the keys for that.
    if (
      /^(Arrow|Page|Home|End)/.test(event.key) &&
      (event.altKey || target.closest(".answer, .details"))
    )
      return;
    const shortcut = all.find(({ keys }) => Object.hasOwn(keys, event.key));
    const action = shortcut?.keys[event.key];
    if (!action) return;
    event.preventDefault();
    if (shortcut.isSmooth) held.press(event.code, action);
    else action(1);
  });
}
