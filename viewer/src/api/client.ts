// Requests to the server, and what became of them.
import { Signal } from "../base/signal";
import type { Routes } from "./types";

type Value = string | number | bigint;
/** A list repeats its parameter; null and undefined leave it out. */
export type Parameters = Record<string, Value | Value[] | null | undefined>;

const FORBIDDEN = 403;

export const isConnected = new Signal(true);
/** The last failure that no panel shows by itself. */
export const failure = new Signal<Error | null>(null);

/** The server said no; the message is for the user. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

class Disconnection extends Error {}

export function address(route: string, parameters: Parameters): string {
  const query = new URLSearchParams();
  for (const [name, values] of Object.entries(parameters)) {
    for (const value of [values ?? []].flat()) query.append(name, String(value));
  }
  return `api/${route}?${query.toString()}`;
}

async function request(route: string, parameters: Parameters, signal?: AbortSignal) {
  const reply = await fetch(address(route, parameters), { signal }).catch(() => null);
  signal?.throwIfAborted();
  // Another run of the program on the same port has another token.
  if (!reply || reply.status === FORBIDDEN) {
    isConnected.set(false);
    throw new Disconnection("The server does not answer.");
  }
  isConnected.set(true);
  if (reply.ok) return reply;
  const body = (await reply.json().catch(() => ({}))) as { error?: string };
  throw new Refusal(body.error ?? `${reply.status} ${reply.statusText}`, reply.status);
}

export async function get<R extends keyof Routes>(
  route: R,
  parameters: Parameters = {},
  signal?: AbortSignal,
): Promise<Routes[R]> {
  return (await request(route, parameters, signal)).json() as Promise<Routes[R]>;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function report(error: unknown): void {
  const isAborted = error instanceof DOMException && error.name === "AbortError";
  if (!isAborted && !(error instanceof Disconnection)) failure.set(new Error(messageOf(error)));
}
