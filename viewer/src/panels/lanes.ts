// The lanes: their canvas, titles and scroll bar, and what the pointer does on them.
import { isConnected, report } from "../api/client";
import { el, onPress, wheelDistance } from "../base/dom";
import { contains, shifted } from "../base/range";
import { oneAtATime } from "../base/schedule";
import { onChange } from "../base/signal";
import { clipped, type Pen, Surface } from "../base/surface";
import { lanes, soughtLane } from "../state/lanes";
import {
  chooseInLane,
  chooseSpan,
  chosenEvent,
  chosenSpan,
  findSpan,
  type PlacedSpan,
} from "../state/selection";
import { palette } from "../state/theme";
import { showTime, status } from "../state/trace";
import { view } from "../state/view";
import { currentWindow, MARKERS, setWindow, zoomTo } from "../state/window";
import { dragOrClick, markByPointer, screenOf, timeAt, zoomByWheel } from "../timeline/gestures";
import { paintBand, paintGrid } from "../timeline/paint_lanes";
import * as marks from "../timeline/paint_marks";
import { Pictures } from "../timeline/pictures";
import { spanFacts, spanTitle } from "../timeline/span_facts";
import { Viewport } from "../timeline/viewport";
import { Scrollbar } from "../widgets/scrollbar";
import { hideTooltip, showTooltip } from "../widgets/tooltip";
import { LaneTitles } from "./lane_titles";

/** How many pixels from the pointer a span may be. */
const REACH = 3;

function covers(flat: number[] | undefined, x: number): boolean {
  return Boolean(flat?.some((left, at) => at % 2 === 0 && x >= left && x < left + flat[at + 1]!));
}

export class LanesPanel {
  readonly viewport = new Viewport();
  private readonly surface = new Surface(
    "lanes",
    (pen) => this.paint(pen),
    () => this.layOut(),
  );
  private readonly pictures = new Pictures(
    () => screenOf(this.surface),
    (margin) => this.viewport.tracks(margin),
    this.surface.repaint,
  );
  private readonly titles = [new LaneTitles(), new LaneTitles()] as const;
  private readonly scrollbar = new Scrollbar((offset) => this.viewport.scrollTo(offset));
  private readonly gutter = el("div", "lane-titles", ...this.titles.map(({ element }) => element));
  readonly element = el(
    "div",
    { className: "lanes-panel", tabIndex: 0, role: "group", ariaLabel: "Lanes" },
    this.gutter,
    this.surface.canvas,
    this.scrollbar.element,
  );
  private readonly hover = oneAtATime(() => this.describePointer(), report);
  private pointer: MouseEvent | null = null;
  private hovered: PlacedSpan | null = null;

  constructor() {
    const { canvas } = this.surface;
    onPress(canvas, (event) => this.press(event));
    canvas.onpointermove = (event) => this.point(event.buttons ? null : event);
    // Without the focus here, the arrow keys go on from the event that a click chose.
    canvas.onmousedown = (event) => event.preventDefault();
    canvas.onpointerleave = () => this.point(null);
    canvas.ondblclick = () => this.hovered && zoomTo(this.hovered.range);
    zoomByWheel(this.surface);
    for (const side of [this.gutter, this.scrollbar.element]) {
      side.addEventListener("wheel", (event) => this.scrollBy(wheelDistance(event).y), {
        passive: true,
      });
    }
    onChange([lanes, view.pinnedLanes, view.removedLanes, view.toggledLanes, soughtLane], () =>
      this.layOut(),
    );
    onChange([view.window, view.laneScroll, status, isConnected], () => this.move());
    onChange([...MARKERS, chosenEvent, chosenSpan, palette], this.surface.repaint);
  }

  /** From 0 to 1 across the window; null if the pointer is elsewhere. */
  get pointerShare(): number | null {
    return this.pointer && this.surface.point(this.pointer).x / this.surface.width;
  }

  get pointerTime(): bigint | null {
    return this.pointer && timeAt(this.surface, this.pointer);
  }

  scrollBy(pixels: number): void {
    this.viewport.scrollTo(this.viewport.scroll + pixels);
  }

  private layOut(): void {
    this.viewport.height = this.surface.height;
    this.viewport.layOut();
    if (soughtLane.value && this.viewport.reveal(soughtLane.value)) soughtLane.set(null);
    this.move();
  }

  private move(): void {
    this.element.ariaBusy = "true";
    this.surface.repaint();
    this.pictures.refresh();
    if (this.pointer) this.hover();
  }

  private paint(pen: Pen): void {
    const { viewport, surface } = this;
    const [screen, bands, { scene }] = [screenOf(surface), viewport.bands(), this.pictures];
    paintGrid(pen, screen, surface.height);
    marks.paintMarkedRange(pen, screen, surface.height);
    bands.forEach((band, number) => {
      clipped(pen, band.top, band.bottom, () => paintBand(pen, screen, band, scene));
      this.titles[number]?.show(band);
    });
    pen.fillStyle = palette.value.faint;
    if (viewport.pinnedHeight) pen.fillRect(0, viewport.pinnedHeight - 1, surface.width, 1);
    marks.paintUnindexed(pen, screen, surface.height);
    marks.paintMarkers(pen, screen, surface.height);
    if (scene) marks.paintArrows(pen, screen, bands, scene);
    marks.paintOutline(pen, screen, bands, this.hovered, 1);
    marks.paintOutline(pen, screen, bands, chosenSpan.value, 2);
    marks.paintChosenEvent(pen, screen, bands, surface.height);
    this.scrollbar.show(viewport.scroll, viewport.room, viewport.contentHeight);
    this.element.ariaBusy = String(!this.pictures.isSettled);
  }

  private press(start: PointerEvent): void {
    (document.activeElement as HTMLElement | null)?.blur();
    if (start.shiftKey) return markByPointer(this.surface, start, view.markerB);
    const [{ range, perPixel }, { scroll }] = [screenOf(this.surface), this.viewport];
    const move = (event: PointerEvent) => {
      setWindow(shifted(range, (start.clientX - event.clientX) * perPixel));
      this.viewport.scrollTo(scroll + start.clientY - event.clientY);
    };
    dragOrClick(start, move, () => void this.choose(start).catch(report));
  }

  private async lookAt(event: MouseEvent) {
    const found = this.viewport.at(this.surface.point(event).y);
    if (!found?.track.lane) return null;
    const time = timeAt(this.surface, event);
    const span = await findSpan(
      found.track.id,
      found.row,
      time,
      REACH * screenOf(this.surface).perPixel,
    );
    return { lane: found.track.lane, time, span };
  }

  private async choose(event: MouseEvent): Promise<void> {
    const found = await this.lookAt(event);
    if (!found) return;
    const { lane, span, time } = found;
    if (span) chooseSpan(span.lane, span.row, span.range.begin);
    else view.span.set("");
    const startsInSight = span && contains(currentWindow(), span.range.begin);
    await chooseInLane(startsInSight ? span.range.begin : time, lane);
  }

  private point(event: MouseEvent | null): void {
    if (!event && !this.pointer) return;
    this.pointer = event;
    this.hover();
  }

  /** Why there are no events at this place, if that is known. */
  private gapAt(lane: string, time: bigint): string | null {
    const { scene } = this.pictures;
    if (!scene) return null;
    const x = scene.scale.x(time);
    if (covers(scene.tiles.get(lane)?.picture.lost, x)) return "Events were lost here";
    return covers(scene.silent, x) ? "No CPU logged anything here" : null;
  }

  private async describePointer(): Promise<void> {
    const found = this.pointer && isConnected.value ? await this.lookAt(this.pointer) : null;
    const gap = found && this.gapAt(found.lane.id, found.time);
    const { pointer } = this;
    this.hovered = (pointer && found?.span) ?? null;
    this.surface.repaint();
    if (!pointer || !found) hideTooltip();
    else if (found.span)
      showTooltip(pointer, spanTitle(found.span), [...spanFacts(found.span), ["Note", gap]]);
    else if (gap) showTooltip(pointer, gap, [["Time", showTime(found.time)]]);
    else hideTooltip();
  }
}
