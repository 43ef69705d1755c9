// The tabs that work on a range, against the commands.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { tracelathe } from "./harness.js";
import {
  becomes,
  eventually,
  folder,
  HOG,
  hoverSays,
  inAddress,
  made,
  open,
  press,
  reported,
  says,
  tableCells,
  tables,
  visit,
} from "./support.js";

const MARKED = "a=4630000000&b=4850000000";
const WINDOW = ["--begin", "4.63", "--end", "4.85"];

const cellsOf = (rows, ...names) => rows.map((row) => names.map((name) => String(row[name])));

function foldedStacks(...options) {
  const lines = tracelathe("flame", HOG, ...options)
    .trimEnd()
    .split("\n");
  return lines.map((line) => ({
    frames: line.replace(/ \d+$/, "").split(";"),
    weight: Number(line.split(" ").at(-1)),
  }));
}

const weightOf = (stacks, keeps) =>
  stacks.reduce((sum, { frames, weight }) => sum + (keeps(frames) ? weight : 0), 0);

test("an analysis of the marked range is the command's, and sorts", async (t) => {
  const page = await open(t, HOG, `${MARKED}&tab=analysis`);
  await press(page, "tasks");
  const { tasks } = tables("tasks", HOG, ...WINDOW);
  await becomes(
    () => tableCells(page, "tasks", "tid", "running", "sleeping"),
    cellsOf(tasks, "tid", "running_ns", "sleeping_ns"),
  );
  const switches = tasks.map((task) => task.switches).sort((a, b) => b - a);
  for (const expected of [switches, [...switches].reverse()]) {
    await page
      .locator('[data-table="tasks"]')
      .getByRole("button", { name: /^switches/ })
      .click();
    await becomes(async () => (await tableCells(page, "tasks", "switches")).map(Number), expected);
  }
  await press(page, "block");
  await says(page, ".answer .error", /block/);
});

test("sorting a long table takes in the rows that were not sent at first", async (t) => {
  const page = await open(t, made("wide"), "tab=analysis&analysis=tasks&sort=cpus,cpu,down");
  await becomes(
    async () => (await tableCells(page, "cpus", "cpu")).slice(0, 2),
    [["255"], ["254"]],
  );
});

test("a click on the worst latency goes there and says why", async (t) => {
  const page = await open(t, HOG, "tab=analysis&analysis=latency");
  const [worst] = tables("latency", HOG).worst;
  await page.locator('[data-table="worst"] tbody tr').first().click();
  await becomes(() => page.locator(".story").innerText(), tracelathe("why", HOG).split("\n\n")[0]);
  await eventually(() => {
    const [begin, end] = inAddress(page, "window").split("_").map(Number);
    assert.ok(begin < worst.woken_ns && end > worst.woken_ns + worst.latency_ns);
    assert.ok(end - begin < 2 * worst.latency_ns);
  });
  await page.keyboard.press("1");
  await says(page, ".details .span", /^Runnable.*audio 141.*77\.3 ms/s);
});

test("the flame graph has the command's weights, and zooms", async (t) => {
  const page = await open(t, HOG, `${MARKED}&tab=flame`);
  const stacks = foldedStacks(...WINDOW);
  const [task] = stacks.map(({ frames }) => frames[0]).sort();
  const weight = weightOf(stacks, (frames) => frames[0] === task);
  await says(page, ".caption", new RegExp(`all: ${weightOf(stacks, () => true)} `));
  const box = await page.locator("canvas.flame").boundingBox();
  await page.mouse.click(box.x + 2, box.y + 27);
  await says(page, ".caption", new RegExp(`${task}: ${weight} `));
  await hoverSays(
    page,
    [box.x + box.width - 3, box.y + 27],
    new RegExp(`^${task}\\s+Total\\s+${weight} `),
  );
  await page.getByLabel("Highlight frames").fill("try_to_wake_up");
  const waking = weightOf(stacks, (frames) => frames.includes("try_to_wake_up"));
  await says(page, ".caption", new RegExp(`highlighted: ${waking} `));
});

test("the download holds the marked range", async (t) => {
  const page = await open(t, HOG, MARKED);
  await press(page, "Download");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: /^Cut/ }).click(),
  ]);
  const saved = join(folder, download.suggestedFilename());
  await download.saveAs(saved);
  assert.deepEqual(reported(saved), reported(HOG, ...WINDOW));
});

test("SQL answers, shows its errors, and can be cancelled", async (t) => {
  const page = await open(t, made("late"), "tab=sql");
  const run = async (query) => {
    await page.getByLabel("SQL query").fill(query);
    await page.keyboard.press("Control+Enter");
  };
  const running = () =>
    page.evaluate(async () => (await (await fetch("api/traces")).json()).queries);
  await says(page, ".answer", /thread_states/);
  await run("SELECT ts_ns, '<b>' || value AS v FROM level WHERE value = 3");
  await becomes(() => tableCells(page, "result", "ts", "v"), [["1700000000123456792", "<b>3"]]);
  await run("SELECT nonsense FROM events");
  await says(page, ".answer .error", /nonsense/);
  await run("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n");
  await becomes(running, 1);
  await press(page, "Cancel");
  await says(page, ".answer", /Cancelled/);
  await becomes(running, 0);
});

test("the SVG of `flame -o` zooms and searches", async (t) => {
  const file = join(folder, "flame.svg");
  tracelathe("flame", HOG, "-o", file);
  const page = await visit(t, pathToFileURL(file).href);
  const frame = (name) =>
    page
      .locator("#frames > g")
      .filter({ has: page.locator("title", { hasText: new RegExp(`^${name} \\(`) }) });
  const width = async (name) =>
    Math.round(
      await frame(name)
        .locator("rect")
        .evaluate((rect) => rect.getBBox().width),
    );
  const [whole, part] = [await width("all"), await width("audio")];
  const stacks = foldedStacks();
  const shareOf = (keeps) => weightOf(stacks, keeps) / weightOf(stacks, () => true);
  assert.ok(Math.abs(part - whole * shareOf((frames) => frames[0] === "audio")) <= 1);
  await frame("audio").click();
  assert.equal(await width("audio"), whole);
  assert.equal(await frame("hog").isVisible(), false);
  await page.keyboard.press("Escape");
  assert.equal(await width("audio"), part);
  page.on("dialog", (prompt) => prompt.accept("^try_to_wake_up$"));
  await page.keyboard.press("/");
  const waking = 100 * shareOf((frames) => frames.includes("try_to_wake_up"));
  await becomes(() => page.locator("#search").textContent(), `Matched ${waking.toFixed(1)}%`);
});
