// Numbers and texts for people.

/** "counts" are the ticks of a clock that has no seconds. */
export type Unit = "ns" | "counts";

const SECOND = 1_000_000_000n;
const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });

export function formatCount(count: number | bigint): string {
  return grouped.format(count);
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatTime(time: bigint, unit: Unit, decimals = 9): string {
  if (unit === "counts") return String(time);
  const size = time < 0n ? -time : time;
  const fraction = String(size % SECOND).padStart(9, "0");
  const seconds = `${time < 0n ? "-" : ""}${size / SECOND}`;
  return decimals ? `${seconds}.${fraction.slice(0, decimals)}` : seconds;
}

/** Three digits, in the largest of `units` that fits. */
function scaled(value: number, base: number, units: string[]): string {
  let step = 0;
  for (; Math.abs(value) >= 999.5 && step < units.length - 1; step++) value /= base;
  const size = Math.abs(value);
  return `${value.toFixed(step === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)} ${units[step]}`;
}

export function formatDuration(duration: number, unit: Unit): string {
  return unit === "ns" ? scaled(duration, 1000, ["ns", "µs", "ms", "s"]) : formatCount(duration);
}

export function formatExactDuration(duration: bigint, unit: Unit): string {
  return `${formatCount(duration)} ${unit}`;
}

export function formatBytes(bytes: number): string {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

/** Makes control characters visible, and keeps them from reordering what follows. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0);
    if (character === "\n") return "↵";
    if (character === "\t") return " ";
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : "\ufffd";
  });
}
