// Paints what lies over the tracks: arrows, outlines, markers, and the end of what is indexed.
import type { Row } from "../api/types";
import type { Scale } from "../base/range";
import type { Pen } from "../base/surface";
import { machineOf } from "../state/lanes";
import { chosenEvent, type PlacedSpan } from "../state/selection";
import { palette } from "../state/theme";
import { status } from "../state/trace";
import { view } from "../state/view";
import { markedRange } from "../state/window";
import { Projection } from "./paint_lanes";
import type { Scene } from "./pictures";
import type { Band, Placed } from "./viewport";

const HEAD = 4;
/** More would hide the lanes, so those with the most wake-ups go without. */
const MOST_ARROWS = 48;

function middle({ track, y }: Placed): number {
  return y + track.padding + track.rowHeight / 2;
}

function visibleTracks(bands: Band[]): Map<string | undefined, Placed> {
  const isInside = (band: Band, y: number) => y > band.top && y < band.bottom;
  const all = bands.flatMap((band) =>
    band.placed.filter((placed) => isInside(band, middle(placed))),
  );
  return new Map(all.map((placed) => [placed.track.id, placed]));
}

function paintArrow(pen: Pen, x: number, from: Placed | undefined, to: Placed): void {
  const direction = from && from.y > to.y ? -1 : 1;
  const tip = middle(to) - direction * (to.track.rowHeight / 2 - HEAD);
  pen.beginPath();
  pen.moveTo(x + 0.5, tip);
  pen.lineTo(x + 0.5 - HEAD + 1, tip - direction * (HEAD + 2));
  pen.lineTo(x + 0.5 + HEAD - 1, tip - direction * (HEAD + 2));
  pen.fill();
  if (!from || from === to) return;
  pen.fillRect(x, middle(from), 1, tip - middle(from));
  pen.fillRect(x - 1, middle(from) - 1, 3, 3);
}

export function paintArrows(pen: Pen, screen: Scale, bands: Band[], scene: Scene): void {
  const [to, tracks] = [new Projection(scene.scale, screen), visibleTracks(bands)];
  const shown = scene.arrows.filter(({ x }) => to.x(x) >= 0 && to.x(x) < screen.width);
  const byLane = [...tracks.keys()].map((id) => shown.filter((arrow) => arrow.to === id));
  let room = MOST_ARROWS;
  pen.fillStyle = palette.value.text;
  pen.globalAlpha = 0.3;
  for (const arrows of byLane.sort((a, b) => a.length - b.length)) {
    room -= arrows.length;
    if (room < 0) break;
    for (const { x, from, to: id } of arrows)
      paintArrow(pen, to.visibleX(x), tracks.get(from), tracks.get(id)!);
  }
  pen.globalAlpha = 1;
}

/** With the arrow from its waker, if it has one. */
export function paintOutline(
  pen: Pen,
  screen: Scale,
  bands: Band[],
  span: PlacedSpan | null,
  width: number,
): void {
  const tracks = visibleTracks(bands);
  const placed = span && tracks.get(span.lane);
  if (!placed) return;
  const { track, y } = placed;
  const [left, right] = [screen.nearX(span.range.begin), screen.nearX(span.range.end)];
  pen.strokeStyle = pen.fillStyle = palette.value.text;
  pen.lineWidth = width;
  const top = y + track.padding + span.row * track.rowHeight;
  pen.strokeRect(
    left - width / 2,
    top - width / 2,
    Math.max(right - left, 1) + width,
    track.rowHeight + width,
  );
  if (!span.waker) return;
  const cpuLane = `cpu.${track.lane?.machine}.${span.waker.cpu}`;
  const from = tracks.get(span.waker.lane ?? cpuLane) ?? tracks.get(cpuLane);
  paintArrow(pen, screen.nearX(BigInt(span.waker.time)), from, placed);
}

function owns({ track: { lane } }: Placed, row: Row): boolean {
  if (lane?.machine !== machineOf(row)) return false;
  return lane.kind === "cpu" ? lane.cpu === row.cpu : lane.kind === "task" && lane.tid === row.tid;
}

/** A line at its time, and a dot on its CPU and its task. */
export function paintChosenEvent(pen: Pen, screen: Scale, bands: Band[], height: number): void {
  const row = chosenEvent.value?.row;
  if (!row) return;
  const x = screen.nearX(BigInt(row.time));
  pen.fillStyle = palette.value.accent;
  pen.strokeStyle = palette.value.panel;
  pen.lineWidth = 1.5;
  pen.fillRect(x, 0, 1, height);
  for (const placed of visibleTracks(bands).values()) {
    if (!owns(placed, row)) continue;
    pen.beginPath();
    pen.arc(x + 0.5, middle(placed), 4, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }
}

export function markers() {
  return [
    { name: "A", time: view.markerA, color: palette.value.a },
    { name: "B", time: view.markerB, color: palette.value.b },
  ];
}

export function paintMarkedRange(pen: Pen, screen: Scale, height: number): void {
  const range = markedRange();
  if (!range) return;
  const left = screen.nearX(range.begin);
  pen.fillStyle = palette.value.accent;
  pen.globalAlpha = 0.07;
  pen.fillRect(left, 0, screen.nearX(range.end) - left, height);
  pen.globalAlpha = 1;
}

export function paintMarkers(pen: Pen, screen: Scale, height: number): void {
  for (const { time, color } of markers()) {
    pen.fillStyle = color;
    if (time.value !== null) pen.fillRect(screen.nearX(time.value), 0, 1, height);
  }
}

export function paintUnindexed(pen: Pen, screen: Scale, height: number): void {
  if (!status.value?.reached || status.value.complete) return;
  const left = Math.max(screen.nearX(BigInt(status.value.reached)), 0);
  pen.fillStyle = palette.value.raised;
  pen.globalAlpha = 0.85;
  pen.fillRect(left, 0, screen.width, height);
  pen.globalAlpha = 1;
  pen.fillStyle = palette.value.faint;
  pen.fillText("Still being indexed…", left + 12, height / 2);
}
