// Turns a lane's picture into an image, once, so that a frame costs one copy for each row and not
// one rectangle for each span.
import type { Label, LanePicture } from "../api/types";
import * as colors from "../base/colors";
import { clamp } from "../base/range";
import { resize } from "../base/surface";
import type { Track } from "./layout";

const SLEEP_OPACITY = 0.14;
/** Spans at least this wide end in a seam. */
const SEAM_WIDTH = 4;

export function labelColor(label: Label): colors.Rgb {
  if (label.kind === "task") return colors.taskColor(label.tid ?? 0);
  if (label.kind === "irq") return colors.IRQ_COLOR;
  if (label.kind === "softirq") return colors.SOFTIRQ_COLOR;
  return (
    (label.kind === "state" && colors.STATE_COLORS[label.text]) || colors.nameColor(label.text)
  );
}

export function isSleep(label: Label): boolean {
  return label.kind === "state" && label.text === "sleeping";
}

function put(image: ImageData, x: number, y: number, color: colors.Rgb, opacity: number): void {
  const { data } = image;
  const at = 4 * (y * image.width + x);
  data[at] = color[0];
  data[at + 1] = color[1];
  data[at + 2] = color[2];
  data[at + 3] = 255 * opacity;
}

/** One line of pixels for each row. */
function drawSpans(
  image: ImageData,
  rows: number[][],
  labels: Label[],
  paints: colors.Rgb[],
): void {
  rows.slice(0, image.height).forEach((spans, y) => {
    for (let at = 0; at < spans.length; at += 4) {
      const [x, width, label, fill] = [spans[at]!, spans[at + 1]!, spans[at + 2]!, spans[at + 3]!];
      const color = paints[label]!;
      const opacity = isSleep(labels[label]!) ? SLEEP_OPACITY : fill ? 0.5 + 0.005 * fill : 1;
      for (let step = 0; step < width; step++) put(image, x + step, y, color, opacity);
      if (!fill && width >= SEAM_WIDTH) put(image, x + width - 1, y, color, opacity * 0.45);
    }
  });
}

/** The square root keeps quiet stretches visible beside bursts. */
function drawDensity(image: ImageData, counts: number[]): void {
  const most = Math.max(...counts, 1);
  counts.forEach((count, x) => {
    const height = count && Math.ceil(image.height * (0.2 + 0.8 * Math.sqrt(count / most)));
    for (let y = Math.max(image.height - height, 0); y < image.height; y++) {
      put(image, x, y, colors.DENSITY_COLOR, 0.85);
    }
  });
}

function drawCounter(image: ImageData, { steps = [], min = 0, max = 0 }: LanePicture): void {
  const [floor, last] = [Math.min(Number(min), 0), image.height - 1];
  const heightOf = (value = 0) => (value - floor) / (Number(max) - floor || 1);
  const yOf = (value?: number) => clamp(Math.round(last * (1 - heightOf(value))), 0, last);
  for (let at = 0; at < steps.length; at += 5) {
    const [left, width, low, high] = [
      steps[at]!,
      steps[at + 1]!,
      yOf(steps[at + 2]),
      yOf(steps[at + 3]),
    ];
    for (let x = left; x < left + width; x++) {
      for (let y = high; y <= last; y++)
        put(image, x, y, colors.COUNTER_COLOR, y === high ? 1 : y <= low ? 0.6 : 0.3);
    }
  }
}

let pixels = new Uint8ClampedArray();

/** All share one buffer: garbage of this size would outrun the collector while the user zooms. */
function blankImage(width: number, height: number): ImageData {
  const size = 4 * width * height;
  if (pixels.length < size) pixels = new Uint8ClampedArray(size);
  return new ImageData(pixels.subarray(0, size).fill(0), width, height);
}

/** `paints` has the colour of each label. */
export function drawBitmap(
  canvas: HTMLCanvasElement,
  track: Track,
  width: number,
  picture: LanePicture,
  labels: Label[],
  paints: colors.Rgb[],
): void {
  const image = blankImage(width, picture.rows ? track.rows : track.rowHeight);
  if (picture.rows) drawSpans(image, picture.rows, labels, paints);
  else if (picture.counts) drawDensity(image, picture.counts);
  else drawCounter(image, picture);
  resize(canvas, width, image.height);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}
