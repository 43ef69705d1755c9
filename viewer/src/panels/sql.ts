// The tab with the SQL box.
import { get } from "../api/client";
import { button, type Child, el, onEnter } from "../base/dom";
import { view } from "../state/view";
import { MARKERS } from "../state/window";
import { notice } from "../widgets/notice";
import { Answer, rangeParameters, whenStale } from "../widgets/query";
import { dataTables, jumpAction, resultWarnings, warnings } from "../widgets/result";
import { resultTable } from "../widgets/result_table";

const EXAMPLE = "SELECT event, count(*) AS n FROM events GROUP BY 1 ORDER BY n DESC";
const FIRST_ROWS = 200;

/** Without a query, the answer is the list of tables. */
async function run(query: string, signal: AbortSignal): Promise<Child[]> {
  const result = await get("sql", { query: query || null, ...rangeParameters() }, signal);
  const tables = dataTables(result).map((table) =>
    resultTable(table, { firstRows: FIRST_ROWS, action: jumpAction }),
  );
  return [
    resultWarnings(result),
    warnings(
      result.is_cut ? ["There are more rows than these, and sorting here orders only these."] : [],
    ),
    ...(tables.length ? tables : [notice("The query gave no rows.")]),
  ];
}

export function sqlTab(): HTMLElement {
  const answer = new Answer("tables");
  const editor = el("textarea", {
    ariaLabel: "SQL query",
    placeholder: EXAMPLE,
    spellcheck: false,
    value: view.query.value,
  });
  const ask = (query: string) => answer.ask((signal) => run(query, signal));
  const submit = () => {
    editor.value ||= EXAMPLE;
    view.query.set(editor.value.trim());
    ask(view.query.value);
  };
  const runButton = Object.assign(button("Run", "Ctrl+Enter", submit), { className: "primary" });
  onEnter(editor, (event) => (event.ctrlKey || event.metaKey) && submit());
  whenStale("sql", MARKERS, () => ask(view.query.value));
  const actions = el(
    "div",
    "actions",
    runButton,
    button("List the tables", "", () => ask("")),
    el("span", "note", "Ctrl+Enter runs it"),
  );
  return el(
    "div",
    "tab",
    el("div", "beside", el("div", "sql-editor", editor, actions), answer.element),
  );
}
