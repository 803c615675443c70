import { readFileSync, writeFileSync } from "node:fs";
import { deflateSync, inflateSync } from "node:zlib";

import type { Run } from "../src/run/answer";
import { cell, expect, figure, marks, markup, savedSvg, tab, test, visitAll } from "./support";
import { Folder } from "./tools";
import { writeTraining } from "./training";

const folder = new Folder("run");

test.beforeAll(() => {
  folder.clear();
  writeTraining(folder.path, [5000, 7000, 6000, 18000, 4000], markup);
  folder.run("hetscope report training.json --html training.html --sources .");
});

/** Writes a copy of the page with other data. */
function writeAltered(name: string, alter: (run: Run) => void): void {
  const text = readFileSync(`${folder.path}/training.html`, "utf8").replace(/(?<=id="answer">)[^<]*/, (packed) => {
    const run = JSON.parse(inflateSync(Buffer.from(packed, "base64")).toString());
    alter(run);
    return deflateSync(JSON.stringify(run)).toString("base64");
  });
  writeFileSync(`${folder.path}/${name}.html`, text);
}

test("the verdict and the findings come first", async ({ page }) => {
  await page.goto(folder.url("training"));
  await expect(page.locator(".headline")).toHaveText("The steady state (55.2 ms, 5 steps) is bound by host work.");
  const findings = page.getByRole("list", { name: "Findings" }).getByRole("button");
  await expect(findings.first()).toContainText("72.5%40 ms1. load_batch");
  await expect(
    await cell(page.getByRole("table", { name: "Patterns" }), "early blocking wait", "Instances"),
  ).toHaveText("5");
});

test("the curve of a finding comes from replays", async ({ page }) => {
  await page.goto(folder.url("training", "view=findings"));
  const plot = figure(page, "Run time if a finding were made faster");
  await marks(plot, "dot").nth(4).hover();
  await expect(plot.locator('[aria-label="tip"]')).toContainText("2 times as fast: 35.2 ms");
});

test("a finding is shown in its source, on the timeline and in the tree", async ({ page }) => {
  await page.goto(folder.url("training"));
  await page.getByRole("button", { name: "1. load_batch" }).click();
  await expect(page.getByLabel("Source lines").locator("mark")).toHaveText("3def load_batch():");
  await expect(page.getByLabel("Source lines")).toContainText("<b>slowly</b>");
  await expect(page.getByRole("status")).toHaveText("5 matches");
  await expect(page.getByRole("region", { name: "Selection" })).toContainText("load_batch: 6 ms");
  await expect(page.getByRole("row", { selected: true })).toContainText("load_batch");
  await page.goBack();
  await expect(page.getByRole("list", { name: "Findings" })).toBeVisible();
});

test("the call tree has three orders, and sorts", async ({ page }) => {
  await page.goto(folder.url("training", "view=tree"));
  const tree = page.getByRole("treegrid");
  await expect(await cell(tree, "ProfilerStep", "Host time")).toHaveText("55.2 ms");
  await expect(await cell(tree, "ProfilerStep", "Device time")).toHaveText("15 ms");
  await expect(await cell(tree, "load_batch", "Device idle")).toHaveText("40 ms");
  await page.getByLabel("Costs").selectOption("own");
  await expect(await cell(tree, "ProfilerStep", "Host time")).toHaveText("");

  await page.getByLabel("View", { exact: true }).selectOption("flat");
  const names = tree.locator("td.name");
  await expect(names.first()).toHaveText("load_batch");
  await tree.getByRole("button", { name: "Host wait" }).click();
  await expect(names.first()).toHaveText(markup);
  await expect(await cell(tree, markup, "Host wait")).toHaveText("15 ms");

  await page.getByLabel("View", { exact: true }).selectOption("bottom-up");
  await names.first().click();
  for (const key of ["ArrowRight", "ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
  await expect(names.nth(1)).toHaveText("cudaLaunchKernel");
  await expect(names.nth(2)).toHaveText("ProfilerStep");
  await expect(await cell(tree, "ProfilerStep", "Device time")).toHaveText("15 ms");
});

test("a search leaves the matches and their callers", async ({ page }) => {
  await page.goto(folder.url("training", "view=tree"));
  await page.getByRole("searchbox").fill("ONERROR");
  await expect(page.locator("td.name")).toHaveText(["ProfilerStep", "cudaLaunchKernel", markup]);
  await page.locator("td.name").last().click();
  await page.getByRole("button", { name: "Show it on the timeline" }).click();
  await expect(page.getByRole("region", { name: "Selection" })).toContainText(`${markup}: 3 ms on stream 7`);
});

test("there is a flame graph of time and of each blame", async ({ page }) => {
  await page.goto(folder.url("training", "view=flame"));
  const box = (name: string) => page.locator(".flame g", { hasText: name });
  const share = async (name: string) =>
    (await box(name).boundingBox())!.width / (await box("all").first().boundingBox())!.width;
  await expect.poll(() => share("load_batch")).toBeCloseTo(40 / 55.2, 2);
  await box("load_batch").click();
  await expect.poll(() => share("load_batch")).toBeCloseTo(1, 2);
  await page.getByLabel("Width shows").selectOption("Host wait");
  await expect(box("onerror")).toContainText("15 ms");
  await expect(box("load_batch")).toHaveCount(0);
});

test("a name that is markup stays text, in the page and in a saved plot", async ({ page }) => {
  expect(readFileSync(`${folder.path}/training.html`, "utf8")).not.toContain("onerror=alert");
  await visitAll(page, folder.url("training"));
  await tab(page, "Overview");
  await expect(page.getByRole("list", { name: "Findings" })).toContainText(markup);
  const svg = await savedSvg(figure(page, "Run time if a finding were made faster"));
  writeFileSync(`${folder.path}/saved.svg`, svg);
  await page.goto(`file://${folder.path}/saved.svg`);
  await expect(page.locator("svg")).toContainText(markup);
  await expect(page.locator("svg")).toContainText("Predicted time");
  await expect(page.locator("parsererror, img")).toHaveCount(0);
});

test("each metric of the tree is explained", async ({ page }) => {
  await page.goto(folder.url("training", "view=tree"));
  await expect(page.getByRole("treegrid").locator("th")).toHaveCount(7);
  for (const head of (await page.getByRole("treegrid").locator("th").all()).slice(1))
    await expect(head).toHaveAttribute("title", /\w+ \w+/);
});

test("a URL with choices that mean nothing shows the defaults", async ({ page }) => {
  const junk = ["finding", "node", "show", "focus", "pick", "time", "fold", "sort", "order", "cost", "pattern"];
  junk.push("mark", "place", "scroll", "rank", "cause", "by_caller", "within", "listed");
  for (const value of ["-1", "1e9", "0.5", "constructor"]) {
    await page.goto("about:blank");
    await visitAll(page, folder.url("training", junk.map((key) => `${key}=${value}`).join("&")));
  }
});

test("a page that keeps only part of the timeline says so", async ({ page }) => {
  // A run past the limit takes too long to make here; tests/output/html_test.cpp covers the cutting.
  writeAltered("part", (run) => (run.timeline.kept = [run.timeline.typical]));
  await page.goto(folder.url("part", "view=timeline"));
  await page.getByRole("button", { name: "Whole run" }).click();
  await expect(page.locator(".warning")).toContainText("This run has at least 25 bars, too many for one page.");
});

test("the overview names the causes, and leads to the idle gaps with the focus kept", async ({ page }) => {
  await page.goto(folder.url("training"));
  await expect(page.getByRole("table", { name: "What starves the device" }).locator("tbody tr").first()).toHaveText(
    /^99.5%40 msload_batch/,
  );
  await page
    .getByRole("row", { name: /^idle device/ })
    .getByRole("button")
    .press("Enter");
  await expect(page.getByRole("status")).toHaveText("6 matches");
  await expect(page.getByRole("main")).toBeFocused();
});

test("a search in another view does not hide the finding", async ({ page }) => {
  await page.goto(folder.url("training", "view=tree&search=onerror"));
  await tab(page, "Findings");
  await expect(page.getByRole("row", { selected: true })).toContainText("load_batch");
});

test("the states of host and device have the words of the text", async ({ page }) => {
  for (const name of ["python/straggler", "cuda_small_copies"]) {
    const text = folder.run(`hetscope report $SOURCE/tests/fixtures/timed/${name} --html states.html`);
    const words = [...text.matchAll(/ {2}[█▆×▓▚▒·▞░]([a-zA-Z ]+) \d+%/g)].map(([, word]) => word);
    expect(words).toContain(name === "cuda_small_copies" ? "device API" : "waiting for peers");
    await page.goto("about:blank");
    await page.goto(folder.url("states"));
    for (const word of words) await expect(figure(page, "Where the time goes")).toContainText(word);
  }
});

test("a cause has no template arguments, and a sentence keeps their last brackets together", async ({ page }) => {
  const name = "sleep_for<double, ratio<1l, 1000000l> >";
  writeAltered("template", (run) => {
    Object.assign(run.causes.device_idle!.causes[0], {
      remark: ` › ${name} (preempted)`,
      place: `in ${name}, a.cpp:3`,
    });
    run.findings[0].advice = `It sleeps in ${name}.`;
  });
  await page.goto(folder.url("template"));
  await expect(page.getByRole("table", { name: "What starves the device" })).toContainText(
    "load_batch › sleep_for (preempted) in sleep_for, a.cpp:3",
  );
  await expect(page.getByText("> >", { exact: true })).toHaveCSS("white-space", "nowrap");
});
