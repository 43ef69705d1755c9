// Saves the marked range as a trace of its own.
import { get, report, request } from "../api/client";
import { button, type Child, el } from "../base/dom";
import { icon } from "../base/icons";
import { openPopover } from "../widgets/dialog";
import { Answer, rangeParameters } from "../widgets/query";
import { warnings } from "../widgets/result";

const KEPT_MILLISECONDS = 60_000;

/** Fetched, and not linked to, so that an error can be shown and the wait cancelled. */
async function save(
  to: string,
  file: string,
  context: boolean,
  signal: AbortSignal,
): Promise<Child[]> {
  const reply = await request(
    "download",
    { to, context: context ? 1 : null, ...rangeParameters() },
    signal,
  );
  const href = URL.createObjectURL(await reply.blob());
  el("a", { href, download: file }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MILLISECONDS);
  const notices = JSON.parse(
    decodeURIComponent(reply.headers.get("X-Notices") ?? "[]"),
  ) as string[];
  return [el("p", "note", `Saved as ${file}.`), warnings(notices)];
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
