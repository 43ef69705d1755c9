// The tab with the flame graph of the marked range. Callers are above what they call.
import { get } from "../api/client";
import type { Flame, FlameFrame } from "../api/types";
import { css, flameColor, TEXT_ON_COLOR } from "../base/colors";
import { button, type Child, el, textInput } from "../base/dom";
import { oneLine } from "../base/format";
import { onChange, watch } from "../base/signal";
import { type Pen, Surface, writeFitted } from "../base/surface";
import { view } from "../state/view";
import { MARKERS } from "../state/window";
import { notice } from "../widgets/notice";
import { select } from "../widgets/options";
import { Answer, rangeParameters, whenStale } from "../widgets/query";
import { warnings } from "../widgets/result";
import { formatCell } from "../widgets/result_table";
import { hideTooltip, showTooltip } from "../widgets/tooltip";

const ROW_HEIGHT = 18;
/** A canvas cannot be much higher. */
const MOST_ROWS = 400;
const FOUND_COLOR = "#d98bf5";
const WEIGHTS = {
  "": "Usual weight",
  samples: "Samples",
  "self-time": "Self time",
  events: "Events",
  "off-cpu": "Time off the CPU",
  bytes: "Bytes allocated",
};

interface Box {
  depth: number;
  start: number;
  weight: number;
  name: string;
  parent: Box | undefined;
  children: Box[];
}

function treeOf(frames: FlameFrame[]): Box[] {
  const path: Box[] = [];
  return frames.map(([depth, start, weight, name]) => {
    const parent = path[depth - 1];
    const box = { depth, start: Number(start), weight: Number(weight), name, parent, children: [] };
    parent?.children.push(box);
    return (path[depth] = box);
  });
}

function pathTo(box: Box): string[] {
  return box.parent ? [...pathTo(box.parent), box.name] : [];
}

function isFound(box: Box): boolean {
  const wanted = view.flameSearch.value.toLowerCase();
  return wanted !== "" && box.depth > 0 && box.name.toLowerCase().includes(wanted);
}

function foundWeight(box: Box): number {
  return isFound(box)
    ? box.weight
    : box.children.reduce((sum, child) => sum + foundWeight(child), 0);
}

export class FlameTab {
  private readonly answer = new Answer("flame-answer");
  private readonly surface = new Surface("flame", (pen) => this.paint(pen));
  private readonly caption = el("span", { className: "note caption", role: "status" });
  private readonly search = textInput("Highlight frames", "Highlight frames");
  private readonly reset = button("Reset zoom", "", () => view.flameZoom.set([]));
  readonly element = el(
    "div",
    "tab",
    el(
      "div",
      "toolbar",
      select("Weight", view.flameWeight, WEIGHTS),
      this.search,
      this.reset,
      this.caption,
    ),
    this.answer.element,
  );
  private flame: Flame | null = null;
  private boxes: Box[] = [];

  constructor() {
    const { canvas } = this.surface;
    Object.assign(canvas, {
      tabIndex: 0,
      role: "img",
      ariaLabel: "Flame graph; the arrow keys zoom",
    });
    canvas.onclick = (event) => this.zoomTo(this.boxAt(event));
    canvas.onpointermove = (event) => this.describe(event);
    canvas.onpointerleave = hideTooltip;
    canvas.onkeydown = (event) => this.steer(event);
    this.search.value = view.flameSearch.value;
    this.search.oninput = () => view.flameSearch.set(this.search.value);
    onChange([view.flameZoom, view.flameSearch], () => this.update());
    watch([view.flameZoom], () => (this.reset.disabled = !view.flameZoom.value.length));
    whenStale("flame", [view.flameWeight, ...MARKERS], () =>
      this.answer.ask((signal) => this.load(signal)),
    );
  }

  private async load(signal: AbortSignal): Promise<Child[]> {
    this.caption.textContent = "";
    this.flame = await get(
      "flame",
      { weight: view.flameWeight.value || null, ...rangeParameters() },
      signal,
    );
    this.boxes = treeOf(this.flame.frames).filter((box) => box.depth < MOST_ROWS);
    if (!this.boxes[0]?.weight) return [notice("There are no stacks in this range.")];
    const rows = 1 + this.boxes.reduce((deepest, box) => Math.max(deepest, box.depth), 0);
    this.surface.canvas.style.height = `${rows * ROW_HEIGHT}px`;
    this.update();
    return [warnings(this.flame.notices), this.surface.canvas];
  }

  /** The deepest frame of the address's path that exists. */
  private get zoomed(): Box | undefined {
    let box = this.boxes[0];
    for (const name of view.flameZoom.value) {
      const child = box?.children.find((other) => other.name === name);
      if (!child) break;
      box = child;
    }
    return box;
  }

  private zoomTo(box: Box | undefined): void {
    if (box) view.flameZoom.set(pathTo(box));
  }

  private amount(weight: number): string {
    const share = formatCell((100 * weight) / (this.boxes[0]?.weight || 1), "percent");
    return `${formatCell(weight, this.flame?.type ?? "count")} (${share})`;
  }

  private update(): void {
    const [root, { zoomed }] = [this.boxes[0], this];
    if (!root || !zoomed) return;
    const found = view.flameSearch.value && ` · highlighted: ${this.amount(foundWeight(root))}`;
    const shown = `${oneLine(zoomed.name)}: ${this.amount(zoomed.weight)}`;
    this.caption.textContent = `${this.flame?.title} · ${shown}${found}`;
    this.surface.repaint();
  }

  private paint(pen: Pen): void {
    const { zoomed } = this;
    if (!zoomed) return;
    const xOf = (weight: number) =>
      Math.round(((weight - zoomed.start) / zoomed.weight) * this.surface.width);
    for (const box of this.boxes) {
      const left = Math.max(xOf(box.start), 0);
      const width = Math.min(xOf(box.start + box.weight), this.surface.width) - left;
      if (width < 1) continue;
      pen.globalAlpha = box.depth < zoomed.depth ? 0.6 : 1;
      pen.fillStyle = isFound(box) ? FOUND_COLOR : css(flameColor(box.name));
      pen.fillRect(left, box.depth * ROW_HEIGHT, Math.max(width - 1, 1), ROW_HEIGHT - 1);
      pen.fillStyle = TEXT_ON_COLOR;
      if (width > 24)
        writeFitted(pen, oneLine(box.name), left + 4, (box.depth + 0.5) * ROW_HEIGHT, width - 8);
    }
  }

  private boxAt(event: MouseEvent): Box | undefined {
    const [{ x, y }, { zoomed }] = [this.surface.point(event), this];
    if (!zoomed) return undefined;
    const [depth, at] = [
      Math.floor(y / ROW_HEIGHT),
      zoomed.start + (x / this.surface.width) * zoomed.weight,
    ];
    return this.boxes.find(
      (box) => box.depth === depth && box.start <= at && at < box.start + box.weight,
    );
  }

  private describe(event: MouseEvent): void {
    const box = this.boxAt(event);
    if (!box) return hideTooltip();
    const self = box.children.reduce((rest, child) => rest - child.weight, box.weight);
    showTooltip(event, box.name, [
      ["Total", this.amount(box.weight)],
      ["Self", this.amount(self)],
    ]);
  }

  private steer(event: KeyboardEvent): void {
    const { zoomed } = this;
    const siblings = zoomed?.parent?.children ?? [];
    const targets: Record<string, Box | undefined> = {
      ArrowUp: zoomed?.parent,
      ArrowDown: [...(zoomed?.children ?? [])].sort((a, b) => b.weight - a.weight)[0],
      ArrowLeft: siblings[siblings.indexOf(zoomed!) - 1],
      ArrowRight: siblings[siblings.indexOf(zoomed!) + 1],
    };
    if (!(event.key in targets)) return;
    event.preventDefault();
    this.zoomTo(targets[event.key]);
  }
}
