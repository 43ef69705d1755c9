// The event list, against `report`.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  becomes,
  chosenIndex,
  dragBetween,
  eventually,
  HOG,
  listed,
  made,
  open,
  press,
  reported,
  says,
  start,
  visit,
} from "./support.js";

const ALL = reported(HOG);

async function showsFirst(page, expected) {
  await eventually(async () => {
    const rows = await listed(page);
    assert.ok(rows.length >= Math.min(expected.length, 10));
    assert.deepEqual(rows, expected.slice(0, rows.length));
    const total = await page.getByRole("grid").getAttribute("aria-rowcount");
    assert.equal(Number(total), expected.length);
  });
}

async function tick(page, filter, search, mode = "") {
  await page.getByTitle(`Filter by ${filter}`).click();
  if (mode) await press(page, mode);
  await page.getByLabel(`Search ${filter}`).fill(search);
  await becomes(() => page.locator(".choice").count(), 1);
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
}

test("rows are report's, wherever the list is scrolled", async (t) => {
  const page = await open(t, HOG);
  const showsAround = (index) =>
    eventually(async () => {
      const indexes = (await listed(page, ["index"])).map((row) => Number(row.index));
      assert.ok(indexes.includes(index), `${index} is not among ${indexes}`);
      assert.deepEqual(await listed(page), ALL.slice(indexes[0], indexes[0] + indexes.length));
    });
  await showsFirst(page, ALL);
  await page.getByRole("grid").hover();
  await page.mouse.wheel(0, 21 * 95);
  await showsAround(100);
  const bar = await page.locator(".event-list .scrollbar").boundingBox();
  await dragBetween(page, [bar.x + 6, bar.y + bar.height / 2], [bar.x + 6, bar.y + bar.height - 1]);
  await showsAround(ALL.length - 1);
  await page.keyboard.press("Home");
  await showsAround(0);
  for (const key of ["ArrowDown", "j", "j", "k"]) await page.keyboard.press(key);
  await becomes(() => chosenIndex(page), 2);
  await page.keyboard.press("End");
  await becomes(() => chosenIndex(page), ALL.length - 1);
});

test("a filter by trace tells apart those with the same CPUs and tasks", async (t) => {
  const page = await visit(t, (await start(t, HOG, made("odd"))).address);
  await tick(page, "Traces", "hog");
  await showsFirst(page, ALL);
});

test("filters keep what report's options keep", async (t) => {
  const page = await open(t, HOG);
  await tick(page, "CPUs", "CPU 0");
  await showsFirst(page, reported(HOG, "--cpu", "0"));
  await tick(page, "Events", "sched_switch");
  await showsFirst(page, reported(HOG, "--cpu", "0", "--event", "sched_switch"));
  await press(page, "Clear");
  await tick(page, "Tasks", "audio");
  await showsFirst(page, reported(HOG, "--task", "141"));
  await press(page, "Clear");
  await tick(page, "Tasks", "139", "Hide");
  await showsFirst(
    page,
    ALL.filter((row) => row.tid !== "139"),
  );
});

test("an expression filters, or says what is wrong with it", async (t) => {
  const page = await open(t, HOG);
  const enter = async (expression) => {
    await page.getByLabel("Filter expression").fill(expression);
    await page.keyboard.press("Enter");
  };
  await enter("sched_switch: next_pdi == 141");
  await says(page, ".event-list .error", /next_pdi.*next_pid/s);
  await enter("sched_switch: next_pid == 141");
  await showsFirst(page, reported(HOG, "--filter", "sched_switch: next_pid == 141"));
  await enter("sched_switch: next_pid == 99999");
  await says(page, ".event-list .notice", /No event passes/);
  await press(page, "Clear the filters");
  await showsFirst(page, ALL);
});

test("search goes forward, back and round", async (t) => {
  const page = await open(t, HOG);
  const matches = [...ALL.keys()].filter((index) => ALL[index].info.includes("==> hog:"));
  assert.ok(matches.length >= 2);
  await page.keyboard.press("/");
  await page.keyboard.type("==> HOG:");
  const steps = [
    ["Enter", 0],
    ["Enter", 1],
    ["Shift+Enter", 0],
    ["Shift+Enter", -1],
  ];
  for (const [key, match] of steps) {
    await page.keyboard.press(key);
    await becomes(() => chosenIndex(page), matches.at(match));
  }
  await says(page, ".outcome", /Wrapped/);
  await says(page, '[aria-selected="true"] mark', /^==> hog:$/);
  await page.getByLabel("Column to search").selectOption("task");
  await press(page, "Next match (N)");
  await says(page, ".outcome", /No match/);
});

test("a time or a row can be gone to, and has its fields and stack", async (t) => {
  const page = await open(t, HOG);
  const goTo = async (text) => {
    await page.getByLabel("Go to a time or row").fill(text);
    await page.keyboard.press("Enter");
  };
  await goTo("4.7");
  await becomes(
    () => chosenIndex(page),
    ALL.findIndex((row) => row.time >= "4.7"),
  );
  await goTo("#6");
  await says(page, ".fields", /comm\s+trace-cmd\s+pid\s+140\s+prio\s+120\s+target_cpu\s+0/);
  const frames = [...ALL[7].info.matchAll(/=> (\S+)/g)].map((match) => match[1]);
  assert.deepEqual(await page.locator(".stack .name").allInnerTexts(), frames);
  await goTo("soon");
  await says(page, ".toast", /soon/);
});

test("odd markers and task names stay text", async (t) => {
  const page = await open(t, made("odd"), "row=5");
  const rows = await listed(page, ["task", "info"]);
  const names = rows.slice(1, 5).map((row) => row.task);
  assert.deepEqual(names, ["<b>x</b>", "a b:c,d", "\"&amp;'", "naïve→"]);
  const visible = (row) => ({ ...row, info: row.info.replace("\x07", "␇").replace("\x1b", "␛") });
  assert.deepEqual(await listed(page), reported(made("odd")).map(visible));
  await says(page, ".details .info", /first line\nsecond line$/);
  await page.locator(".rows > *").nth(6).click();
  await says(page, ".details .info", /<img src=x onerror=/);
  await page.getByTitle("Filter by Tasks").click();
  await says(page, ".choices", /<b>x<\/b> 11/);
  await says(page, '[data-lane="task.0.11"]', /<b>x<\/b> 11/);
  assert.equal(await page.locator(":is(main, dialog) :is(img, script, b, i)").count(), 0);
  assert.equal(await page.title(), "odd.dat – tracelathe");
});

test("times keep their nanoseconds beyond 2^53", async (t) => {
  const page = await open(t, made("late"));
  await showsFirst(page, reported(made("late")));
  for (const [row, key] of [
    [2, "["],
    [9, "]"],
  ]) {
    await page.locator(".rows > *").nth(row).click();
    await says(page, ".details h3", new RegExp(`#${row}`));
    await page.keyboard.press(key);
  }
  await says(page, ".range", /1700000000\.123456791\s+B\s+1700000000\.123456798\s+Δ 7 ns/);
});
