// The bar at the top: what is open, how far indexing is, what is wrong with it, and where to go.
import { report } from "../api/client";
import type { Source, Status } from "../api/types";
import { button, el, fill, onEnter, textInput } from "../base/dom";
import { oneLine, plural } from "../base/format";
import { icon, iconButton } from "../base/icons";
import { length } from "../base/range";
import { watch } from "../base/signal";
import { goTo } from "../state/selection";
import { switchTheme } from "../state/theme";
import { extent, showDuration, status } from "../state/trace";
import { view } from "../state/view";
import { openSheet } from "../widgets/dialog";
import { warnings } from "../widgets/result";
import { factList } from "../widgets/tooltip";

function lossText({ losses }: Status): string {
  if (!losses.events) return `Events lost in ${plural(losses.places, "place")}`;
  return `${losses.uncounted ? "Over " : ""}${plural(losses.events, "event")} lost`;
}

function sourceSection(source: Source): HTMLElement {
  const clocks = new Set(source.instances.map(({ clock }) => clock ?? ""));
  const events = source.instances.reduce((sum, instance) => sum + instance.events, 0);
  return el(
    "section",
    {},
    el("h3", {}, oneLine(source.name)),
    factList([
      ["Path", oneLine(source.path)],
      ["Format", source.format],
      ["Machine", source.machine],
      ["Clock", [...clocks].join(", ")],
      ["Size", plural(events, "event")],
    ]),
    ...[source.damage ?? [], source.notices].flat().map((note) => warnings([note])),
  );
}

function openTraces(): void {
  const now = status.value;
  if (now)
    openSheet(
      "Traces",
      now.losses.places > 0 && warnings([`${lossText(now)}.`]),
      ...now.sources.map(sourceSection),
    );
}

function alerts(now: Status): HTMLElement[] {
  const notices = now.sources.flatMap((source) => source.notices).length;
  const texts = [
    now.losses.places > 0 && lossText(now),
    now.sources.some((source) => source.damage) && "Damaged",
    notices > 0 && plural(notices, "notice"),
  ];
  const chip = (text: string) =>
    Object.assign(button([icon("warning"), text], "", openTraces), { className: "chip" });
  return texts.filter((text) => text !== false).map(chip);
}

function summary(): HTMLElement {
  const names = Object.assign(button("", "About the traces", openTraces), {
    className: "plain names",
  });
  const [facts, chips] = [el("span", "note"), el("span", "chips")];
  const progress = el("progress", { ariaLabel: "Indexing" });
  const indexing = el("span", { className: "indexing", hidden: true }, "Indexing", progress);
  watch([status], () => {
    const now = status.value;
    if (!now) return;
    names.textContent = oneLine(now.sources.map(({ name }) => name).join(", "));
    document.title = `${names.textContent} – tracelathe`;
    const span = showDuration(length(extent())) + (now.unit === "ns" ? "" : " counts");
    const size = [span, plural(now.cpus.length, "CPU")];
    facts.textContent = [plural(now.events, "event"), ...(now.rows ? size : [])].join(" · ");
    fill(chips, ...alerts(now));
    indexing.hidden = now.complete;
    progress.value = now.progress;
  });
  return el("div", "summary", names, facts, chips, indexing);
}

export function goToBox(): HTMLInputElement {
  const input = textInput("Go to a time or row", "Go to 25.3, +100ms, 40% or #row", "go-to");
  onEnter(input, () => {
    const text = input.value.trim();
    if (!text) return;
    view.tab.set("events");
    goTo(text.startsWith("#") ? { index: text.slice(1).replaceAll(",", "") } : { at: text }).then(
      () => input.blur(),
      report,
    );
  });
  return input;
}

export function topBar(goToInput: HTMLElement, openHelp: () => void): HTMLElement {
  return el(
    "header",
    "top-bar",
    el("h1", {}, el("img", { src: "icon.svg", alt: "" }), "tracelathe"),
    summary(),
    goToInput,
    iconButton("theme", "Switch between light and dark (T)", switchTheme),
    iconButton("help", "Help (?)", openHelp),
  );
}
