// The lanes, against what is planted in the traces: by their pixels, and by what hovering says.
import assert from "node:assert/strict";
import { test } from "node:test";
import { settled } from "./harness.js";
import {
  at,
  becomes,
  chosenIndex,
  dragBetween,
  eventually,
  HOG,
  hoverSays,
  inAddress,
  laneTitle,
  listed,
  made,
  open,
  pixel,
  place,
  press,
  reported,
  says,
} from "./support.js";

const GREEN = [88, 190, 125, 255];
const AMBER = [247, 190, 70, 255];
const ORANGE = [244, 150, 80, 255];
const RED = [232, 112, 132, 255];
/** In states.dat, which is 8 ms long. The odd offset misses the grid. */
const share = (milliseconds) => milliseconds / 8 + 0.003;

function windowOf(page) {
  const [begin, end] = inAddress(page, "window").split("_").map(BigInt);
  return { begin, end, length: Number(end - begin) };
}

function assertNear(value, expected, tolerance) {
  assert.ok(
    Math.abs(Number(value) - Number(expected)) <= tolerance,
    `${value} is not near ${expected}`,
  );
}

test("a task's states, its CPU and its calls are where they were planted", async (t) => {
  const page = await open(t, made("states"));
  const colorAt = async (lane, milliseconds) =>
    pixel(page, await place(page, lane, share(milliseconds)));
  for (const [milliseconds, color] of [
    [0.8, GREEN],
    [2.8, AMBER],
    [3.8, GREEN],
    [4.8, ORANGE],
    [6.8, RED],
  ]) {
    await becomes(() => colorAt("task.0.21", milliseconds), color);
  }
  assert.deepEqual(await colorAt("cpu.0.0", 0.8), await colorAt("cpu.0.0", 5.8));
  assert.notDeepEqual(await colorAt("cpu.0.0", 0.8), await colorAt("cpu.0.0", 4.8));
  assert.equal((await colorAt("cpu.0.0", 2.3))[3], 0);
  const hover = async (lane, milliseconds, pattern, down) =>
    hoverSays(page, await place(page, lane, share(milliseconds), down), pattern);
  await hover("task.0.21", 1.5, /^Sleeping.*1\.001000000.*1\.00 ms/s);
  await hover("task.0.21", 2.5, /^Runnable, after a wake-up.*Woken by\s+boss 22 on CPU 1/s);
  await hover("cpu.0.0", 4.5, /^rival.*1\.004000000.*Thread\s+23/s);
  await hover("calls.0.21", 0.5, /^outer.*800 µs/s, 7);
  await hover("calls.0.21", 0.5, /^inner.*400 µs/s, 22);
});

test("an arrow leads from the waker", async (t) => {
  const page = await open(t, made("states"), `window=${at(1990)}_${at(2090)}&pin=task.0.22`);
  // Between the two lanes lies a CPU that is idle then. The arrow is a pixel wide.
  const [x, y] = await place(page, "cpu.0.0", 0.1);
  const column = await Promise.all([-1, 0, 1].map((step) => pixel(page, [x + step, y])));
  assert.ok(
    column.some(([red, , , opacity]) => opacity > 50 && red < 200),
    String(column),
  );
});

test("a click on a span chooses its event, and a far row moves the window", async (t) => {
  const page = await open(t, HOG, "window=4740000000_4840000000");
  const rows = reported(HOG);
  await page.mouse.click(...(await place(page, "cpu.0.1", 0.5)));
  await becomes(
    () => chosenIndex(page),
    rows.findLastIndex((row) => row.time < "4.79" && row.info.includes("==> hog:")),
  );
  await says(page, ".details .span", /^hog/);
  await page.keyboard.press("g");
  await page.keyboard.type("#300\n");
  const time = BigInt(rows[300].time.replace(".", ""));
  await eventually(() => assert.ok(windowOf(page).begin <= time && time < windowOf(page).end));
  const strip = await page.locator(".overview").boundingBox();
  await page.mouse.click(strip.x + strip.width - 3, strip.y + 10);
  await eventually(async () => {
    const first = rows.find((row) => BigInt(row.time.replace(".", "")) >= windowOf(page).begin);
    assert.ok(windowOf(page).begin > time);
    assert.deepEqual((await listed(page))[0], first);
  });
});

test("the wheel, keys and dragging move the window", async (t) => {
  const page = await open(t, made("states"));
  await page.mouse.move(...(await place(page, "cpu.0.0", 0.25)));
  await page.mouse.wheel(0, -500);
  const zoomed = await eventually(() => windowOf(page));
  assert.ok(zoomed.length < 4_000_000);
  assertNear(Number(zoomed.begin) + zoomed.length / 4, at(2000), 10_000);
  await dragBetween(page, await place(page, "cpu.0.0", 0.75), await place(page, "cpu.0.0", 0.25));
  await eventually(() => assertNear(windowOf(page).begin - zoomed.begin, zoomed.length / 2, 5000));
  const moves = {
    d: (old, now) => now.begin > old.begin && now.length === old.length,
    a: (old, now) => now.begin < old.begin && now.length === old.length,
    w: (old, now) => now.length < old.length,
    s: (old, now) => now.length > old.length,
  };
  for (const [key, isRight] of Object.entries(moves)) {
    const old = windowOf(page);
    // Both in one task, so that the key is never held, however busy the machine is.
    const tap = (key) =>
      ["keydown", "keyup"].forEach((type) =>
        document.body.dispatchEvent(new KeyboardEvent(type, { key, code: key, bubbles: true })),
      );
    await page.evaluate(tap, key);
    await eventually(() => assert.ok(isRight(old, windowOf(page)), key));
  }
  await page.keyboard.press("0");
  await becomes(() => inAddress(page, "window"), null);
});

test("a drag is drawn at once, while the server is silent", async (t) => {
  const page = await open(t, made("states"), `window=${at(3000)}_${at(5000)}`);
  await page.route("**/api/timeline?*", () => {});
  await dragBetween(page, await place(page, "cpu.0.0", 0.2), await place(page, "cpu.0.0", 0.6));
  await page.mouse.move(0, 0);
  await becomes(async () => pixel(page, await place(page, "task.0.21", 0.33)), AMBER);
});

test("markers come from the ruler or a span", async (t) => {
  const page = await open(t, made("states"));
  const ruler = await page.locator(".ruler").boundingBox();
  await dragBetween(
    page,
    [ruler.x + ruler.width / 4, ruler.y + 9],
    [ruler.x + ruler.width / 2, ruler.y + 9],
  );
  await eventually(() => assertNear(inAddress(page, "b"), at(4000), 8000));
  assertNear(inAddress(page, "a"), at(2000), 8000);
  await page.mouse.click(...(await place(page, "task.0.21", share(6.5))));
  await press(page, "Mark it");
  await says(page, ".range", /1\.006000000\s+B\s+1\.007000000\s+Δ 1,000,000 ns/);
});

test("a field becomes a counter, and lanes go and come back", async (t) => {
  const page = await open(t, made("states"));
  await laneTitle(page, "task.0.22").hover();
  await press(page, "Remove boss 22");
  await laneTitle(page, "task.0.22").waitFor({ state: "detached" });
  await page.keyboard.press("l");
  await page.getByLabel("boss 22").check();
  await press(page, "Fields");
  await page.getByLabel("demo:level.value").check();
  await page.keyboard.press("Escape");
  await laneTitle(page, "task.0.22").waitFor();
  const lane = "field.demo:level.value";
  await laneTitle(page, lane).waitFor();
  await settled(page);
  await hoverSays(page, await place(page, lane, share(3.3)), /Value\s+10\b/);
  await hoverSays(page, await place(page, lane, share(4.6)), /Value\s+70\b/);
  const opacity = async (milliseconds) =>
    (await pixel(page, await place(page, lane, share(milliseconds))))[3];
  assert.deepEqual([await opacity(3.3), (await opacity(6.3)) > 0], [0, true]);
});

test("losses and silences are marked", async (t) => {
  const page = await open(t, made("gaps"), "row=32");
  await says(page, ".chips", /17 events lost/);
  const lost = await place(page, "cpu.0.0", 23 / 150);
  const [red, green] = await pixel(page, lost);
  assert.ok(red > 2 * green);
  await hoverSays(page, lost, /Events were lost here/);
  await hoverSays(page, await place(page, "cpu.0.1", 93 / 150), /No CPU logged anything here/);
  await page.keyboard.press("PageDown");
  await says(page, ".rows .lost", /17/);
});

test("256 CPUs scroll under a pinned lane, and few are elements", async (t) => {
  const page = await open(t, made("wide"), "toggle=tasks.0");
  await laneTitle(page, "cpu.0.1").hover();
  await press(page, "Pin CPU 1");
  await page.locator(".lanes-panel").focus();
  await page.keyboard.press("End");
  await laneTitle(page, "cpu.0.255").waitFor();
  await settled(page);
  for (const cpu of [1, 250, 255]) {
    const point = await place(page, `cpu.0.${cpu}`, 0.53);
    assert.equal((await pixel(page, point))[3], 255);
    await hoverSays(page, point, new RegExp(`^t${1000 + cpu}\\b`));
  }
  assert.ok((await page.locator(".lane-title").count()) < 40);
});
