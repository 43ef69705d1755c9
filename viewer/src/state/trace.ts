// What is known of the traces. It grows while they are indexed.
import { get, isConnected, report } from "../api/client";
import type { Status } from "../api/types";
import { formatDuration, formatTime, type Unit } from "../base/format";
import type { Range } from "../base/range";
import { POLL_MILLISECONDS, sleep } from "../base/schedule";
import { Signal } from "../base/signal";

const OPENING_MILLISECONDS = 40;
const HEARTBEAT_MILLISECONDS = 2000;
export const SHORTEST_WINDOW = 100;

export const status = new Signal<Status | null>(null);

/** Never returns: once the index is complete, it only checks that the server is still there. */
export async function followStatus(): Promise<void> {
  for (;;) {
    const wasConnected = isConnected.value;
    const latest = await get("status").catch(report);
    if (latest && (!status.value?.complete || !wasConnected)) status.set(latest);
    if (!latest || latest.complete) await sleep(HEARTBEAT_MILLISECONDS);
    else await sleep(latest.rows ? POLL_MILLISECONDS : OPENING_MILLISECONDS);
  }
}

export function unit(): Unit {
  return status.value?.unit ?? "ns";
}

export const hasSeveralSources = () => (status.value?.sources.length ?? 0) > 1;
export const showTime = (time: bigint) => formatTime(time, unit());
export const showDuration = (duration: number) => formatDuration(duration, unit());

/** From the first event to just after the last. */
export function extent(): Range {
  const begin = BigInt(status.value?.begin ?? 0);
  const end = BigInt(status.value?.end ?? 0) + 1n;
  const earliestEnd = begin + BigInt(SHORTEST_WINDOW);
  return { begin, end: end > earliestEnd ? end : earliestEnd };
}
