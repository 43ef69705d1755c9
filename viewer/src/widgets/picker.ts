// A list of things to tick, with a box to search it.
import { report } from "../api/client";
import { type Child, el, fill, textInput } from "../base/dom";
import { formatCount, oneLine } from "../base/format";
import { oneAtATime } from "../base/schedule";
import { setMember, type Signal } from "../base/signal";
import { openPopover } from "./dialog";

export const MOST_CHOICES = 300;

export interface Choice {
  label: string;
  note?: string;
  isChosen: boolean;
  choose(isChosen: boolean): void;
}

export interface Found {
  choices: Choice[];
  /** How many match, if that is more than are given. */
  total?: number;
}

export function memberChoice(list: Signal<string[]>, item: string, label: string, note = "") {
  const choose = (isChosen: boolean) => setMember(list, item, isChosen);
  return { label, note, isChosen: list.value.includes(item), choose } satisfies Choice;
}

export function matching(choices: Choice[], search: string): Found {
  const wanted = search.toLowerCase();
  return { choices: choices.filter((choice) => choice.label.toLowerCase().includes(wanted)) };
}

function choiceLine(choice: Choice): HTMLElement {
  const box = el("input", { type: "checkbox", checked: choice.isChosen });
  box.onchange = () => choice.choose(box.checked);
  const name = el("span", "name", oneLine(choice.label));
  return el("label", "choice", box, name, el("span", "note", choice.note));
}

/** Up and down go through the box and the choices; Enter ticks, in the box the first choice. */
function steer(event: KeyboardEvent, inputs: HTMLInputElement[]): void {
  const at = inputs.indexOf(event.target as HTMLInputElement);
  if (event.key === "ArrowDown") inputs[at + 1]?.focus();
  else if (event.key === "ArrowUp") inputs[at - 1]?.focus();
  else if (event.key === "Enter" && at >= 0) inputs[Math.max(at, 1)]?.click();
  else return;
  event.preventDefault();
}

export class Picker {
  private readonly list = el("div", "choices");
  private readonly search: HTMLInputElement;
  readonly refresh = oneAtATime(() => this.load(), report);

  constructor(
    private readonly label: string,
    private readonly find: (search: string) => Found | Promise<Found>,
  ) {
    this.search = textInput(`Search ${label}`, `Search ${label}`);
    this.search.autofocus = true;
    this.search.oninput = this.refresh;
  }

  open(anchor: Element, heading?: Child): void {
    const body = el("div", "picker", heading, this.search, this.list);
    body.onkeydown = (event) => steer(event, [...body.querySelectorAll("input")]);
    openPopover(anchor, this.label, body);
    this.refresh();
  }

  private async load(): Promise<void> {
    const { choices, total = choices.length } = await this.find(this.search.value.trim());
    const shown = choices.slice(0, MOST_CHOICES);
    const left = total - shown.length;
    fill(
      this.list,
      ...shown.map(choiceLine),
      left > 0 && el("p", "note", `${formatCount(left)} more. Type to narrow the list.`),
      !total && el("p", "note", "Nothing matches."),
    );
  }
}
