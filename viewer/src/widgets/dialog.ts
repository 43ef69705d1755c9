// Dialogs, which hold the keyboard until Escape or a click outside closes them.
import { type Child, el } from "../base/dom";
import { iconButton } from "../base/icons";
import { clamp } from "../base/range";

const GAP = 6;

function open(className: string, label: string, content: Child[]): HTMLDialogElement {
  const dialog = el("dialog", { className, ariaLabel: label }, el("div", "content", ...content));
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function openSheet(title: string, ...content: Child[]): void {
  const close = iconButton("close", "Close", () => dialog.close());
  const dialog = open("sheet", title, [el("header", {}, el("h2", {}, title), close), ...content]);
}

/** Opens on the side of `anchor` that has more room. */
export function openPopover(anchor: Element, label: string, ...content: Child[]): void {
  const dialog = open("popover", label, content);
  const box = anchor.getBoundingClientRect();
  const below = innerHeight - box.bottom;
  dialog.style.left = `${clamp(box.left, GAP, innerWidth - dialog.offsetWidth - GAP)}px`;
  if (below >= box.top) dialog.style.top = `${box.bottom + GAP}px`;
  else dialog.style.bottom = `${innerHeight - box.top + GAP}px`;
  dialog.style.setProperty("--room", `${Math.max(below, box.top) - 3 * GAP}px`);
}
