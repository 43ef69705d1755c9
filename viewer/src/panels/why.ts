// The pane that explains one wait for a CPU.
import { get } from "../api/client";
import { type Child, el } from "../base/dom";
import { iconButton } from "../base/icons";
import { view } from "../state/view";
import { Answer, whenStale } from "../widgets/query";
import { dataTables, jumpAction, resultWarnings } from "../widgets/result";
import { resultTable } from "../widgets/result_table";

const FIRST_ROWS = 20;

export function explain(tid: number, time: bigint, isPreempted = false): void {
  view.why.set([tid, time, ...(isPreempted ? ["preempted"] : [])].join());
  view.tab.set("analysis");
}

async function story(signal: AbortSignal): Promise<Child[]> {
  const [task, time, preempted] = view.why.value.split(",");
  const result = await get("why", { task, time, preempted: preempted && 1 }, signal);
  const [summary] = result.text.split("\n\n");
  const evidence = dataTables(result).filter(({ name }) => name !== "delay");
  const tables = evidence.map((table) =>
    resultTable(table, { firstRows: FIRST_ROWS, action: jumpAction }),
  );
  return [el("p", "story", summary), resultWarnings(result), ...tables];
}

export function whyPane(): HTMLElement {
  const answer = new Answer("why-answer");
  const close = iconButton("close", "Close the explanation", () => view.why.set(""));
  const header = el("header", "spread", el("h3", {}, "Why it waited"), close);
  const pane = el(
    "aside",
    { className: "why", ariaLabel: "Why it waited", hidden: true },
    header,
    answer.element,
  );
  whenStale("analysis", [view.why], () => {
    pane.hidden = !view.why.value;
    if (pane.hidden) answer.show();
    else answer.ask(story);
  });
  return pane;
}
