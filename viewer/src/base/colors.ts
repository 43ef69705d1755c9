// The colours of tasks, states and names. All are light enough for dark text, in both themes.

export type Rgb = readonly [number, number, number];

export const TEXT_ON_COLOR = "#14181f";

export const STATE_COLORS: Record<string, Rgb> = {
  running: [88, 190, 125],
  woken: [247, 190, 70],
  preempted: [244, 150, 80],
  io: [232, 112, 132],
  sleeping: [140, 150, 170],
};
export const IRQ_COLOR: Rgb = [240, 105, 95];
export const SOFTIRQ_COLOR: Rgb = [178, 138, 240];
export const DENSITY_COLOR: Rgb = [120, 140, 180];
export const COUNTER_COLOR: Rgb = [70, 160, 215];

function hsl(hue: number, saturation: number, lightness: number): Rgb {
  const reach = saturation * Math.min(lightness, 1 - lightness);
  const channel = (offset: number) => {
    const sector = (offset + hue / 30) % 12;
    const level = Math.max(-1, Math.min(sector - 3, 9 - sector, 1));
    return Math.round(255 * (lightness - reach * level));
  };
  return [channel(0), channel(8), channel(4)];
}

function hash(text: string): number {
  let sum = 7;
  for (let at = 0; at < text.length; at++) sum = (sum * 31 + text.charCodeAt(at)) % 1_000_003;
  return sum;
}

/** The golden angle keeps the colours of neighbouring ids far apart. */
export function taskColor(tid: number): Rgb {
  return hsl((Math.abs(tid) * 137.508) % 360, 0.58, 0.64 + (Math.abs(tid) % 3) * 0.035);
}

export function nameColor(name: string): Rgb {
  return hsl((hash(name) * 137.508) % 360, 0.52, 0.73);
}

export function flameColor(name: string): Rgb {
  return hsl(8 + (hash(name) % 42), 0.88, 0.66 + (hash(name) % 5) * 0.02);
}

export function css(color: Rgb): string {
  return `rgb(${color.join(" ")})`;
}
