import { readFileSync, writeFileSync } from "node:fs";

import type { Page } from "@playwright/test";

import { labelsOf } from "../src/run/labels";
import { cell, expect, tab, test } from "./support";
import { Folder } from "./tools";
import { writeSpans, writeTraining } from "./training";

const folder = new Folder("findings");
const selection = (page: Page) => page.getByRole("region", { name: "Selection", exact: true });
const lambda = (caller: string, instance: number) =>
  `void grid::for_each<${caller}(grid::Buffer<double> &, int)::[lambda(int) (instance ${instance})]>(grid::Range, T1)`;

test.beforeAll(() => {
  folder.clear();
  writeTraining(folder.path, [5000, 7000, 6000, 18000, 4000], "gemm");

  // One gap of 3 ms, in which `prepare` calls twenty functions of 100 µs, and `save` calls the first of them.
  const parts = Array.from({ length: 20 }, (_, i): [string, number, number] => [`part${i}`, 1000 + 100 * i, 100]);
  writeSpans(
    `${folder.path}/spread.json`,
    [
      ["main", 0, 4500],
      ["prepare", 1000, 2000],
      ...parts,
      ["save", 3000, 980],
      ["part0", 3000, 500],
      ["write", 3100, 200],
    ],
    [
      [lambda("advect", 1), 20, 980],
      [lambda("advect", 2), 4000, 200],
      [lambda("diffuse", 1), 4200, 300],
    ],
  );
  const whole = readFileSync(`${folder.path}/training.json`, "utf8");
  writeFileSync(`${folder.path}/cut.json`, whole.slice(0, -200));
  folder.run("for name in training spread cut; do hetscope report $name.json --html $name.html --sources .; done");
});

test("one path leads from the verdict to a finding, its evidence, its source and the timeline, and back", async ({
  page,
}) => {
  await page.goto(folder.url("training"));
  await page.getByRole("button", { name: "1. load_batch" }).click();
  const evidence = page.getByRole("table", { name: "Evidence" });
  await expect(await cell(evidence, "Device idle", "With callees")).toHaveText("40 ms (99.5%)");
  await expect(await cell(evidence, "Visits", "With callees")).toHaveText("5");
  await expect(page.getByLabel("Source lines").locator("mark")).toHaveText("3def load_batch():");
  await page.getByRole("button", { name: "Open it at full size" }).click();
  await expect(page.getByRole("button", { name: "Timeline", exact: true })).toHaveAttribute("aria-current", "true");
  await expect(selection(page)).toContainText("load_batch: 6 ms");
  await page.getByRole("button", { name: "Back to finding 1, load_batch" }).click();
  await page.getByRole("button", { name: "Back to the verdict" }).click();
  await expect(page.locator(".headline")).toContainText("is bound by host work");
});

test("the evidence of a wait begins with the time that it waits, and says why its other costs are small", async ({
  page,
}) => {
  folder.run("hetscope report $SOURCE/tests/fixtures/timed/early_wait --html wait.html");
  await page.goto(folder.url("wait", "view=findings"));
  const [, time] = /the host waits (\d+ ms)/.exec(await page.getByText("the host waits").innerText())!;
  const note = page.getByRole("note", { name: "Waiting" });
  await expect(note).toContainText(`this code waits for ${time}`);
  await expect(note).toContainText(/"Critical path" is small below because.*"Device idle" is small below because/);
  await expect(page.getByRole("main")).not.toContainText("the 1 call path");

  await page.goto(folder.url("training", "view=findings"));
  await page.locator("canvas").waitFor();
  await expect(note).toHaveCount(0);
});

test("a bar and a row of the tree lead back to their finding", async ({ page }) => {
  await page.goto(folder.url("training", "view=timeline&search=load_batch"));
  await page.getByRole("searchbox").press("Enter");
  await selection(page).getByRole("button", { name: "finding 1, load_batch" }).click();
  await expect(page.locator(".headline")).toHaveText("load_batch");
  await page.goto(folder.url("training", "view=tree&search=gemm"));
  await page.locator("td.name").last().click();
  await page.getByRole("button", { name: "finding 2, kernel: gemm" }).click();
  await expect(page.locator(".headline")).toHaveText("kernel: gemm");
});

test("Back restores each view as it was left", async ({ page }) => {
  await page.goto(folder.url("training", "view=flame"));
  await page.locator(".flame g", { hasText: "load_batch" }).click();
  await tab(page, "Timeline");
  for (const key of ["0", "g"]) await page.locator("canvas").press(key);
  await selection(page).getByRole("button", { name: "load_batch", exact: true }).click();
  await page.getByLabel("View", { exact: true }).selectOption("flat");
  await tab(page, "Overview");

  await page.goBack();
  await expect(page.getByLabel("View", { exact: true })).toHaveValue("flat");
  await expect(page.getByRole("row", { selected: true })).toContainText("load_batch");
  await page.goBack();
  await expect(selection(page)).toContainText("Idle for 18 ms");
  await expect(page.getByText(/ in view$/)).toHaveText("36.1 ms in view");
  await page.goBack();
  await expect(page.locator(".flame g")).toHaveText([/^all/, /^ProfilerStep/, /^load_batch/]);
  await page.goBack();
  await expect(page.locator(".flame g", { hasText: "cudaDeviceSynchronize" })).toBeVisible();
});

test("a box deep in a flame graph stays on the screen when the keyboard widens it", async ({ page }) => {
  const stack = Array.from({ length: 80 }, (_, depth): [string, number, number] => [
    `level${depth}`,
    depth,
    400 - 2 * depth,
  ]);
  writeSpans(`${folder.path}/deep.json`, stack, []);
  folder.run("hetscope report deep.json --html deep.html");
  await page.goto(folder.url("deep", "view=flame"));
  const box = page.locator(".flame g", { hasText: "level79" });
  await box.press("Enter");
  await expect(page).toHaveURL(/focus=80/);
  await expect(box).toBeInViewport();
});

test("a finding's selection that was dropped stays dropped in its link", async ({ page }) => {
  await page.goto(folder.url("training", "view=findings"));
  await page.locator("canvas").press("Escape");
  await expect(page).toHaveURL(/pick=none/);
  await page.reload();
  await expect(selection(page)).toContainText("Click a gap or a wait");
});

test("kernels whose names differ have labels that differ, in the list, the tree and the flame graph", async ({
  page,
}) => {
  const labels = ["advect 1 · grid::for_each", "diffuse · grid::for_each", "advect 2 · grid::for_each"];
  await page.goto(folder.url("spread", "view=launches"));
  await expect(page.locator("td:first-child")).toHaveText(labels);
  await page.goto(folder.url("spread", "view=tree&order=flat&search=for_each&sort=device"));
  await expect(page.locator("td.name")).toHaveText(labels);
  await page.goto(folder.url("spread", "view=flame&cost=device"));
  await expect(page.locator(".flame g", { hasText: "for_each" }).locator("text")).toHaveText([
    /^advect 1 · /,
    /^diffuse · /,
    /^advect 2 · /,
  ]);
});

test("labels differ wherever the names do", () => {
  const tuned = (tile: number) => `Cijk_${"Ailk_Bljk_".repeat(9)}MT${tile}_WG16`;
  const names = ["void add<4>(int)", "void add<2>(int)", "f(int*)", "f(int&)", tuned(64), tuned(128), "ns::alone(int)"];
  const labels = labelsOf(names);
  expect(names.map((name) => labels.get(name)?.slice(0, 14))).toEqual([
    "add<4>",
    "add<2>",
    "f #1",
    "f #2",
    "MT64 · Cijk_Ai",
    "MT128 · Cijk_A",
    "ns::alone",
  ]);
});

test("mangled names that begin alike are readable, and numbered", async ({ page }) => {
  const types = "Q_unknown".repeat(12);
  const mangled = (size: number): [string, number, number] => [`_ZN2ck4gemmI${types}Li${size}EEEv`, 10 * size, size];
  writeSpans(`${folder.path}/mangled.json`, [], [mangled(64), mangled(32)]);
  folder.run("hetscope report mangled.json --html mangled.html");
  await page.goto(folder.url("mangled", "view=launches"));
  await expect(page.locator("td:first-child")).toHaveText([/^gemm<…> #[12]$/, /^gemm<…> #[12]$/]);
});

test("an idle gap's causes are rolled up by caller, and each opens, down to the last of the others", async ({
  page,
}) => {
  await page.goto(folder.url("spread", "view=timeline"));
  await page.locator("canvas").press("g");
  const chain = page.getByRole("list", { name: "Chain of cause" });
  await expect(chain).toContainText("66.7% prepare, 2 ms");
  await expect(chain).toContainText("32.7% save, 980 µs");
  await expect(chain.getByRole("button", { name: /^part\d+$/ })).toHaveCount(6);
  await chain.getByRole("button", { name: "14 others" }).click();
  await chain.getByRole("button", { name: "Causes in save" }).click();
  await expect(page).toHaveURL(/cause=[\w.]+_\d+/);
  await page.reload();
  await expect(chain.getByRole("button", { name: /^part\d+$/ })).toHaveCount(21);
  await expect(chain).toContainText("16% save (own code), 480 µs");
});

test("the overview's other causes open by caller", async ({ page }) => {
  await page.goto(folder.url("spread"));
  const causes = page.getByRole("region", { name: "What starves the device" });
  await expect(causes.getByRole("row").last()).toContainText("others");
  await causes.getByRole("button", { name: "All of them, by caller" }).click();
  await expect(causes.getByRole("listitem").filter({ hasText: /^[\d.]+% prepare/ })).toContainText("prepare, 2 ms");
});

test("a function's figures differ between the views, and each is named", async ({ page }) => {
  await page.goto(folder.url("spread"));
  const causes = page.getByRole("table", { name: "What starves the device" });
  await expect(causes).toContainText("over all its callers in the whole run");
  await expect(causes.getByRole("row", { name: "400 µs part0" })).toBeVisible();
  await causes.getByRole("button", { name: "part0" }).click();
  await expect(page.getByText("A row is one call path in the whole run, with its callees.")).toBeVisible();
  await expect(page.getByRole("row", { selected: true })).toContainText("500 µs");
  for (const [column, time] of [
    ["This path, own", 300],
    ["This path, with callees", 500],
    ["All its 2 paths, own", 400],
    ["All its 2 paths, with callees", 600],
  ] as const) {
    const costs = page.getByRole("table", { name: "Costs of the selection" });
    await expect(await cell(costs, "Device idle", column)).toContainText(`${time} µs`);
  }
  await tab(page, "Flame graphs");
  await expect(page.locator(".flame g", { hasText: /part0.*With callees: 500 µs/s })).toContainText("Own: 300 µs");
});

test("a search gives the sum of what it found, and counts a call within another once", async ({ page }) => {
  const sum = page.getByRole("note", { name: "Sum of the search" });
  for (const view of ["tree", "flame", "timeline"]) {
    // It finds `prepare`, and the parts in and outside it.
    await page.goto(folder.url("spread", `view=${view}&search=par`));
    await expect(sum).toContainText(
      "Found 21 names on 22 call paths. In the whole run, with callees: host time 2.5 ms",
    );
  }
  await page.goto(folder.url("spread", "view=launches&search=advect"));
  await expect(sum).toHaveText("Found 2 rows, with 1.18 ms of device time (79.7%).");
});

test("INCOMPLETE is a warning, and whole data are not", async ({ page }) => {
  await page.goto(folder.url("cut"));
  await expect(page.locator(".warning").first()).toContainText("Data: INCOMPLETE");
  await page.goto(folder.url("training"));
  await expect(page.getByText("Data: nothing lost.")).toHaveClass("faint");
});

test("a trace's page has its name and its device as the title, and not its folder's name", async ({ page }) => {
  await page.goto(folder.url("training"));
  await expect(page).toHaveTitle("training.json (Made-up GPU) · hetscope");
});
