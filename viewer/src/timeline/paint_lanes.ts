// Paints the tracks: their spans and charts, the names on them, and what is missing from them.
import type { Label, LanePicture } from "../api/types";
import { TEXT_ON_COLOR } from "../base/colors";
import { formatCount, oneLine } from "../base/format";
import { clamp, type Scale } from "../base/range";
import { type Pen, writeFitted } from "../base/surface";
import { palette } from "../state/theme";
import { isSleep } from "./bitmap";
import type { Scene, Tile } from "./pictures";
import { ticks } from "./ticks";
import type { Band, Placed } from "./viewport";

const NAMED_WIDTH = 26;
const LONGEST_NAME = 200;
const HATCH_STEP = 7;

/** From the pixels of a picture to those of the screen. */
export class Projection {
  readonly offset: number;
  readonly stretch: number;

  constructor(
    picture: Scale,
    readonly screen: Scale,
  ) {
    this.offset = Math.round(screen.x(picture.range.begin));
    this.stretch = picture.perPixel / screen.perPixel;
  }

  x(pixel: number): number {
    return this.offset + pixel * this.stretch;
  }

  visibleX(pixel: number): number {
    return clamp(Math.round(this.x(pixel)), 0, this.screen.width);
  }

  /** The visible parts of a flat list of x and width. */
  *stretches(flat: number[]): Generator<[left: number, width: number]> {
    for (let at = 0; at < flat.length; at += 2) {
      const [left, right] = [this.visibleX(flat[at]!), this.visibleX(flat[at]! + flat[at + 1]!)];
      if (right > 0 && left < this.screen.width) yield [left, Math.max(right - left, 1)];
    }
  }
}

const hatches = new Map<string, CanvasPattern | null>();

function hatchOf(pen: Pen, color: string): CanvasPattern | string {
  if (!hatches.has(color)) {
    const cell = new OffscreenCanvas(HATCH_STEP, HATCH_STEP);
    const cellPen = cell.getContext("2d")!;
    cellPen.fillStyle = color;
    for (let x = 0; x < HATCH_STEP; x++) cellPen.fillRect(x, HATCH_STEP - 1 - x, 1, 1);
    hatches.set(color, pen.createPattern(cell, "repeat"));
  }
  return hatches.get(color) ?? color;
}

/** Marks the stretches in which events are missing. */
export function paintGaps(
  pen: Pen,
  to: Projection,
  gaps: number[],
  color: string,
  top: number,
  height: number,
): void {
  for (const [left, width] of to.stretches(gaps)) {
    pen.fillStyle = color;
    pen.globalAlpha = width < 3 && color === palette.value.danger ? 0.8 : 0.12;
    pen.fillRect(left, top, width, height);
    pen.fillStyle = hatchOf(pen, color);
    pen.globalAlpha = 0.5;
    pen.fillRect(left, top, width, height);
  }
  pen.globalAlpha = 1;
}

function paintNames(pen: Pen, to: Projection, spans: number[], labels: Label[], y: number): void {
  for (let at = 0; at < spans.length; at += 4) {
    if (spans[at + 1]! * to.stretch < NAMED_WIDTH || spans[at + 3]) continue;
    const left = to.visibleX(spans[at]!);
    const width = to.visibleX(spans[at]! + spans[at + 1]!) - left;
    const label = labels[spans[at + 2]!]!;
    if (width < NAMED_WIDTH || isSleep(label)) continue;
    writeFitted(pen, oneLine(label.text.slice(0, LONGEST_NAME)), left + 4, y, width - 7);
  }
}

function paintLimits(pen: Pen, { min = 0, max = 0 }: LanePicture, top: number): void {
  const text = `${formatCount(min)} to ${formatCount(max)}`;
  pen.fillStyle = palette.value.panel;
  pen.globalAlpha = 0.8;
  pen.fillRect(0, top + 1, pen.measureText(text).width + 8, 14);
  pen.globalAlpha = 1;
  pen.fillStyle = palette.value.faint;
  pen.fillText(text, 4, top + 8);
}

function paintTile(
  pen: Pen,
  to: Projection,
  { track, y }: Placed,
  tile: Tile,
  labels: Label[],
): void {
  const { bitmap, picture } = tile;
  const top = y + track.padding;
  const [left, width] = [to.x(0), bitmap.width * to.stretch];
  if (!picture.rows) pen.drawImage(bitmap, left, top, width, track.rowHeight);
  pen.fillStyle = TEXT_ON_COLOR;
  picture.rows?.slice(0, track.rows).forEach((spans, row) => {
    const height = track.rowHeight - (track.rows > 1 && !track.isThin ? 1 : 0);
    const rowTop = top + row * track.rowHeight;
    if (spans.length) pen.drawImage(bitmap, 0, row, bitmap.width, 1, left, rowTop, width, height);
    if (!track.isThin) paintNames(pen, to, spans, labels, rowTop + height / 2 + 0.5);
  });
  if (picture.steps?.length) paintLimits(pen, picture, top);
  paintGaps(pen, to, picture.lost ?? [], palette.value.danger, y, track.height);
}

export function paintGrid(pen: Pen, screen: Scale, height: number): void {
  pen.fillStyle = palette.value.grid;
  for (const { x } of ticks(screen)) pen.fillRect(x, 0, 1, height);
}

export function paintBand(pen: Pen, screen: Scale, band: Band, scene: Scene | null): void {
  const to = scene && new Projection(scene.scale, screen);
  if (to) paintGaps(pen, to, scene.silent, palette.value.faint, band.top, band.bottom - band.top);
  for (const placed of band.placed) {
    const { track, y } = placed;
    const tile = scene?.tiles.get(track.id);
    pen.fillStyle = palette.value.raised;
    if (!track.lane) pen.fillRect(0, y, screen.width, track.height);
    if (to && tile) paintTile(pen, to, placed, tile, scene.labels);
    pen.fillStyle = palette.value.line;
    if (track.endsBlock) pen.fillRect(0, y + track.height - 1, screen.width, 1);
  }
}
