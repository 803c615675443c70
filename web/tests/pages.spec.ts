// What holds for every kind of page. These tests run on a system that prefers dark colours, at a laptop's size.

import { readFileSync, writeFileSync } from "node:fs";

import type { Page } from "@playwright/test";

import { pageNames, writeEveryPage } from "./every_page";
import { expect, figure, marks, savedSvg, test, visitAll } from "./support";
import { Folder, launchOptions } from "./tools";

const folder = new Folder("pages");
const laptop = { width: 1366, height: 768 };

test.use({
  viewport: laptop,
  colorScheme: "dark",
  launchOptions: {
    ...launchOptions,
    firefoxUserPrefs: { ...launchOptions.firefoxUserPrefs, "ui.systemUsesDarkTheme": 1 },
  },
});

test.beforeAll(() => writeEveryPage(folder));

/** The plots' labels that are cut off or lie on another. */
function badLabels(page: Page): Promise<string[]> {
  return page.locator("figure svg").evaluateAll((plots) =>
    plots.flatMap((plot) => {
      const frame = plot.getBoundingClientRect();
      const labels = [...plot.querySelectorAll('[aria-label$="tick label"] text')].map((label) => ({
        text: label.textContent,
        axis: label.parentElement,
        box: label.getBoundingClientRect(),
      }));
      return labels
        .filter(
          ({ axis, box }, index) =>
            box.width > 0 &&
            (box.left < frame.left ||
              box.right > frame.right ||
              labels
                .slice(0, index)
                .some(
                  ({ axis: own, box: other }) =>
                    own === axis &&
                    box.left < other.right &&
                    other.left < box.right &&
                    box.top < other.bottom &&
                    other.top < box.bottom,
                )),
        )
        .map(({ text }) => `${plot.getAttribute("aria-label")}: ${text}`);
    }),
  );
}

for (const name of pageNames) {
  test(`${name}: no axis label is cut or overprinted, and nothing is wider than the window`, async ({ page }) => {
    await visitAll(page, folder.url(name), async () => {
      for (const width of [700, laptop.width]) {
        await page.setViewportSize({ ...laptop, width });
        await expect
          .poll(() => page.evaluate(() => document.documentElement.scrollWidth - innerWidth))
          .toBeLessThanOrEqual(0);
        await expect.poll(() => badLabels(page)).toEqual([]);
      }
    });
  });
}

test("a heat map whose axis passes 10 million has whole labels", async ({ page }) => {
  await page.goto(folder.url("models"));
  await expect(marks(figure(page, "Heat map"), "y-axis tick label")).toContainText(["10,000,000", "640,000,000"]);
  expect(await badLabels(page)).toEqual([]);
});

test("no page shows a raw key", async ({ page }) => {
  // These have no name with an underscore of their own.
  for (const name of ["models", "comparison", "machines", "counters"])
    await visitAll(page, folder.url(name), () =>
      expect(page.getByRole("main")).not.toContainText(/[a-z]_[a-z]/, { useInnerText: true }),
    );
});

test("no table has a column that is empty in every row", async ({ page }) => {
  const emptyColumns = () =>
    page
      .locator(".scrolls table")
      .evaluateAll((tables: HTMLTableElement[]) =>
        tables.flatMap(({ rows: [head, ...rows] }) =>
          [...head.cells]
            .filter((_, index) => rows.length > 0 && rows.every(({ cells }) => cells[index].textContent === ""))
            .map(({ textContent }) => textContent),
        ),
      );
  for (const name of pageNames)
    await visitAll(page, folder.url(name), async () => expect(await emptyColumns(), name).toEqual([]));
});

test("a page's title says what it shows", async ({ page }) => {
  const titles = {
    models: "Models of base.jsonl",
    comparison: "port.jsonl against base.jsonl",
    scaling: "Scaling of runs",
    machines: "Machines node and other",
    counters: "Counters of counters.json",
  };
  for (const [name, title] of Object.entries(titles)) {
    await page.goto(folder.url(name));
    await expect(page).toHaveTitle(`${title} · hetscope`);
  }
});

test("a saved SVG has a title, above its plot and as the file's", async ({ page }) => {
  for (const [view, title] of [
    ["changes", "The critical path of a step"],
    ["flame", "Differential flame graph: critical path of a step"],
  ]) {
    await page.goto(folder.url("changes", `view=${view}`));
    writeFileSync(`${folder.path}/${view}.svg`, await savedSvg(figure(page, title)));
    await page.goto(`file://${folder.path}/${view}.svg`);
    await expect(page).toHaveTitle(`${title} · training.json against before.json · hetscope`);
    await expect(page.locator("svg > text")).toHaveText(title);
    await expect(page.locator("svg > text")).toBeInViewport({ ratio: 1 });
  }
});

test("a page that was cut short says so, wherever the cut is", async ({ page }) => {
  const whole = readFileSync(`${folder.path}/run.html`, "latin1");
  const cuts = ["<style>", 'id="answer">', 'id="tracks">', "<script>"].map((part) => whole.indexOf(part) + 50);
  for (const cut of [...cuts, whole.length - 50]) {
    writeFileSync(`${folder.path}/cut${cut}.html`, whole.slice(0, cut), "latin1");
    await page.goto(folder.url(`cut${cut}`));
    await expect(page.getByText("its file was cut short")).toBeVisible();
  }
  await page.goto(folder.url("run"));
  await page.getByRole("main").waitFor();
  await expect(page.getByText("its file was cut short")).toHaveCount(0);
});

test("the colours follow the system until the reader chooses", async ({ page }) => {
  await page.goto(folder.url("machines"));
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(21, 24, 29)");
  await page.getByRole("button", { name: "Use light colours" }).click();
  await page.reload();
  await expect(page.getByRole("button", { name: "Use dark colours" })).toBeVisible();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(255, 255, 255)");
});

test("the keyboard's focus stays on the screen in a long tree", async ({ page }) => {
  await page.setViewportSize({ width: 900, height: 400 });
  await page.goto(folder.url("models", "search=leaf"));
  await page.locator('[aria-selected="true"]').focus();
  for (const key of ["End", "ArrowUp", "Home", "ArrowDown"]) {
    const before = await page.locator(":focus").textContent();
    await page.keyboard.press(key);
    await expect(page.locator(":focus")).not.toHaveText(before!);
    await expect(page.locator(":focus td").first()).toBeInViewport({ ratio: 0.9 });
  }
});

test("the keyboard reaches a plot's values, and a model from the ranking", async ({ page }) => {
  await page.goto(folder.url("models", "view=ranking"));
  await page.getByRole("button", { name: "Save as SVG" }).focus();
  for (const key of ["Tab", "ArrowDown", "ArrowDown"]) await page.keyboard.press(key);
  const second = (await marks(page.getByRole("figure"), "y-axis tick label").nth(1).textContent())!;
  await expect(page.locator('[aria-label="tip"]')).toContainText(second);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("region", { name: "Model" })).toContainText(second);

  const heatMap = figure(page, "Heat map").getByRole("group", { name: "Plot" });
  for (const key of ["Home", "Enter"]) await heatMap.press(key);
  await expect(page.getByRole("region", { name: "Model" })).toContainText("At p = 1, n = 5,000,000:");
});

test("Enter takes the keyboard's mark after its plot has been drawn again", async ({ page }) => {
  await page.goto(folder.url("models", "view=ranking"));
  const plot = page.getByRole("group", { name: "Plot" });
  await plot.press("Home");
  const first = (await marks(page.getByRole("figure"), "y-axis tick label").first().textContent())!;
  await expect(page.locator('[aria-label="tip"]')).toContainText(first);
  const width = (await plot.locator("svg").getAttribute("width"))!;
  await page.setViewportSize({ width: 1000, height: 700 });
  await expect(plot.locator("svg")).not.toHaveAttribute("width", width);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("region", { name: "Model" })).toContainText(first);
});

test("Back restores a tree's open rows and the scrolling", async ({ page }) => {
  await page.goto(folder.url("models"));
  await page.locator('[aria-expanded="false"] .twist').first().click();
  await page.locator("td.name", { hasText: "leaf" }).first().click();
  const rows = await page.locator("td.name").allTextContents();
  await page.evaluate(() => scrollTo(0, 300));
  await page.getByRole("button", { name: "Ranking" }).dispatchEvent("click");
  await expect(figure(page, "Ranking")).toBeInViewport();
  await page.evaluate(() => history.back());
  await expect(page.locator("td.name")).toHaveText(rows);
  await expect.poll(() => page.evaluate(() => scrollY)).toBe(300);
});
