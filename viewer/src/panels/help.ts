// The overlay that lists the keys, the gestures and the colours.
import { css, IRQ_COLOR, type Rgb, SOFTIRQ_COLOR, STATE_COLORS } from "../base/colors";
import { el } from "../base/dom";
import { openSheet } from "../widgets/dialog";

/** `steps` is 1 for a press, and a fraction in each frame while a smooth key is held. */
export type Action = (steps: number) => void;

export interface Shortcut {
  help: string;
  keys: Record<string, Action>;
  isSmooth?: boolean;
}

/** By the title of their group. */
export type Shortcuts = Record<string, Shortcut[]>;

const GESTURES: [string, string][] = [
  ["Wheel", "Zoom; over the titles, scroll"],
  ["Drag", "Pan and scroll"],
  ["Shift+drag", "Mark a range, as on the ruler"],
  ["Click", "Choose a span and its event"],
  ["Double click", "Zoom to a span"],
];
const KEY_NAMES: Record<string, string> = {
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
  Escape: "Esc",
  PageUp: "PgUp",
  PageDown: "PgDn",
  N: "Shift+N",
};

function section(title: string, entries: [Node[], string][]): HTMLElement {
  const lines = entries.flatMap(([keys, help]) => [el("dt", {}, ...keys), el("dd", {}, help)]);
  return el("section", {}, el("h3", {}, title), el("dl", {}, ...lines));
}

function keyCap(key: string): HTMLElement {
  return el("kbd", {}, KEY_NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key));
}

function swatch(name: string, color?: Rgb): Node[] {
  const element = el("span", `swatch ${name}`);
  if (color) element.style.background = css(color);
  return [element];
}

function legend(): HTMLElement {
  const colors = { ...STATE_COLORS, IRQ: IRQ_COLOR, softirq: SOFTIRQ_COLOR };
  return section("Colours", [
    ...Object.entries(colors).map(([name, color]): [Node[], string] => [swatch(name, color), name]),
    [swatch("lost"), "events were lost"],
    [swatch("silent"), "no CPU logged anything"],
  ]);
}

export function openHelp(shortcuts: Shortcuts): void {
  const keys = Object.entries(shortcuts).map(([title, group]) =>
    section(
      title,
      group.map(({ help, keys }) => [Object.keys(keys).map(keyCap), help]),
    ),
  );
  const pointer = section(
    "Pointer",
    GESTURES.map(([gesture, help]) => [[keyCap(gesture)], help]),
  );
  openSheet("Keys and gestures", el("div", "key-help", ...keys, pointer, legend()));
}
