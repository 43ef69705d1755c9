// The times above the lanes, with the markers' flags and their distance.
import { drag, onPress } from "../base/dom";
import { length, type Scale } from "../base/range";
import { onChange } from "../base/signal";
import { type Pen, Surface } from "../base/surface";
import { listedRange } from "../state/rows";
import { palette } from "../state/theme";
import { showDuration, status } from "../state/trace";
import { view } from "../state/view";
import { markedRange, MARKERS } from "../state/window";
import { markByPointer, screenOf, timeAt, zoomByWheel } from "../timeline/gestures";
import { markers } from "../timeline/paint_marks";
import { ticks } from "../timeline/ticks";

const FLAG = 15;
const FLAG_TOP = 19;

function paintTicks(pen: Pen, screen: Scale, height: number): void {
  for (const { x, label } of ticks(screen)) {
    pen.fillStyle = palette.value.line;
    pen.fillRect(x, 0, 1, height);
    pen.fillStyle = palette.value.faint;
    pen.fillText(label, x + 5, 10);
  }
}

function paintDistance(pen: Pen, screen: Scale): void {
  const range = markedRange();
  if (!range) return;
  const left = Math.max(screen.nearX(range.begin), 0);
  const right = Math.min(screen.nearX(range.end), screen.width);
  if (right < left) return;
  const text = showDuration(length(range));
  const width = pen.measureText(text).width + 10;
  const beside = right + FLAG + width < screen.width ? right + FLAG : left - FLAG - width;
  const x = right - left > width + 2 * FLAG ? (left + right - width) / 2 : beside;
  pen.fillStyle = palette.value.accent;
  pen.fillRect(left, FLAG_TOP + 7, right - left, 1);
  pen.fillStyle = palette.value.panel;
  pen.fillRect(x, FLAG_TOP, width, FLAG);
  pen.fillStyle = palette.value.accent;
  pen.fillText(text, x + 5, FLAG_TOP + 8);
}

function paintFlags(pen: Pen, screen: Scale, height: number): void {
  pen.textAlign = "center";
  for (const { name, time, color } of markers()) {
    if (time.value === null) continue;
    const x = screen.nearX(time.value);
    pen.fillStyle = color;
    pen.fillRect(x, FLAG_TOP, 1, height);
    pen.beginPath();
    pen.roundRect(x - 7, FLAG_TOP, FLAG, FLAG, 4);
    pen.fill();
    pen.fillStyle = palette.value.panel;
    pen.fillText(name, x + 0.5, FLAG_TOP + 8);
  }
}

/** Where the event list's visible rows are. */
function paintListed(pen: Pen, screen: Scale, height: number): void {
  const range = listedRange.value;
  if (!range) return;
  const left = screen.nearX(range.begin);
  pen.fillStyle = palette.value.accent;
  pen.fillRect(left - 1, height - 3, screen.nearX(range.end) - left + 3, 3);
}

function press(surface: Surface, start: PointerEvent): void {
  const { x } = surface.point(start);
  const isNear = (time: bigint | null) =>
    time !== null && Math.abs(screenOf(surface).x(time) - x) <= FLAG / 2;
  const held = MARKERS.find((marker) => isNear(marker.value));
  if (held) drag(start, (event) => held.set(timeAt(surface, event)));
  else markByPointer(surface, start, start.shiftKey ? view.markerB : view.markerA);
}

export function ruler(): HTMLElement {
  const surface = new Surface("ruler", (pen) => {
    const screen = screenOf(surface);
    paintTicks(pen, screen, surface.height);
    paintListed(pen, screen, surface.height);
    paintDistance(pen, screen);
    paintFlags(pen, screen, surface.height);
  });
  surface.canvas.title = "Drag to mark a range. Click for marker A, Shift-click for marker B.";
  onPress(surface.canvas, (event) => press(surface, event));
  zoomByWheel(surface);
  onChange([view.window, ...MARKERS, status, palette, listedRange], surface.repaint);
  return surface.canvas;
}
