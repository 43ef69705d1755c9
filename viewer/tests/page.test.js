// The page as a whole: its address, themes, help and states.
import assert from "node:assert/strict";
import { test } from "node:test";
import { settled } from "./harness.js";
import {
  becomes,
  chosenIndex,
  dragBetween,
  eventually,
  HOG,
  inAddress,
  laneTitle,
  listed,
  made,
  open,
  press,
  says,
  start,
  visit,
} from "./support.js";

/** Changes the answers of `api/status`, and the like. */
function amend(page, route, change) {
  return page.route(`**/api/${route}?*`, async (request) => {
    const json = await (await request.fetch()).json();
    await request.fulfill({
      json: { ...json, ...change(json, new URL(request.request().url()).searchParams) },
    });
  });
}

test("a reload restores the view", async (t) => {
  const page = await open(t, HOG, "window=4700000000_4800000000&cpu=1");
  await laneTitle(page, "task.0.141").hover();
  await press(page, "Pin audio 141");
  await press(page, "Expand CPU 0");
  await press(page, "Choose columns");
  await page.getByLabel("Flags").uncheck();
  await page.keyboard.press("Escape");
  await page.locator(".rows > *").nth(4).click();
  await page.keyboard.press("m");
  await page.keyboard.press("/");
  await page.keyboard.type("a&b=#c");
  await becomes(() => inAddress(page, "search"), "a&b=#c");
  const seen = async () => ({
    text: await page.locator("main").innerText(),
    search: await page.getByLabel("Search", { exact: true }).inputValue(),
    row: await chosenIndex(page),
    lanes: await page.locator("canvas.lanes").evaluate((canvas) => canvas.toDataURL()),
  });
  await says(page, ".details", /Fields/);
  await settled(page);
  const before = await seen();
  assert.equal(await page.getByRole("columnheader", { name: "Flags" }).count(), 0);
  await page.reload();
  await becomes(seen, before);
});

test("an address full of nonsense still opens", async (t) => {
  const page = await open(
    t,
    HOG,
    "window=9_x&a=b&row=99999999&top=99999999&tab=constructor&pin=no.such&span=no,0,0&split=999",
  );
  await eventually(async () => assert.equal((await listed(page, ["index"])).at(-1).index, "1194"));
  await laneTitle(page, "cpu.0.0").waitFor();
});

test("the theme follows the system until it is switched; the help lists the keys", async (t) => {
  const page = await open(t, HOG);
  const isDark = () =>
    page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128);
  assert.equal(await isDark(), false);
  await page.emulateMedia({ colorScheme: "dark" });
  await becomes(isDark, true);
  await page.keyboard.press("t");
  await page.reload();
  await settled(page);
  assert.equal(await isDark(), false);
  await page.keyboard.press("?");
  await says(page, "dialog", /W\s+S\s+Zoom in and out/);
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
});

test("it says when there are no events", async (t) => {
  const page = await visit(t, (await start(t, made("empty"))).address);
  await says(page, "main", /There are no events/);
});

test("it says when the server is gone, and keeps what it has", async (t) => {
  const server = await start(t, HOG);
  const page = await visit(t, server.address);
  await settled(page);
  await server.stop();
  await page.keyboard.press("w");
  await says(page, ".banner", /The server does not answer/);
  assert.ok((await listed(page)).length > 0);
});

test("it shows indexing, and an index that failed", async (t) => {
  const page = await open(t, HOG);
  let state = { complete: false, progress: 0.25 };
  await amend(page, "status", () => state);
  await page.reload();
  await says(page, ".indexing", /Indexing/);
  assert.equal(await page.getByLabel("Indexing").getAttribute("value"), "0.25");
  state = { error: "the disk failed" };
  await says(page, ".banner", /Indexing ended early: the disk failed/);
});

test("the scroll bar reaches the last of three thousand million rows", async (t) => {
  const page = await open(t, HOG);
  const total = 3_000_000_000;
  const first = await page.evaluate(
    async () => (await (await fetch("api/rows?count=1")).json()).rows[0],
  );
  await amend(page, "rows", (_, query) => {
    const position = Number(query.get("position"));
    const length = Math.min(Number(query.get("count")), total - position);
    return {
      total,
      rows: Array.from({ length }, (_, row) => ({ ...first, index: position + row })),
    };
  });
  await page.reload();
  await settled(page);
  const bar = await page.locator(".event-list .scrollbar").boundingBox();
  await dragBetween(page, [bar.x + 6, bar.y + 5], [bar.x + 6, bar.y + bar.height - 1]);
  await becomes(async () => (await listed(page, ["index"])).at(-1)?.index, String(total - 1));
});
