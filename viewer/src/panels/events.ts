// The tab of events: filters and search above the list and the details.
import { el } from "../base/dom";
import { formatCount, plural } from "../base/format";
import { iconButton } from "../base/icons";
import { toggleMember, watch } from "../base/signal";
import { COLUMNS, isColumnShown } from "../state/columns";
import { filterState, isFiltered } from "../state/rows";
import { status } from "../state/trace";
import { view } from "../state/view";
import { matching, Picker } from "../widgets/picker";
import { detailsPane } from "./details";
import { EventList } from "./event_list";
import { Filters } from "./filters";
import { Search } from "./search";

function columnsButton(): HTMLElement {
  const choices = () =>
    COLUMNS.map((column) => ({
      label: column.title,
      isChosen: isColumnShown(column),
      choose: () => toggleMember(view.toggledColumns, column.name),
    }));
  const opener = iconButton("columns", "Choose columns", () =>
    new Picker("columns", (search) => matching(choices(), search)).open(opener),
  );
  return opener;
}

function rowCount(): HTMLElement {
  const text = el("span");
  const progress = el("progress", { ariaLabel: "Filtering" });
  watch([filterState, status], () => {
    const state = filterState.value;
    const all = plural(status.value?.rows ?? 0, "row");
    text.textContent = !isFiltered() ? all : state ? `${formatCount(state.total)} of ${all}` : "";
    progress.hidden = !isFiltered() || state?.complete !== false;
    progress.value = state?.progress ?? 0;
  });
  return el("span", "row-count", text, progress);
}

export class EventsTab {
  readonly list = new EventList();
  readonly filters = new Filters();
  readonly search = new Search(this.list);
  readonly element = el(
    "div",
    "tab",
    el(
      "div",
      "toolbar",
      ...this.filters.elements,
      rowCount(),
      this.search.element,
      columnsButton(),
    ),
    el("div", "beside", this.list.element, detailsPane()),
  );
}
