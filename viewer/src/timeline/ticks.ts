// The round times that the ruler names and the grid follows.
import { formatTime } from "../base/format";
import type { Scale } from "../base/range";
import { unit } from "../state/trace";

const CHARACTER_WIDTH = 7;
const GAP = 36;

export interface Tick {
  x: number;
  label: string;
}

function label(time: bigint, step: bigint): string {
  const text = formatTime(time, unit(), Math.max(10 - String(step).length, 0));
  if (unit() !== "ns") return text;
  return `${text.replace(/(?<=\.(?:\d{3})+)(?=\d)/g, "\u2009")} s`;
}

function stepFor(scale: Scale): bigint {
  for (let power = 1n; ; power *= 10n) {
    for (const step of [power, 2n * power, 5n * power]) {
      const room = label(scale.range.end, step).length * CHARACTER_WIDTH + GAP;
      if (Number(step) / scale.perPixel >= room) return step;
    }
  }
}

export function ticks(scale: Scale): Tick[] {
  const step = stepFor(scale);
  const found: Tick[] = [];
  for (let time = (scale.range.begin / step) * step; time <= scale.range.end; time += step) {
    if (time >= scale.range.begin)
      found.push({ x: Math.round(scale.x(time)), label: label(time, step) });
  }
  return found;
}
