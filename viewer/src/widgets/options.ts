// A row of buttons of which one is pressed.
import { button, el } from "../base/dom";
import { type Signal, watch } from "../base/signal";

/** `options` maps values to labels. */
export function segments(label: string, chosen: Signal<string>, options: Record<string, string>) {
  const buttons = Object.entries(options).map(([value, text]) => {
    const segment = button(text, "", () => chosen.set(value));
    watch([chosen], () => (segment.ariaPressed = String(chosen.value === value)));
    return segment;
  });
  return el("div", { className: "segments", role: "group", ariaLabel: label }, ...buttons);
}

export function select(label: string, chosen: Signal<string>, options: Record<string, string>) {
  const items = Object.entries(options).map(([value, text]) => el("option", { value }, text));
  const menu = el("select", { ariaLabel: label, title: label }, ...items);
  menu.onchange = () => chosen.set(menu.value);
  watch([chosen], () => (menu.value = chosen.value));
  return menu;
}
