// What the tests share: traces, a page that must raise no error, and ways to read it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launch, ROOT, serve, settled, tracelathe } from "./harness.js";

const PATIENCE_MILLISECONDS = 30_000;

export const folder = mkdtempSync(join(tmpdir(), "tracelathe-page-"));
export const HOG = join(ROOT, "examples/hog.dat");
/** One of those that tests/support/page_traces.py describes. */
export const made = (name) => join(folder, `${name}.dat`);
/** The time of so many microseconds in those traces. */
export const at = (microseconds) => 1_000_000_000n + BigInt(microseconds) * 1000n;

execFileSync(process.env.PYTHON ?? "python3", ["-m", "tests.support.page_traces", folder], {
  cwd: ROOT,
});
const browser = await launch();
const context = await browser.newContext({ viewport: { width: 1400, height: 900 } });
context.setDefaultTimeout(PATIENCE_MILLISECONDS);
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Fails the test on an exception, a breach of the security policy, or a request elsewhere. */
export async function visit(test, address) {
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on(
    "console",
    (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()),
  );
  page.on(
    "request",
    (sent) => new URL(sent.url()).origin === new URL(address).origin || faults.push(sent.url()),
  );
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

export async function start(test, ...words) {
  const server = await serve(...words);
  test.after(server.stop);
  return server;
}

export async function open(test, trace, view = "") {
  const page = await visit(test, `${(await start(test, trace)).address}#${view}`);
  await settled(page);
  return page;
}

/** Tries until `check` passes. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MILLISECONDS; ; await sleep(25)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export const becomes = (read, expected) =>
  eventually(async () => assert.deepEqual(await read(), expected));

export const says = (page, selector, pattern) =>
  eventually(async () =>
    assert.match(await page.locator(`${selector}:visible`).innerText(), pattern),
  );

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

export const inAddress = (page, name) =>
  new URLSearchParams(new URL(page.url()).hash.slice(1)).get(name);

export const tables = (...words) => JSON.parse(tracelathe(...words, "--format", "json"));

/** The rows of `report`, with the lines of one event joined as the list joins them. */
export function reported(trace, ...options) {
  const rows = [];
  const shape = /^ *(.*?)-(\d+) +\[(\d+)\] +(?:\S{5} +)?(\d+\.\d{9}): (\w+): *(.*)$/;
  for (const line of tracelathe("report", "-t", trace, ...options)
    .trimEnd()
    .split("\n")
    .slice(1)) {
    const [, , tid, cpu, time, event, info] = shape.exec(line) ?? [];
    if (time) rows.push({ tid, cpu: String(Number(cpu)), time, event, info: info.trim() });
    else rows.at(-1).info += `↵${line}`;
  }
  return rows;
}

/** The list's rows that match `selector`, as objects with these columns. */
export function listed(page, columns = ["tid", "cpu", "time", "event", "info"], selector = "") {
  return page
    .locator(`.rows > ${selector}:not(:empty)`)
    .evaluateAll(
      (rows, names) =>
        rows.map((row) =>
          Object.fromEntries(
            names.map((name) => [name, row.querySelector(`.${name}`).textContent.trim()]),
          ),
        ),
      columns,
    );
}

export async function chosenIndex(page) {
  return Number((await listed(page, ["index"], '[aria-selected="true"]'))[0]?.index);
}

export function tableCells(page, table, ...columns) {
  return page.locator(`[data-table="${table}"]:visible`).evaluate((section, names) => {
    const headings = [...section.querySelectorAll("th")].map((heading) => heading.textContent);
    // The title holds the value before it is rounded.
    const cellsOf = (row) => names.map((name) => row.cells[headings.indexOf(name)].title);
    return [...section.querySelectorAll("tbody tr")].map(cellsOf);
  }, columns);
}

export const laneTitle = (page, id) => page.locator(`[data-lane="${id}"]`);

/** A place on the page: in a lane, `share` of the way across, `down` pixels below its top. */
export async function place(page, lane, share, down = 12) {
  const title = await laneTitle(page, lane).boundingBox();
  const canvas = await page.locator("canvas.lanes").boundingBox();
  return [Math.floor(canvas.x + share * canvas.width), title.y + down];
}

/** Red, green, blue and opacity. */
export function pixel(page, [x, y]) {
  const read = (canvas, point) => {
    const box = canvas.getBoundingClientRect();
    return [
      ...canvas.getContext("2d").getImageData(point.x - box.left, point.y - box.top, 1, 1).data,
    ];
  };
  return page.locator("canvas.lanes").evaluate(read, { x, y });
}

export async function hoverSays(page, point, pattern) {
  await page.mouse.move(...point);
  await says(page, ".tooltip", pattern);
}

export async function dragBetween(page, from, to) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 3 });
  await page.mouse.up();
}
