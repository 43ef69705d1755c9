// Saves the marked range as a trace of its own.
import { address, get, report } from "../api/client";
import { button, type Child, el } from "../base/dom";
import { icon } from "../base/icons";
import { openPopover } from "../widgets/dialog";
import { Answer, rangeParameters } from "../widgets/query";
import { warnings } from "../widgets/result";

/** The server writes the file first, so that an error can be shown and the wait cancelled. */
async function save(
  to: string,
  file: string,
  context: boolean,
  signal: AbortSignal,
): Promise<Child[]> {
  const { ticket, notices } = await get(
    "download",
    { to, context: context ? 1 : null, ...rangeParameters() },
    signal,
  );
  el("a", { href: address("file", { ticket }), download: file }).click();
  return [el("p", "note", `The browser saves it as ${file}.`), warnings(notices)];
}

async function openDownloads(anchor: Element): Promise<void> {
  const { formats } = await get("downloads");
  const answer = new Answer("download-answer");
  const context = el("input", { type: "checkbox" });
  const choices = formats.map(({ name, file }) =>
    button(
      [
        el("span", "name", name === "cut" ? "Cut, in its own format" : name),
        el("span", "note", file),
      ],
      "",
      () => answer.ask((signal) => save(name, file, context.checked, signal)),
    ),
  );
  const option = el("label", "choice", context, "Add the context that explains its start");
  openPopover(anchor, "Download", el("div", "menu", ...choices), option, answer.element);
}

export function downloadButton(): HTMLElement {
  const opener = button(
    [icon("download"), "Download"],
    "Save this range as a trace",
    () => void openDownloads(opener).catch(report),
  );
  return opener;
}
