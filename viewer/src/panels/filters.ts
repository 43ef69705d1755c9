// The controls that choose the list's events: by trace, CPU, event, task or expression.
import { get } from "../api/client";
import { button, el, onEnter, textInput } from "../base/dom";
import { formatCount } from "../base/format";
import { icon } from "../base/icons";
import { Signal, watch } from "../base/signal";
import { clearFilters, filterError, FILTERS, isFiltered } from "../state/rows";
import { hasSeveralSources, status } from "../state/trace";
import { view } from "../state/view";
import { segments } from "../widgets/options";
import { type Found, matching, memberChoice, MOST_CHOICES, Picker } from "../widgets/picker";

type List = Signal<string[]>;
type Finder = (list: List, search: string) => Found | Promise<Found>;

const findSources: Finder = (list, search) => {
  const sources = status.value?.sources ?? [];
  return matching(
    sources.map(({ name, format }, number) => memberChoice(list, String(number), name, format)),
    search,
  );
};

const findCpus: Finder = (list, search) => {
  const cpus = status.value?.cpus ?? [];
  return matching(
    cpus.map(({ cpu, events }) =>
      memberChoice(list, String(cpu), `CPU ${cpu}`, formatCount(events)),
    ),
    search,
  );
};

const findEvents: Finder = async (list, search) => {
  const counts = new Map<string, number>();
  for (const { name, count } of (await get("events")).events)
    counts.set(name, (counts.get(name) ?? 0) + count);
  return matching(
    [...counts].map(([name, count]) => memberChoice(list, name, name, formatCount(count))),
    search,
  );
};

const findTasks: Finder = async (list, search) => {
  const { tasks, total } = await get("tasks", { search: search || null, limit: MOST_CHOICES });
  const choices = tasks.map(({ tid, name, count }) =>
    memberChoice(list, String(tid), `${name ?? ""} ${tid}`, formatCount(count)),
  );
  return { choices, total };
};

function openFilter(
  anchor: Element,
  label: string,
  find: Finder,
  shown: List,
  hidden?: List,
): void {
  const mode = new Signal(hidden?.value.length && !shown.value.length ? "hide" : "show");
  const list = () => (mode.value === "hide" && hidden) || shown;
  const picker = new Picker(label, (search) => find(list(), search));
  const reset = button("Reset", "Let all through", () => {
    shown.set([]);
    hidden?.set([]);
    picker.refresh();
  });
  const modes = hidden
    ? segments("What a tick does", mode, { show: "Show only", hide: "Hide" })
    : "Show only";
  mode.onChange(picker.refresh);
  picker.open(anchor, el("div", "spread", modes, reset));
}

function filterButton(label: string, find: Finder, shown: List, hidden?: List): HTMLElement {
  const badge = el("span", "badge");
  const opener = button([label, badge, icon("down")], `Filter by ${label}`, () =>
    openFilter(opener, label, find, shown, hidden),
  );
  watch(FILTERS, () => {
    const hiddenCount = hidden?.value.length;
    badge.textContent = [shown.value.length || "", hiddenCount ? `−${hiddenCount}` : ""]
      .join(" ")
      .trim();
    opener.classList.toggle("active", badge.textContent !== "");
  });
  return opener;
}

export class Filters {
  readonly expression = textInput(
    "Filter expression",
    "Filter, as in sched_switch: prev_state == 0",
    "expression",
  );
  private readonly clear = button("Clear", "Remove all filters", clearFilters);
  readonly elements = [
    ...(hasSeveralSources() ? [filterButton("Traces", findSources, view.sources)] : []),
    filterButton("CPUs", findCpus, view.cpus),
    filterButton("Events", findEvents, view.events, view.hiddenEvents),
    filterButton("Tasks", findTasks, view.tasks, view.hiddenTasks),
    this.expression,
    this.clear,
  ];

  constructor() {
    const { expression } = this;
    expression.onchange = () => view.expression.set(expression.value.trim());
    onEnter(expression, () => view.expression.set(expression.value.trim()));
    watch([view.expression], () => (expression.value = view.expression.value));
    watch(
      [filterError],
      () => (expression.ariaInvalid = String(Boolean(filterError.value && expression.value))),
    );
    watch(FILTERS, () => (this.clear.hidden = !isFiltered()));
  }
}
