// What the wheel and the pointer do to the window and the markers, on any canvas that shows time.
import { drag, wheelDistance } from "../base/dom";
import { clamp, Scale } from "../base/range";
import type { Signal } from "../base/signal";
import type { Surface } from "../base/surface";
import { view } from "../state/view";
import { currentWindow, pan, zoom } from "../state/window";

const ZOOM_PER_PIXEL = 0.0025;
/** A press that moves less than this is a click. */
const SLOP = 4;

export function screenOf(surface: Surface): Scale {
  return new Scale(currentWindow(), surface.width);
}

export function timeAt(surface: Surface, event: MouseEvent): bigint {
  return screenOf(surface).time(clamp(surface.point(event).x, 0, surface.width));
}

/** The wheel zooms about `anchor`; sideways, or with Shift, it pans. */
export function zoomByWheel(surface: Surface, anchor = (x: number) => x / surface.width): void {
  const turn = (event: WheelEvent) => {
    const { x, y } = wheelDistance(event);
    event.preventDefault();
    if (event.shiftKey || Math.abs(x) > Math.abs(y)) pan((x || y) / surface.width);
    else zoom(Math.exp(y * ZOOM_PER_PIXEL), anchor(surface.point(event).x));
  };
  surface.canvas.addEventListener("wheel", turn, { passive: false });
}

export function dragOrClick(
  start: PointerEvent,
  move: (event: PointerEvent) => void,
  click: (event: PointerEvent) => void,
): void {
  let hasMoved = false;
  const follow = (event: PointerEvent) => {
    hasMoved ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) >= SLOP;
    if (hasMoved) move(event);
  };
  drag(start, follow, (event) => !hasMoved && event.type === "pointerup" && click(event));
}

/** A drag goes from marker A to marker B; a click sets only `marker`. */
export function markByPointer(
  surface: Surface,
  start: PointerEvent,
  marker: Signal<bigint | null>,
): void {
  const first = timeAt(surface, start);
  const move = (event: PointerEvent) => {
    view.markerA.set(first);
    view.markerB.set(timeAt(surface, event));
  };
  dragOrClick(start, move, () => marker.set(first));
}
