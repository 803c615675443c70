import { doublings, grid, type Laws, type Point, writeMeasurements } from "./measurements";
import { cell, expect, figure, marks, markup, test, visitAll } from "./support";
import { Folder } from "./tools";

const folder = new Folder("models");

/** Writes NAME.html, and returns the text. */
function model(name: string, points: Point[], laws: Laws, options = ""): string {
  writeMeasurements(`${folder.path}/${name}.jsonl`, points, laws);
  return folder.run(`hetscope model ${name}.jsonl ${options} --html ${name}.html`);
}

test.beforeAll(() => {
  folder.clear();
  const laws: Laws = {
    main: () => 2,
    [`main->${markup}`]: ({ p }) => 5 * p * Math.log2(p),
    "main->solve": ({ n }) => 1e-3 * n * n,
    "main->copy": () => 1,
  };
  model("models", grid({ p: doublings(2), n: doublings(100) }), laws, "--predict p=64,n=3200");
});

test("formulas are typeset, and the sliders move the point", async ({ page }) => {
  await page.goto(folder.url("models"));
  const tree = page.getByRole("treegrid");
  await expect((await cell(tree, "solve", "Model")).locator("sup")).toHaveText("2");
  await expect((await cell(tree, markup, "Model")).locator("sub")).toHaveText("2");
  await expect(await cell(tree, "solve", "Own")).toHaveText("10,200");
  await page.getByRole("slider", { name: "n" }).press("Home");
  await expect(await cell(tree, "solve", "Own")).toHaveText("10");
  await expect(await cell(tree, markup, "Own")).toHaveText("1,920");
  await expect(tree.locator("td.name").nth(1)).toHaveText(markup);
});

test("a model is drawn with its measurements, its band and a heat map", async ({ page }) => {
  await page.goto(folder.url("models"));
  await page.locator("td.name", { hasText: "onerror" }).click();
  await expect(page.getByRole("region", { name: "Model" })).toContainText("At p = 64, n = 3,200: 1,920");
  await expect(marks(figure(page, "time over p"), "dot")).toHaveCount(25);
  await expect(figure(page, "time over p").locator('[aria-label="area"] path')).toHaveCount(1);
  const measured = marks(figure(page, "Heat map of time"), "dot");
  await expect(measured).toHaveCount(25);
  await measured.first().hover();
  await expect(figure(page, "Heat map of time").locator('[aria-label="tip"]')).toContainText("p = 2, n = 100");
  await measured.first().click();
  await expect(page.getByRole("region", { name: "Model" })).toContainText("At p = 2, n = 100: 10");
});

test("the ranking is at the chosen point", async ({ page }) => {
  await page.goto(folder.url("models", "view=ranking"));
  const names = marks(page.getByRole("figure"), "y-axis tick label");
  await expect(names.first()).toHaveText("main › solve");
  await page.getByRole("slider", { name: "n" }).press("Home");
  await expect(names.first()).toContainText("onerror");
});

test("a link keeps the call path after a slider has moved, be it chosen or the first", async ({ page }) => {
  for (const name of ["solve", "copy"]) {
    await page.goto("about:blank");
    await page.goto(folder.url("models"));
    if (name === "copy") await page.locator("td.name", { hasText: name }).click();
    await page.getByRole("slider", { name: "n" }).press("Home");
    await expect(page).toHaveURL(/at.n=100/);
    await expect(page.locator('[aria-selected="true"] .name')).toHaveText(name);
    await page.reload();
    await expect(page.locator('[aria-selected="true"] .name')).toHaveText(name);
    await expect(page.getByRole("region", { name: "Model" })).toContainText("n = 100:");
  }
});

test("a search for an inner call path gives its cost with callees", async ({ page }) => {
  const laws: Laws = { "main->step->force": ({ n }) => 3 * n, "main->step->move": ({ n }) => n, "main->dump": () => 7 };
  model("inner", grid({ n: doublings(10) }), laws, "--predict n=1000");
  await page.goto(folder.url("inner"));
  await page.getByRole("searchbox").fill("step");
  await expect(page.locator(".headline")).toHaveText("With its callees, it costs 4,000 at n = 1,000.");
  await expect(await cell(page.getByRole("table", { name: "Callees" }), "force", "With its callees")).toHaveText(
    "3,000",
  );
  await page.getByRole("searchbox").fill("move");
  await expect(await cell(page.getByRole("treegrid"), "step", "With callees")).toHaveText("4,000");
});

test("paths that cannot be predicted are listed with the reason, in words and not as a key", async ({ page }) => {
  const laws: Laws = { "main->solve": ({ n }) => n, "main->rare": ({ n }) => (n <= 20 ? 3 * n : []) };
  const reason = "A prediction needs three values of each parameter that it changes.";
  expect(model("unknown", grid({ n: doublings(10) }), laws)).toContain(reason);
  await page.goto(folder.url("unknown", "view=ranking"));
  await expect(page.locator(".warning")).toContainText("lacks 1 of 2 call paths");
  const table = page.getByRole("table", { name: "Not predicted" });
  await expect(await cell(table, "rare", "Why there is no prediction")).toHaveText(reason);
  await table.getByRole("button").click();
  await expect(page.getByRole("region", { name: "Model" })).toContainText(reason);
  await expect(page.getByRole("region", { name: "Model" })).toContainText("too few points");
  await expect(await cell(page.getByRole("treegrid"), "main", "With callees")).toHaveText("≥ 640");
});

test("the page has the findings that the text prints", async ({ page }) => {
  const text = model("findings", grid({ n: doublings(1, 10) }), {
    steady: () => 4e5,
    growing: ({ n }) => (n * n) / 4,
    bending: ({ n }) => (n <= 16 ? 100 - n : 30 + 2 * n),
  });
  const [change] = /It changes its behaviour .*\)\./.exec(text)!;
  expect(text).toContain("It will come to dominate.");
  await page.goto(folder.url("findings", "path=bending"));
  await expect(page.getByRole("main")).toContainText(text.split("\n")[0]);
  await expect(page.getByRole("region", { name: "Model" })).toContainText(change);
  await page.locator("p", { hasText: "will come to dominate" }).getByRole("button", { name: "growing" }).click();
  await expect(page.getByRole("region", { name: "Model" })).toContainText("It will come to dominate.");
});

test("parameters that vary together have one slider and a curve", async ({ page }) => {
  const points = doublings(2).map((p) => ({ p, n: 3200 / p }));
  model("tied", points, { solve: ({ p }) => 5 * p });
  await visitAll(page, folder.url("tied"));
  await page.goto(folder.url("tied"));
  const plot = figure(page, "time over p and n");
  await expect(marks(plot, "dot")).toHaveCount(5);
  await expect(marks(plot, "line").last()).toHaveAttribute("d", /^M[^LM]+(L[^LM]+){15,}$/);
  await page.getByRole("slider").press("End");
  await expect(page.getByRole("region", { name: "Model" })).toContainText("At p = 256, n = 12.5: 1,280");
});

test("a coefficient that rounds up is 1×10⁻⁴ and not 10×10⁻⁵", async ({ page }) => {
  model("round", grid({ n: doublings(10) }), { solve: ({ n }) => 9.9996e-5 * n });
  await page.goto(folder.url("round"));
  await expect(page.locator(".headline .formula")).toHaveText("1×10−4 · n");
});

test("a long formula is whole in the tree", async ({ page }) => {
  const solve = ({ p, n }: Point) => 1.234e-5 + 2.345e-7 * p ** 1.5 * Math.log2(p) + 3.456e-9 * n * n * Math.log2(n);
  model("long", grid({ p: doublings(2), n: doublings(8) }), { "main->step->solve": solve, "main->log": solve });
  await page.setViewportSize({ width: 1200, height: 768 });
  await page.goto(folder.url("long"));
  const formula = page.getByRole("treegrid").locator(".formula").first();
  await expect(formula).toContainText(/log.*log/);
  for (const box of [formula, page.locator(".tree")])
    expect(await box.evaluate((own) => own.scrollWidth - own.clientWidth)).toBe(0);
});

test("the whole run's figure stands under With callees", async ({ page }) => {
  const laws: Laws = { "[run]": ({ n }) => 4 * n, force: ({ n }) => 3 * n, move: ({ n }) => n };
  model("whole", grid({ n: doublings(10) }), laws, "--predict n=1000");
  await page.goto(folder.url("whole"));
  const tree = page.getByRole("treegrid");
  await expect(await cell(tree, "[run]", "With callees")).toHaveText("4,000");
  await expect(await cell(tree, "[run]", "Own")).toHaveText("");
  await expect(await cell(tree, "force", "Own")).toHaveText("3,000");
  await expect(figure(page, "time over n")).toContainText(
    "spans its repetitions, from the smallest value to the largest",
  );
});
