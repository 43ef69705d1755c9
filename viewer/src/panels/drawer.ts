// The lower half of the page: its tabs, and the range that they work on.
import { button, drag, el, fill } from "../base/dom";
import { formatExactDuration } from "../base/format";
import { iconButton } from "../base/icons";
import { clamp } from "../base/range";
import { type Signal, watch } from "../base/signal";
import { showTime, unit } from "../state/trace";
import { view } from "../state/view";
import { mark, markedRange, MARKERS, revealTime } from "../state/window";
import { analysisTab } from "./analysis";
import { downloadButton } from "./download";
import type { EventsTab } from "./events";
import { FlameTab } from "./flame";
import { sqlTab } from "./sql";

export const TABS = { events: "Events", analysis: "Analyses", flame: "Flame graph", sql: "SQL" };
const SPLIT_STEP = 4;

function markerLabel(name: string, { value }: Signal<bigint | null>) {
  if (value === null) return null;
  const label = button(
    [el("b", name.toLowerCase(), name), showTime(value)],
    `Go to marker ${name}`,
    () => revealTime(value),
  );
  return Object.assign(label, { className: "plain" });
}

function rangeLabel(): HTMLElement {
  const label = el("div", "range");
  watch(MARKERS, () => {
    const range = markedRange();
    const isAnySet = MARKERS.some((marker) => marker.value !== null);
    fill(
      label,
      !range && el("span", "note", "Whole trace. Drag on the ruler to mark a range."),
      markerLabel("A", view.markerA),
      markerLabel("B", view.markerB),
      range && el("span", "distance", `Δ ${formatExactDuration(range.end - range.begin, unit())}`),
      isAnySet && iconButton("close", "Remove the markers (Esc)", () => mark(null)),
    );
  });
  return label;
}

export function splitter(): HTMLElement {
  const bar = el("div", {
    className: "splitter",
    role: "separator",
    tabIndex: 0,
    ariaLabel: "Height of the timeline",
  });
  const confined = (percent: number) => Math.round(clamp(percent, 12, 88));
  bar.onpointerdown = (start) => {
    const from = confined(view.split.value);
    start.preventDefault();
    drag(start, (event) =>
      view.split.set(confined(from + (100 * (event.clientY - start.clientY)) / innerHeight)),
    );
  };
  bar.onkeydown = (event) => {
    const step = { ArrowUp: -SPLIT_STEP, ArrowDown: SPLIT_STEP }[event.key];
    if (!step) return;
    event.preventDefault();
    view.split.set(confined(view.split.value + step));
  };
  watch([view.split], () => {
    bar.ariaValueNow = String(confined(view.split.value));
    document.body.style.setProperty("--split", `${bar.ariaValueNow}vh`);
  });
  return bar;
}

export function drawer(events: EventsTab): HTMLElement {
  const pages = {
    events: events.element,
    analysis: analysisTab(),
    flame: new FlameTab().element,
    sql: sqlTab(),
  };
  if (!Object.hasOwn(TABS, view.tab.value)) view.tab.set("events");
  const tabs = Object.entries(pages).map(([name, page], number) => {
    const title = TABS[name as keyof typeof TABS];
    const tab = Object.assign(
      button(title, `(${number + 1})`, () => view.tab.set(name)),
      { role: "tab" },
    );
    Object.assign(page, { role: "tabpanel", ariaLabel: title });
    watch([view.tab], () => {
      page.hidden = view.tab.value !== name;
      tab.ariaSelected = String(!page.hidden);
    });
    return tab;
  });
  const bar = el(
    "div",
    "tab-bar",
    el("div", { role: "tablist" }, ...tabs),
    rangeLabel(),
    downloadButton(),
  );
  return el("section", "drawer", bar, ...Object.values(pages));
}
