// The colours of tasks, states and names. All are light enough for dark text, in both themes.
import { clamp } from "./range";

export type Rgb = readonly [number, number, number];

const GOLDEN_ANGLE = 137.508;
const YELLOW = 105;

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

/** In OKLCH, whose lightness looks the same at every hue. */
function oklch(lightness: number, chroma: number, degrees: number): Rgb {
  const angle = (degrees * Math.PI) / 180;
  const [a, b] = [chroma * Math.cos(angle), chroma * Math.sin(angle)];
  const long = (lightness + 0.3963 * a + 0.2158 * b) ** 3;
  const medium = (lightness - 0.1056 * a - 0.0639 * b) ** 3;
  const short = (lightness - 0.0895 * a - 1.2915 * b) ** 3;
  const channel = (linear: number) => Math.round(255 * clamp(linear, 0, 1) ** (1 / 2.2));
  return [
    channel(4.0767 * long - 3.3077 * medium + 0.231 * short),
    channel(-1.2684 * long + 2.6098 * medium - 0.3413 * short),
    channel(-0.0042 * long - 0.7034 * medium + 1.7076 * short),
  ];
}

function hash(text: string): number {
  let sum = 7;
  for (let at = 0; at < text.length; at++) sum = (sum * 31 + text.charCodeAt(at)) % 1_000_003;
  return sum;
}

/** The golden angle keeps the colours of neighbouring ids far apart. */
export function taskColor(tid: number): Rgb {
  const hue = -tid * GOLDEN_ANGLE;
  // A yellow that is as dark as the others looks brown.
  const lift = 0.09 * Math.max(Math.cos(((hue - YELLOW) * Math.PI) / 180), 0) ** 2;
  return oklch(0.73 + lift + (Math.abs(tid) % 3) * 0.03, 0.125, hue);
}

export function nameColor(name: string): Rgb {
  return oklch(0.8, 0.085, hash(name) * GOLDEN_ANGLE);
}

export function flameColor(name: string): Rgb {
  return oklch(0.76 + (hash(name) % 60) * 0.002, 0.125, 30 + (hash(name) % 60));
}

export function css(color: Rgb): string {
  return `rgb(${color.join(" ")})`;
}
