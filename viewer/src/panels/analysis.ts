// The tab of analyses: their tables for the marked range.
import { get, type Parameters, report } from "../api/client";
import type { Analysis } from "../api/types";
import { type Child, el, fill, textInput } from "../base/dom";
import { watch } from "../base/signal";
import { addLane, taskLaneId } from "../state/lanes";
import { chooseInLane, chooseSpan } from "../state/selection";
import { view } from "../state/view";
import { MARKERS } from "../state/window";
import { notice } from "../widgets/notice";
import { segments } from "../widgets/options";
import { Answer, rangeParameters, whenStale } from "../widgets/query";
import { dataTables, jumpAction, jumpTo, rangeOf, resultWarnings } from "../widgets/result";
import { resultTable, type Values } from "../widgets/result_table";
import { explain, whyPane } from "./why";

/** These have a place of their own. */
const ELSEWHERE = ["flame", "why"];
const FIRST_ROWS = 10;
const MOST_ROWS = 100_000;

function settings(): Record<string, string> {
  const pairs = view.settings.value.map((pair) => pair.split(/=(.*)/s, 2));
  return Object.fromEntries(pairs) as Record<string, string>;
}

function settingControl({ name, argument, help }: Analysis["settings"][number]): HTMLElement {
  const input = argument
    ? textInput(name, argument.toLowerCase())
    : el("input", { type: "checkbox" });
  if (argument) input.value = settings()[name] ?? "";
  else input.checked = name in settings();
  input.onchange = () => {
    const value = argument ? input.value.trim() : input.checked ? "1" : "";
    const others = view.settings.value.filter((pair) => !pair.startsWith(`${name}=`));
    view.settings.set(value ? [...others, `${name}=${value}`] : others);
  };
  return el("label", { className: "setting", title: help }, name, input);
}

/** A row of waits for a CPU also shows the task's lane, and the reason. */
function rowAction(table: string, values: Values): (() => void) | null {
  const [range, machine, { tid }] = [rangeOf(values), Number(values.machine ?? 0), values];
  const isWait = "latency_ns" in values || view.analysis.value === "latency";
  if (!range || !isWait || typeof tid !== "number") return jumpAction(values);
  return () => {
    const lane = taskLaneId(machine, tid);
    jumpTo(range);
    addLane(lane);
    chooseSpan(lane, 0, range.begin);
    chooseInLane(range.begin, { machine, cpu: null, tid }).catch(report);
    explain(tid, range.begin, table === "preempted");
  };
}

async function analyse(signal: AbortSignal): Promise<Child[]> {
  const parameters: Parameters = { ...settings(), name: view.analysis.value, ...rangeParameters() };
  const result = await get("analysis", parameters, signal);
  // Their place is taken by the tabs.
  const shown = dataTables(result).filter(({ name }) => name !== "next");
  const worstFirst = shown.sort((a, b) => Number(b.name === "worst") - Number(a.name === "worst"));
  const tables = worstFirst.map((table) =>
    resultTable(table, {
      firstRows: FIRST_ROWS,
      action: (values) => rowAction(table.name, values),
      async fetchWhole() {
        const whole = await get("analysis", { ...parameters, table: table.name, top: MOST_ROWS });
        return whole.tables.find(({ name }) => name === table.name);
      },
    }),
  );
  return [
    resultWarnings(result),
    ...(tables.length ? tables : [notice("Nothing was found in this range.")]),
  ];
}

async function fillToolbar(toolbar: HTMLElement): Promise<void> {
  const analyses = (await get("analyses")).analyses.filter(({ name }) => !ELSEWHERE.includes(name));
  const extras = el("div", "settings");
  view.analysis.onChange(() => {
    view.settings.set([]);
    view.sorting.set([]);
  });
  watch([view.analysis], () => {
    const chosen = analyses.find(({ name }) => name === view.analysis.value);
    fill(
      extras,
      ...(chosen?.settings.map(settingControl) ?? []),
      el("span", "note", chosen?.summary),
    );
  });
  fill(
    toolbar,
    segments(
      "Analysis",
      view.analysis,
      Object.fromEntries(analyses.map(({ name }) => [name, name])),
    ),
    extras,
  );
}

export function analysisTab(): HTMLElement {
  const toolbar = el("div", "toolbar");
  const answer = new Answer("tables");
  fillToolbar(toolbar).catch(report);
  whenStale("analysis", [view.analysis, view.settings, ...MARKERS], () => answer.ask(analyse));
  return el("div", "tab", toolbar, el("div", "beside", answer.element, whyPane()));
}
