import type { Page } from "@playwright/test";

import { flatten, Track } from "../src/timeline/track";
import type { Row } from "../src/timeline/outline";
import { Scene, Tracks } from "../src/timeline/scene";
import { paintLine } from "../src/timeline/pixels";
import { expect, markup, test } from "./support";
import { Folder } from "./tools";
import { writeSpans, writeTraining } from "./training";

const folder = new Folder("timeline");
const selection = (page: Page) => page.getByRole("region", { name: "Selection" });
const inView = (page: Page) => page.getByText(/ in view$/);
const picture = (page: Page) => page.locator("canvas").evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());

async function press(page: Page, ...keys: string[]) {
  for (const key of keys) await page.locator("canvas").press(key);
}

/** From the URL, in milliseconds. */
async function timeOf(page: Page) {
  const time = new URLSearchParams(new URL(page.url()).hash.slice(1)).get("time") ?? "";
  return time.split("_").map((end) => Number(end) / 1e6);
}

test.describe("on a page", () => {
  test.beforeAll(() => {
    folder.clear();
    writeTraining(folder.path, [5000, 7000, 6000, 18000, 4000], markup);
    folder.run("hetscope report training.json --html training.html");
    const helpers = Array.from({ length: 40 }, (_, tid) => ({
      ph: "X",
      cat: "cpu_op",
      name: "help",
      pid: 1,
      tid: tid + 2,
      ts: 1_000_000,
      dur: 1000,
    }));
    writeSpans(
      `${folder.path}/nested.json`,
      [
        ["outer", 0, 1000],
        ["middle", 100, 800],
        ["inner", 400, 200],
      ],
      [],
      helpers,
    );
    folder.run("hetscope report nested.json --html nested.html");
  });

  test("from several processes, it names the rank that it has, and counts the others", async ({ page }) => {
    folder.run(`source "$SOURCE/benchmarks/training.sh"; mkdir ranks
      for rank in 0 1; do training_rank $rank 5 >ranks/$rank.json; done
      export ASAN_OPTIONS=detect_leaks=0 # MPI leaks
      mpirun.openmpi --oversubscribe --mca pml ob1 --mca btl self,vader -np 2 hetscope report --mpi ranks --html ranks.html`);
    await page.goto(folder.url("ranks", "view=timeline"));
    await expect(page.getByText("The timeline leaves out 1 rank,")).toBeVisible();
    await press(page, "ArrowDown", "ArrowDown", "ArrowDown");
    await expect(selection(page)).toContainText("rank 0");
  });

  test("it opens on the median step, and zooms and pans by keys", async ({ page }) => {
    await page.goto(folder.url("training", "view=timeline"));
    await expect(inView(page)).toHaveText("9.4 ms in view");
    await press(page, "ArrowDown");
    await expect(selection(page)).toContainText("Step 3: 9.04 ms");
    await press(page, "Escape", "0");
    await expect(inView(page)).toHaveText("56.3 ms in view");
    await press(page, "t", "w");
    await expect(inView(page)).toHaveText("5.88 ms in view");
    await expect.poll(async () => (await timeOf(page))[0]).toBeCloseTo(19.66, 1);
    await press(page, "d");
    await expect.poll(async () => (await timeOf(page))[0]).toBeCloseTo(19.66 + 5.876 / 5, 1);
  });

  test("it pans by dragging, and zooms about the pointer", async ({ page }) => {
    await page.goto(folder.url("training", "view=timeline&time=20000000_30000000"));
    await inView(page).waitFor();
    const { x, y, width } = (await page.locator("canvas").boundingBox())!;
    const at = (share: number) => [x + 220 + share * (width - 220), y + 10] as const;
    await page.mouse.move(...at(0.75));
    await page.mouse.down();
    await page.mouse.move(...at(0.25), { steps: 5 });
    await page.mouse.up();
    await expect.poll(async () => (await timeOf(page))[0]).toBeCloseTo(25, 1);
    await page.keyboard.down("Control");
    await page.mouse.wheel(0, -100);
    await expect(inView(page)).toHaveText("7.41 ms in view");
    await expect.poll(async () => (await timeOf(page))[0]).toBeCloseTo(27.5 - 7.41 / 4, 1);
  });

  test("a click on a gap shows its chain of cause, and the URL keeps it", async ({ page }) => {
    await page.goto(folder.url("training", "view=timeline&time=27000000_46000000"));
    await inView(page).waitFor();
    const { x, y, width, height } = (await page.locator("canvas").boundingBox())!;
    for (let down = 0; down < height && !(await page.locator(".tip", { hasText: "Idle" }).isVisible()); down += 6)
      await page.mouse.move(x + width / 2, y + down);
    await page.mouse.down();
    await page.mouse.up();
    await expect(page).toHaveURL(/pick=gaps/);
    await page.reload();
    await expect(selection(page)).toContainText("Idle for 18 ms on Made-up GPU");
    const chain = page.getByRole("list", { name: "Chain of cause" });
    await expect(chain).toContainText(`Its next task was ${markup}, launched by main thread 1.`);
    await expect(chain).toContainText("99.8% load_batch on main thread 1, 18 ms");
    await chain.getByRole("button", { name: "load_batch", exact: true }).click();
    await expect(page.getByRole("row", { selected: true })).toContainText("load_batch");
  });

  test("the longest gap, the critical path and a wait can be reached by keys", async ({ page }) => {
    await page.goto(folder.url("training", "view=timeline"));
    await press(page, "ArrowDown", "ArrowDown");
    await expect(selection(page)).toContainText("load_batch: 6 ms on the critical path");
    await press(page, "0", "g");
    await expect(selection(page)).toContainText("Idle for 18 ms");
    await press(page, "ArrowUp");
    await expect(selection(page)).toContainText("early blocking wait: 3.01 ms");
    await press(page, "ArrowUp");
    await expect(selection(page)).toContainText("wait for a device: 3.01 ms");
    await expect(selection(page)).toContainText(`99.7% ${markup} on stream 7, 3 ms`);
  });

  test("a search steps through its matches, and unfolds their row", async ({ page }) => {
    await page.goto(folder.url("training", "view=timeline&fold=1"));
    await page.getByRole("searchbox").fill("load_");
    await expect(page.getByRole("status")).toHaveText("5 matches");
    for (const time of [6, 18, 4, 5]) {
      await page.getByRole("searchbox").press("Enter");
      await expect(selection(page)).toContainText(`load_batch: ${time} ms`);
    }
    await page.getByRole("searchbox").press("Shift+Enter");
    await expect(selection(page)).toContainText("load_batch: 4 ms");
    await expect(page).not.toHaveURL(/fold=/);
  });

  /** On the first row's first lane, at that share of the time in view. */
  async function clickFirstRow(page: Page, share: number) {
    await inView(page).waitFor();
    const { width } = (await page.locator("canvas").boundingBox())!;
    await page.locator("canvas").click({ position: { x: 220 + share * (width - 220), y: 52 } });
  }

  test("a click on a folded row selects the whole bar that it shows, which stays selected", async ({ page }) => {
    await page.goto(folder.url("nested", "view=timeline&fold=1"));
    await clickFirstRow(page, 0.5);
    await expect(selection(page)).toContainText("inner: 200 µs");
    await clickFirstRow(page, 0.75);
    await expect(selection(page)).toContainText("middle: 800 µs");
    await press(page, "f");
    await expect(page).not.toHaveURL(/fold=/);
    await expect(selection(page)).toContainText("middle: 800 µs");
  });

  test("a click on a folded row selects the match that a search draws there", async ({ page }) => {
    await page.goto(folder.url("nested", "view=timeline&fold=1&search=outer"));
    await clickFirstRow(page, 0.5);
    await expect(selection(page)).toContainText("outer: 1 ms");
  });

  test("F folds a thread wherever the focus and the selection are", async ({ page }) => {
    await page.goto(folder.url("training", "view=timeline"));
    await page.getByRole("button", { name: "Longest gap" }).click();
    await page.keyboard.press("f");
    await expect(page).toHaveURL(/fold=1/);
    await expect(selection(page)).toContainText("Idle for");
    await press(page, "Escape", "ArrowDown", "f");
    await expect(page).not.toHaveURL(/fold=/);
    await page.getByRole("searchbox").press("f");
    await expect(page).toHaveURL(/search=f/);
    await expect(page).not.toHaveURL(/fold=/);
  });

  test("the keyboard's selection stays on the screen", async ({ page }) => {
    await page.setViewportSize({ width: 1366, height: 500 });
    await page.goto(folder.url("nested", "view=findings"));
    await page.locator("canvas").evaluate((canvas: HTMLElement) => canvas.focus({ preventScroll: true }));
    for (let row = 0; row < 50; row++) await page.keyboard.press("ArrowDown");
    await expect(selection(page)).toContainText("on thread 41");
    await expect(page.locator(".timeline")).toBeInViewport({ ratio: 0.99 });
    const below = (box: Element) => box.scrollHeight - box.scrollTop - box.clientHeight;
    await expect.poll(() => page.locator(".timeline").evaluate(below)).toBeLessThan(2);
  });

  /** How many of the canvas's pixels have just that colour, and are opaque. */
  function pixelsOf(page: Page, colour: readonly number[]) {
    return page.locator("canvas").evaluate((canvas: HTMLCanvasElement, [r, g, b]) => {
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d")!;
      copy.drawImage(canvas, 0, 0);
      const pixels = new Uint32Array(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
      return pixels.filter((pixel) => pixel === (r | (g << 8) | (b << 16) | (255 << 24)) >>> 0).length;
    }, colour);
  }

  test("a finding's bars get a frame and the others keep the legend's colours, which only a search fades", async ({
    page,
  }) => {
    const idle = [240, 150, 140];
    const frame = [230, 0, 158];
    await page.goto(folder.url("training", "view=timeline&mark=1&pick=none&time=0_55000000"));
    await expect.poll(() => pixelsOf(page, idle)).toBeGreaterThan(5000);
    await expect(page.getByText("the finding's code")).toBeVisible();
    expect(await pixelsOf(page, frame)).toBeGreaterThan(1000);
    await page.getByRole("searchbox").fill("load_");
    await expect.poll(() => pixelsOf(page, idle)).toBe(0);
  });

  test("arrows and patterns are drawn unless switched off", async ({ page }) => {
    await page.goto(folder.url("training", "view=timeline"));
    await inView(page).waitFor();
    await expect.poll(async () => (await picture(page)).length).toBeGreaterThan(2000);
    const all = await picture(page);
    await page.getByLabel("Arrows").uncheck();
    await expect.poll(() => picture(page)).not.toBe(all);
    await page.getByLabel("Arrows").check();
    await expect.poll(() => picture(page)).toBe(all);
    await page.getByLabel("Patterns").selectOption("none");
    await expect.poll(() => picture(page)).not.toBe(all);
  });
});

function track(...items: [begin: number, end: number, value: number][]) {
  const column = (index: number) => items.map((item) => item[index]!);
  return new Track(
    new Float64Array(column(0)),
    new Float64Array(column(1)),
    new Uint32Array(column(2)),
    new Uint32Array(items.length),
  );
}

test("an empty row is not drawn", () => {
  const thread = (lanes: number[]): Row => ({ kind: "thread", name: "thread", rank: 0, lanes });
  const rows = [thread([]), thread([0]), thread([1]), thread([0])];
  const span = [0, 10] as const;
  const outline = {
    rows,
    wait_kinds: [],
    patterns: [],
    window: span,
    typical: span,
    kept: [],
    bars: 2,
    ranks_left_out: 0,
  };
  const scene = new Scene(new Tracks(outline, [track([0, 10, 1]), track()]), new Set(), "all");
  expect(scene.blocks.map(({ number, top }) => [number, top - scene.headHeight])).toEqual([
    [2, 0],
    [4, 21],
  ]);
});

test("a folded row has the innermost bar of each time", () => {
  const flat = flatten([track([0, 10, 1], [12, 14, 2]), track([2, 6, 3], [6, 10, 4]), track([3, 4, 5])]);
  expect([...flat.first]).toEqual([1, 3, 5, 3, 4, 2]);
  expect([...flat.begin]).toEqual([0, 2, 3, 4, 6, 12]);
  expect([...flat.end]).toEqual([2, 3, 4, 6, 10, 14]);
});

test("a pixel is as opaque as small bars cover it, in the colour of most", () => {
  const bars = track([0, 1, 1], [2, 6, 2], [20, 40, 3], [40, 41, 1], [42, 70, 2]);
  const line = new Uint32Array(8);
  paintLine(line, bars, [0, 80], { colour: (index) => bars.first[index]!, full: 100, least: 0 });
  expect([...line].map((pixel) => pixel >>> 24)).toEqual([50, 0, 100, 100, 100, 100, 100, 0]);
  expect([...line].map((pixel) => pixel & 255)).toEqual([2, 0, 3, 3, 2, 2, 2, 0]);
});
