// A canvas that fills its place, is sharp on any screen, and is painted at most once a frame.
import { el } from "./dom";
import { oncePerFrame } from "./schedule";

export type Pen = CanvasRenderingContext2D;

/** Setting a size frees the pixels, even if it is the same. */
export function resize(canvas: HTMLCanvasElement, width: number, height: number): void {
  if (canvas.width !== width) canvas.width = width;
  if (canvas.height !== height) canvas.height = height;
}

export class Surface {
  readonly canvas: HTMLCanvasElement;
  readonly repaint = oncePerFrame(() => this.paintNow());
  width = 0;
  height = 0;

  constructor(
    className: string,
    private readonly paint: (pen: Pen) => void,
    resized?: () => void,
  ) {
    this.canvas = el("canvas", className);
    new ResizeObserver(() => {
      this.width = this.canvas.clientWidth;
      this.height = this.canvas.clientHeight;
      resized?.();
      this.paintNow();
    }).observe(this.canvas);
  }

  /** Where the pointer is, from the top left corner. */
  point(event: MouseEvent): { x: number; y: number } {
    const box = this.canvas.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  }

  private paintNow(): void {
    const { canvas } = this;
    const pen = canvas.getContext("2d");
    if (!pen || !this.width || !this.height) return;
    const width = Math.round(this.width * devicePixelRatio);
    const height = Math.round(this.height * devicePixelRatio);
    resize(canvas, width, height);
    pen.save();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.clearRect(0, 0, this.width, this.height);
    pen.font = "11px Inter, system-ui, sans-serif";
    pen.textBaseline = "middle";
    pen.imageSmoothingEnabled = false;
    this.paint(pen);
    pen.restore();
  }
}

export function clipped(pen: Pen, top: number, bottom: number, paint: () => void): void {
  pen.save();
  pen.beginPath();
  pen.rect(0, top, pen.canvas.clientWidth, bottom - top);
  pen.clip();
  paint();
  pen.restore();
}

const MOST_WIDTHS = 10_000;
const widths = new Map<string, number>();

/** Writes as much of `text` as fits, if that is enough to read. */
export function writeFitted(pen: Pen, text: string, x: number, y: number, room: number): void {
  if (widths.size > MOST_WIDTHS) widths.clear();
  const width = widths.get(text) ?? pen.measureText(text).width;
  widths.set(text, width);
  const kept = Math.floor((text.length * room) / width) - 2;
  if (width <= room) pen.fillText(text, x, y);
  else if (kept >= 2) pen.fillText(`${text.slice(0, kept)}…`, x, y, room);
}
