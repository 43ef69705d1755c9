// Stretches of time, and their place on the screen. A moment is a bigint, as a number would lose
// nanoseconds; only differences between moments become numbers.

export interface Range {
  readonly begin: bigint;
  readonly end: bigint;
}

export function length(range: Range): number {
  return Number(range.end - range.begin);
}

export function between(a: bigint, b: bigint): Range {
  return a <= b ? { begin: a, end: b } : { begin: b, end: a };
}

export function contains(range: Range, time: bigint): boolean {
  return range.begin <= time && time <= range.end;
}

export function later(time: bigint, by: number): bigint {
  return time + BigInt(Math.round(by));
}

export function shifted(range: Range, by: number): Range {
  return { begin: later(range.begin, by), end: later(range.end, by) };
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}

export class Scale {
  readonly perPixel: number;

  constructor(
    readonly range: Range,
    readonly width: number,
  ) {
    this.perPixel = length(range) / Math.max(width, 1);
  }

  x(time: bigint): number {
    return Number(time - this.range.begin) / this.perPixel;
  }

  /** Close enough to the screen for a canvas to draw exactly. */
  nearX(time: bigint): number {
    return clamp(Math.round(this.x(time)), -100, this.width + 100);
  }

  time(x: number): bigint {
    return later(this.range.begin, x * this.perPixel);
  }
}
