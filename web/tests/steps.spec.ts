import { readFileSync, writeFileSync } from "node:fs";

import type { Locator } from "@playwright/test";

import { cell, expect, figure, marks, test, visitAll } from "./support";
import { Folder } from "./tools";
import { writeTraining } from "./training";

const folder = new Folder("steps");
const tip = (plot: Locator) => plot.locator('[aria-label="tip"]');
const stripOf = "critical path goes through";

/** The pointer first comes to rest there, as a reader's does, since a click picks what the tip shows. */
async function pointAt(mark: Locator, plot: Locator, text: string) {
  await mark.scrollIntoViewIfNeeded();
  const { x, y, width, height } = (await mark.boundingBox())!;
  await mark.page().mouse.move(x + width / 2, y + height / 2, { steps: 2 });
  await expect(tip(plot)).toContainText(text);
}

async function click(plot: Locator) {
  await plot.page().mouse.down();
  await plot.page().mouse.up();
}

test.beforeAll(() => {
  folder.clear();
  const loads = (steps: number, stall: number, extra: number) =>
    Array.from({ length: steps }, (_, index) => (index === 0 ? 90_000 : index + 1 === stall ? 5000 + extra : 5000));
  writeTraining(folder.path, loads(12, 8, 10_000), "gemm");
  folder.run("hetscope report training.json --html short.html");
  writeTraining(folder.path, loads(3000, 2345, 900_000), "gemm");
  folder.run(`hetscope report training.json --html long.html
    source "$SOURCE/benchmarks/training.sh"; mkdir few many
    for rank in 0 1 2 3; do training_rank $rank 6 4 $((rank == 2 ? 600 : 0)) >few/$rank.json; done
    for rank in $(seq 0 99); do training_rank $rank 4 100 $((rank == 37 ? 600 : 0)) >many/$rank.json; done
    mkdir uneven; late=(900 600 300 0)
    for rank in 0 1 2 3; do training_rank $rank 6 4 \${late[rank]} >uneven/$rank.json; done
    hetscope report uneven --html uneven.html
    hetscope report few --html few.html; hetscope report many --html many.html`);
});

test("the strip marks the warm-up and the stall, and a column leads to its step on the timeline", async ({ page }) => {
  await page.goto(folder.url("short", "view=steps"));
  const strip = figure(page, stripOf);
  const flags = marks(strip, "rule").and(page.locator("[stroke]"));
  await expect(flags).toHaveCount(2);
  await pointAt(flags.first(), strip, "Step 1: 93 ms (warm-up)");
  await expect(strip).toContainText("Columns over 24.1 ms are cut.");
  await pointAt(flags.last(), strip, "Step 8: 18 ms (stall)");
  await click(strip);
  await page.locator("canvas").press("ArrowDown");
  await expect(page.getByRole("region", { name: "Selection" })).toContainText("Step 8: 18 ms");
  await expect(page.getByText(/ in view$/)).toHaveText("18.8 ms in view");
});

test("a long run's strip has few columns, and its stall still leads to that step", async ({ page }) => {
  await page.goto(folder.url("long"));
  const strip = figure(page, stripOf);
  await expect(strip).toContainText("A column is the mean of up to 20 steps");
  await pointAt(marks(strip, "rule").and(page.locator('[stroke="#d0284f"]')), strip, "the longest, 2,345: 908 ms");
  await click(strip);
  await page.locator("canvas").press("ArrowDown");
  await expect(page.getByRole("region", { name: "Selection" })).toContainText("Step 2345: 908 ms");
});

test("a straggler stands out in the heat map, though all ranks' steps are equally long", async ({ page }) => {
  await visitAll(page, folder.url("few"));
  await page.goto(folder.url("few", "view=ranks"));
  await expect(page.locator(".headline")).toHaveText(
    /^Rank 2 needs [56]\d\d µs more than the median rank, in a step of 2 ms/,
  );
  const map = figure(page, "in each step");
  const cells = marks(map, "rect");
  /** For each rank, whether all its cells are of a strong colour. */
  const strong = async () => {
    const fills = await cells.evaluateAll((all) =>
      all.map((one) => one.getAttribute("fill")!.match(/\d+/g)!.map(Number)),
    );
    const isStrong = fills.map((rgb) => Math.max(...rgb) - Math.min(...rgb) > 80);
    return [0, 1, 2, 3].map((rank) => isStrong.slice(6 * rank, 6 * rank + 6).every(Boolean));
  };
  await expect(cells).toHaveCount(24);
  expect(await strong()).toEqual([false, false, true, false]);
  await page.getByLabel("Colour shows").selectOption("Waiting for other ranks");
  await expect.poll(strong).toEqual([true, true, false, true]);
  await expect(await cell(page.getByRole("table", { name: "Ranks" }), "2", "Waiting")).toHaveText("0 s");
  await pointAt(cells.nth(2 * 6 + 3), map, "Rank 2, step 4");
});

test("the median of an even number of ranks lies between the middle two", async ({ page }) => {
  await page.goto(folder.url("uneven", "view=ranks"));
  await expect(page.locator(".headline")).toContainText(/^Rank 0 needs 4\d\d µs more than the median rank/);
  const table = page.getByRole("table", { name: "Ranks" });
  const above = await (await cell(table, "1", "Beyond the median")).innerText();
  expect(above).toMatch(/^\+1\d\d µs/);
  await expect(await cell(table, "2", "Beyond the median")).toHaveText(above.replace("+", "−"));
  await expect(await cell(table, "2", "Furthest behind in")).toHaveText("");
});

test("the table of ranks speaks of a warm-up only if there is one", async ({ page }) => {
  await page.goto(folder.url("few", "view=ranks"));
  await expect(page.locator("h2")).toHaveText("The mean step");
  folder.run("mkdir warm");
  writeTraining(folder.path, [90_000, ...Array<number>(11).fill(5000)], "gemm");
  const trace = JSON.parse(readFileSync(`${folder.path}/training.json`, "utf8"));
  for (const rank of [0, 1])
    writeFileSync(
      `${folder.path}/warm/${rank}.json`,
      JSON.stringify({ distributedInfo: { rank, world_size: 2 }, ...trace }),
    );
  folder.run("hetscope report warm --html warm.html");
  await page.goto(folder.url("warm", "view=ranks"));
  await expect(page.locator("h2")).toHaveText("The mean step after the warm-up");
});

test("of many ranks the map keeps the straggler, and leads to its rows on the timeline", async ({ page }) => {
  await page.goto(folder.url("many", "view=ranks"));
  const map = figure(page, "in each step");
  await expect(marks(map, "rect")).toHaveCount(64 * 4);
  await expect(map).toContainText("Of the 100 ranks, these are the 32 slowest");
  await expect(marks(map, "y-axis tick label").filter({ hasText: "Rank 37" })).toBeVisible();
  await page.getByRole("table", { name: "Ranks" }).getByRole("button").first().click();
  await expect(page).toHaveURL(/scroll=\d+/);
  await page.reload();
  await page.locator("canvas").hover({ position: { x: 40, y: 70 } });
  await expect(page.locator(".tip")).toHaveText(/^rank 37, main thread/);
});

test("many ranks have one bar for their devices, and a bounded ledger", async ({ page }) => {
  await page.goto(folder.url("many"));
  await expect(marks(figure(page, "Where the time goes"), "y-axis tick label")).toHaveText([
    "100 ranks",
    "100 devices",
  ]);
  await page.goto(folder.url("many", "view=ledger"));
  await expect(marks(figure(page, "What each process spends"), "y-axis tick label")).toHaveCount(40);
});
