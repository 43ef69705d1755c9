// Starts the program and Chromium, for the tests and the benchmark.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const PROGRAM = process.env.TRACELATHE ?? join(ROOT, "build/tracelathe");
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export function launch() {
  const places = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? places.find(existsSync);
  if (!executablePath) throw new Error("chromium is not on PATH; CHROMIUM may name it instead");
  return chromium.launch({ executablePath, args: FLAGS });
}

export function tracelathe(...words) {
  return execFileSync(PROGRAM, words, { encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });
}

export async function serve(...words) {
  const server = spawn(PROGRAM, ["view", "--no-open", ...words], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  for await (const address of createInterface(server.stdout)) {
    return {
      address,
      async stop() {
        server.kill();
        await ended;
      },
    };
  }
  throw new Error("the viewer did not start");
}

/** Waits until the index is complete, and no panel is waiting for the server. */
export async function settled(page) {
  await page.locator(".lanes-panel").waitFor();
  await page.waitForFunction(() => {
    const isBusy = (element) => element.checkVisibility();
    return ![...document.querySelectorAll('[aria-busy="true"], .indexing')].some(isBusy);
  });
}
