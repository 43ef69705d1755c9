// Prints the page's frame times and memory on one trace, as JSON for bench/page.py.
import { readFileSync } from "node:fs";
import { launch, serve, settled } from "./harness.js";

const FRAMES = 240;
const INDEXING_MILLISECONDS = 240_000;

/** Runs in the page: one event in each frame, as a mouse gives. Returns the frames' lengths. */
async function perform({ selector, type, frames, x, y }) {
  const target = document.querySelector(selector);
  const times = [];
  for (let frame = 0; frame <= frames; frame++) {
    times.push(await new Promise(requestAnimationFrame));
    const phase = (4 * Math.PI * frame) / frames;
    const place = { clientY: y, buttons: 1, cancelable: true, bubbles: true };
    target.dispatchEvent(
      type === "wheel"
        ? new WheelEvent(type, { ...place, clientX: x, deltaY: -60 * Math.sin(phase) })
        : new PointerEvent(type, { ...place, clientX: x + 700 * Math.sin(phase) }),
    );
  }
  return times.slice(1).map((time, frame) => time - times[frame]);
}

async function processes(browser) {
  const session = await browser.newBrowserCDPSession();
  return (await session.send("SystemInfo.getProcessInfo")).processInfo;
}

async function renderers(browser) {
  return (await processes(browser)).filter(({ type }) => type === "renderer");
}

async function gesture(browser, page, selector, type) {
  const cpuSeconds = async () =>
    (await renderers(browser)).reduce((sum, { cpuTime }) => sum + cpuTime, 0);
  const box = await page.locator(selector).boundingBox();
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  await page.mouse.move(x, y);
  if (type !== "wheel") await page.mouse.down();
  const before = await cpuSeconds();
  const lengths = await page.evaluate(perform, { selector, type, frames: FRAMES, x, y });
  const cpu = (await cpuSeconds()) - before;
  if (type !== "wheel") await page.mouse.up();
  await settled(page);
  return {
    mean_ms: lengths.reduce((sum, length) => sum + length) / FRAMES,
    p95_ms: lengths.sort((a, b) => a - b)[Math.ceil(0.95 * FRAMES) - 1],
    cpu_ms: (1000 * cpu) / FRAMES,
  };
}

/** The resident peak, and that less the files that it maps, which are Chromium's own code. */
function memory({ id }) {
  const status = readFileSync(`/proc/${id}/status`, "utf8");
  const megabytes = (line) => (new RegExp(`${line}:\\s+(\\d+)`).exec(status)[1] * 1024) / 1e6;
  return { resident_mb: megabytes("VmHWM"), own_mb: megabytes("VmHWM") - megabytes("RssFile") };
}

async function measure(browser, page) {
  await settled(page);
  await page.mouse.move(1000, 200);
  await page.mouse.wheel(0, -1000);
  await settled(page);
  const gestures = {
    drag: await gesture(browser, page, "canvas.lanes", "pointermove"),
    zoom: await gesture(browser, page, "canvas.lanes", "wheel"),
    list: await gesture(browser, page, ".rows", "wheel"),
  };
  const [largest] = (await renderers(browser)).map(memory).sort((a, b) => b.own_mb - a.own_mb);
  return { gestures, ...largest };
}

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
const start = performance.now();
const server = await serve("-q", process.argv[2]);
try {
  page.setDefaultTimeout(INDEXING_MILLISECONDS);
  await page.goto(server.address);
  await page.waitForFunction(
    () =>
      document.querySelector(".rows .info") &&
      performance.getEntriesByType("resource").some(({ name }) => name.includes("/api/timeline")),
  );
  const first_picture_s = (performance.now() - start) / 1000;
  console.log(JSON.stringify({ first_picture_s, ...(await measure(browser, page)) }));
} finally {
  await browser.close();
  await server.stop();
}
