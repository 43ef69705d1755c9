// Finds the next or previous row that holds a text, and goes round at the ends.
import { get, report } from "../api/client";
import { button, el, fill, onEnter, textInput } from "../base/dom";
import { iconButton } from "../base/icons";
import { onChange } from "../base/signal";
import { COLUMNS } from "../state/columns";
import { filterParameters, FILTERS, filterState } from "../state/rows";
import { choosePosition } from "../state/selection";
import { view } from "../state/view";
import { select } from "../widgets/options";
import type { EventList } from "./event_list";

const UNSEARCHED = ["index", "source", "instance"];

function columnNames(): Record<string, string> {
  const searched = COLUMNS.filter(({ name }) => !UNSEARCHED.includes(name));
  return {
    any: "All columns",
    ...Object.fromEntries(searched.map(({ name, title }) => [name, title])),
  };
}

export class Search {
  readonly input = textInput("Search", "Search");
  private readonly outcome = el("span", { className: "outcome", role: "status" });
  readonly element = el(
    "div",
    "search",
    this.outcome,
    this.input,
    select("Column to search", view.searchColumn, columnNames()),
    iconButton("up", "Previous match (Shift+N)", () => this.step(-1)),
    iconButton("down", "Next match (N)", () => this.step(1)),
  );
  private running = new AbortController();

  constructor(private readonly list: EventList) {
    this.input.value = view.search.value;
    this.input.oninput = () => view.search.set(this.input.value);
    onEnter(this.input, (event) => this.step(event.shiftKey ? -1 : 1));
    onChange([view.search, view.searchColumn, ...FILTERS], () => this.cancel());
  }

  step(direction: 1 | -1): void {
    if (!view.search.value) return this.input.focus();
    this.cancel();
    this.running = new AbortController();
    const { signal } = this.running;
    fill(
      this.outcome,
      el(
        "span",
        "busy",
        el("span", "spinner"),
        button("Cancel", "", () => this.cancel()),
      ),
    );
    this.find(direction, signal).then(
      (outcome) => signal.aborted || fill(this.outcome, outcome),
      (error: unknown) => {
        if (!signal.aborted) fill(this.outcome);
        report(error);
      },
    );
  }

  private cancel(): void {
    this.running.abort();
    fill(this.outcome);
  }

  /** Returns what to tell the user. */
  private async find(direction: 1 | -1, signal: AbortSignal): Promise<string> {
    const last = (filterState.value?.total ?? 0) - 1;
    const search = async (from: number) => {
      if (from < 0 || from > last) return null;
      const wanted = { text: view.search.value, column: view.searchColumn.value };
      const way = { from, direction: direction > 0 ? "next" : "previous" };
      return (await get("search", { ...filterParameters(), ...wanted, ...way }, signal)).position;
    };
    const [start, edge] = [await this.list.positionAfter(direction), direction > 0 ? 0 : last];
    const ahead = await search(start);
    const found = ahead ?? (start === edge ? null : await search(edge));
    if (found === null) return filterState.value?.complete ? "No match" : "No match so far";
    await choosePosition(found);
    return ahead === null ? "Wrapped" : "";
  }
}
