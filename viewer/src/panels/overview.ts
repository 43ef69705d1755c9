// The strip that shows the whole of the traces, and the window in them.
import { get, report } from "../api/client";
import type { Overview } from "../api/types";
import { css, DENSITY_COLOR } from "../base/colors";
import { onPress } from "../base/dom";
import { between, later, Scale, shifted } from "../base/range";
import { oneAtATime } from "../base/schedule";
import { onChange } from "../base/signal";
import { type Pen, Surface } from "../base/surface";
import { palette } from "../state/theme";
import { extent, status } from "../state/trace";
import { view } from "../state/view";
import { centerOn, currentWindow, MARKERS, setWindow } from "../state/window";
import { dragOrClick, zoomByWheel } from "../timeline/gestures";
import { paintGaps, Projection } from "../timeline/paint_lanes";
import { paintMarkers } from "../timeline/paint_marks";

const BAR_WIDTH = 2;
const GRIP = 5;

type Part = "begin" | "end" | "inside" | "outside";
const CURSORS: Record<Part, string> = {
  begin: "ew-resize",
  end: "ew-resize",
  inside: "grab",
  outside: "crosshair",
};

export class OverviewStrip {
  private readonly load = oneAtATime(() => this.fetch(), report);
  private readonly surface = new Surface("overview", (pen) => this.paint(pen), this.load);
  readonly element = this.surface.canvas;
  private data: (Overview & { scale: Scale }) | null = null;

  constructor() {
    this.element.title = "Events (grey) and CPU use (blue). Drag to choose the window.";
    onPress(this.element, (event) => this.press(event));
    this.element.onpointermove = (event) =>
      (this.element.style.cursor = CURSORS[this.partAt(event)]);
    this.element.ondblclick = () => view.window.set(null);
    zoomByWheel(this.surface, () => 0.5);
    status.onChange(this.load);
    onChange([view.window, ...MARKERS, palette], this.surface.repaint);
  }

  private get scale(): Scale {
    return new Scale(extent(), this.surface.width);
  }

  private async fetch(): Promise<void> {
    const scale = new Scale(extent(), Math.ceil(this.surface.width / BAR_WIDTH));
    if (!scale.width) return;
    this.data = { ...(await get("overview", { ...scale.range, width: scale.width })), scale };
    this.surface.repaint();
  }

  private paintBars(
    pen: Pen,
    to: Projection,
    shares: number[],
    color: string,
    opacity: number,
  ): void {
    const { height } = this.surface;
    pen.fillStyle = color;
    pen.globalAlpha = opacity;
    shares.forEach((share, bar) => {
      const left = to.visibleX(bar);
      if (share)
        pen.fillRect(left, height, to.visibleX(bar + 1) - left, -Math.ceil(share * (height - 6)));
    });
    pen.globalAlpha = 1;
  }

  private paint(pen: Pen): void {
    const { data, scale } = this;
    const { width, height } = this.surface;
    if (data) {
      const to = new Projection(data.scale, scale);
      const most = Math.max(...data.counts, 1);
      this.paintBars(
        pen,
        to,
        data.busy.map((percent) => percent / 100),
        palette.value.accent,
        0.3,
      );
      this.paintBars(
        pen,
        to,
        data.counts.map((count) => count / most),
        css(DENSITY_COLOR),
        0.7,
      );
      paintGaps(pen, to, data.silent, palette.value.faint, 0, height);
      paintGaps(pen, to, data.lost, palette.value.danger, 0, height);
    }
    paintMarkers(pen, scale, height);
    if (!view.window.value) return;
    const [left, right] = [scale.nearX(currentWindow().begin), scale.nearX(currentWindow().end)];
    pen.fillStyle = palette.value.raised;
    pen.globalAlpha = 0.5;
    pen.fillRect(0, 0, left, height);
    pen.fillRect(right, 0, width, height);
    pen.globalAlpha = 1;
    pen.strokeStyle = pen.fillStyle = palette.value.accent;
    pen.strokeRect(left + 0.5, 0.5, Math.max(right - left - 1, 1), height - 1);
    for (const x of [left - 2, right - 1]) pen.fillRect(x, height / 2 - 7, 3, 14);
  }

  private partAt(event: MouseEvent): Part {
    const { x } = this.surface.point(event);
    const [left, right] = [this.scale.x(currentWindow().begin), this.scale.x(currentWindow().end)];
    if (!view.window.value || x < left - GRIP || x > right + GRIP) return "outside";
    if (right - left < 3 * GRIP) return "inside";
    return x < left + GRIP ? "begin" : x > right - GRIP ? "end" : "inside";
  }

  private press(start: PointerEvent): void {
    const [part, old, { scale }] = [this.partAt(start), currentWindow(), this];
    const first = scale.time(this.surface.point(start).x);
    const fixed = part === "begin" ? old.end : part === "end" ? old.begin : first;
    const move = (event: PointerEvent) => {
      const moved = (event.clientX - start.clientX) * scale.perPixel;
      setWindow(part === "inside" ? shifted(old, moved) : between(fixed, later(first, moved)));
    };
    dragOrClick(start, move, () => centerOn(first));
  }
}
