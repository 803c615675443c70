import { doublings, grid, type Laws, type Point, writeMeasurements } from "./measurements";
import { cell, expect, figure, marks, markup, tab, test, visitAll } from "./support";
import { Folder } from "./tools";
import { writeTraining } from "./training";

const folder = new Folder("comparison");

/** Writes NAME.html, and returns the text. */
function compare(name: string, points: Point[], base: Laws, port: Laws, metric = "time"): string {
  writeMeasurements(`${folder.path}/base.jsonl`, points, base, metric);
  writeMeasurements(`${folder.path}/port.jsonl`, points, port, metric);
  return folder.run(`hetscope compare base.jsonl port.jsonl --metric ${metric} --html ${name}.html`);
}

/** What a text says before its first table. */
function conclusionOf(text: string): string {
  return text.split("\n\n")[0].replaceAll("\n", " ");
}

const sizes = grid({ n: doublings(1000, 7) });
const noisy = (value: number): number[] => [0.96 * value, value, 1.04 * value];

let text = "";
let changes = "";

test.beforeAll(() => {
  folder.clear();
  const shared: Laws = { main: () => 2, [`main->${markup}`]: ({ p }) => 5 * p * Math.log2(p) };
  text = compare(
    "comparison",
    grid({ p: doublings(2), n: doublings(100) }),
    { ...shared, "main->solve": ({ n }) => 1e-3 * n * n, "main->copy": () => 1 },
    { ...shared, "main->solve": ({ n }) => 0.5 * n, "main->copy": () => 11 },
  );
  writeTraining(folder.path, Array<number>(8).fill(5000), "gemm", 3000);
  folder.run("mv training.json before.json");
  writeTraining(folder.path, Array<number>(8).fill(1000), markup, 3500);
  changes = folder.run("hetscope compare before.json training.json --map 'gemm=" + markup + "' --html changes.html");
});

test("the page concludes in the words of the text", async ({ page }) => {
  for (const [name, own] of [
    ["comparison", text],
    ["changes", changes],
  ]) {
    await page.goto(folder.url(name));
    await page.locator(".headline").waitFor();
    const paragraphs = await page.locator("main > p").allTextContents();
    expect(paragraphs.join(" ")).toContain(conclusionOf(own));
  }
});

test("two runs show as a waterfall from the base's time to the port's", async ({ page }) => {
  await page.goto(folder.url("changes"));
  const plot = figure(page, "The critical path of a step");
  await expect(marks(plot, "y-axis tick label")).toContainText(["Base", "load_batch", "onerror", "Port"]);
  await expect(plot.locator('[aria-label="text"]').last().locator("text")).toContainText([
    "8.04 ms",
    "−4 ms",
    "+500 µs",
    "4.54 ms",
  ]);
  const bars = await marks(plot, "bar").evaluateAll((all) =>
    all.map((bar) => ["x", "width"].map((name) => Number(bar.getAttribute(name)))),
  );
  const [origin, whole] = bars[0];
  const inMilliseconds = (x: number): number => Number(((8.04 * (x - origin)) / whole).toFixed(2));
  const spans = bars.map(([x, width]) => [inMilliseconds(x), inMilliseconds(x + width)]);
  expect([spans[1], spans[2], spans.at(-1)]).toEqual([
    [4.04, 8.04],
    [4.04, 4.54],
    [0, 4.54],
  ]);
});

test("a change leads to the differential flame graph, whose colours and widths tell the runs apart", async ({
  page,
}) => {
  await page.goto(folder.url("changes"));
  const bar = marks(figure(page, "The critical path of a step"), "bar").nth(1);
  await bar.hover();
  await bar.click();
  const box = (name: string) => page.locator(".flame g", { hasText: name });
  await expect(box("load_batch").locator("text")).toHaveText("load_batch (−4 ms)");
  await expect(box("load_batch")).toHaveAttribute("opacity", "1");
  await expect(box("onerror")).toHaveAttribute("opacity", "0.35");
  await expect(box("onerror").locator("title")).toContainText("3 ms → 3.5 ms, +500 µs");
  const redOverBlue = async (name: string): Promise<number> => {
    const [red, , blue] = (await box(name).locator("rect").getAttribute("fill"))!.match(/\d+/g)!.map(Number);
    return Math.sign(red - blue);
  };
  expect([await redOverBlue("load_batch"), await redOverBlue("onerror")]).toEqual([-1, 1]);

  const width = async (name: string) => Number(await box(name).first().locator("rect").getAttribute("width"));
  const ratio = async () => (await width("load_batch")) / (await width("onerror"));
  expect(await ratio()).toBeCloseTo(5 / 3.5, 1);
  await page.getByLabel("Width shows").selectOption("port");
  await expect.poll(ratio).toBeCloseTo(1 / 3.5, 1);
  await box("load_batch").press("Enter");
  await expect(box("onerror")).toHaveCount(0);
  await page.getByLabel("Cost").selectOption("device");
  await expect(page.locator(".flame text").first()).toHaveText("all (+500 µs)");
});

test("--metric bytes is called by its name and not time", async ({ page }) => {
  const points = grid({ n: doublings(100) });
  const own = compare(
    "bytes",
    points,
    { "main->send": ({ n }) => 8 * n, main: () => 0 },
    { "main->send": ({ n }) => n, main: () => 0 },
    "bytes",
  );
  expect(own).not.toMatch(/fast|slow/);
  await visitAll(page, folder.url("bytes"), async () => {
    await expect(page.getByRole("main")).toContainText("✓ better");
    await expect(figure(page, "bytes over n")).toBeVisible();
    const shown = (await page.getByRole("main").innerText()).replace("it is defined for the time only", "");
    expect(shown).not.toMatch(/\btime\b|fast|slow/i);
  });
  await tab(page, "Summary");
  await expect(page.locator(".headline")).toHaveText(
    "At n=1600, the port is better by a factor of 8 in bytes: 1600 against 12800. This is a prediction.",
  );
});

test("a port that is nine times as fast with the same growth gets a verdict to act on", async ({ page }) => {
  compare("nine", sizes, { solve: ({ n }) => noisy(9 * n) }, { solve: ({ n }) => noisy(n) });
  await page.goto(folder.url("nine"));
  await expect(page.locator(".headline")).toContainText("the port is 9 times as fast");
  await expect(page.getByText("As n grows, the port stays faster.")).toBeVisible();
});

test("a lead that the models cannot follow far is called open and not equal", async ({ page }) => {
  compare("open", sizes, { solve: ({ n }) => noisy(9 * n) }, { solve: ({ n }) => noisy(n * (n / 64_000) ** 0.4) });
  await page.goto(folder.url("open"));
  await expect(page.getByText("is open; measure a larger n if that matters.")).toBeVisible();
  const table = page.getByRole("table", { name: "Totals" });
  await expect(await cell(table, "Time", "At far larger sizes")).toHaveText("? undecided");
});

test("of two crossings, the far one comes with what to do about it", async ({ page }) => {
  compare("twice", sizes, { solve: ({ n }) => noisy(9 * n) }, { solve: ({ n }) => noisy(12_000 + (n * n) / 80_000) });
  await page.goto(folder.url("twice"));
  await expect(page.getByText(/^The port wins from n=13\d\d /)).toContainText(
    /cross at n=72\d000 .* too, where the port ceases to win; measure there/,
  );
});

test("a command in a sentence is code, and a name in one stays as it is", async ({ page }) => {
  folder.run(
    `sweep=$SOURCE/tests/fixtures/timed/crossover-counted; hetscope compare $sweep $sweep --html command.html`,
  );
  await page.goto(folder.url("command"));
  await expect(page.locator("p", { hasText: "has no profile" }).locator("code")).toHaveText([
    "hetscope machine",
    "--base-machine",
  ]);

  const name = `\`a'::f(\`b'::T) ${markup}`;
  writeMeasurements(`${folder.path}/named.jsonl`, sizes, { solve: ({ n }) => n }, name);
  folder.run(`hetscope compare named.jsonl named.jsonl --metric '${name.replaceAll("'", "'\\''")}' --html named.html`);
  await page.goto(folder.url("named"));
  await expect(page.locator(".headline")).toContainText(name);
});

test("a comparison names its metrics plainly, and says why a curve may leave its formula", async ({ page }) => {
  await visitAll(page, folder.url("comparison"), () => expect(page.getByRole("main")).not.toContainText("Expectation"));
  await expect(page.getByText("Beyond the measured sizes")).toContainText("weighs all likely formulas");
  await tab(page, "Summary");
  await expect(page.getByText("Beyond the measured sizes")).toContainText("adds up the call paths' predictions");
});

test("a caller's difference includes its callees", async ({ page }) => {
  await page.goto(folder.url("comparison", "view=paths&search=main"));
  await expect(page.getByRole("region", { name: "Call path" })).toContainText(
    "With its callees, the port has 1,610 against 3,360: −1,750.",
  );
});

test("a comparison marks its break-even, and its verdicts need no colour", async ({ page }) => {
  await page.goto(folder.url("comparison"));
  await expect(page.locator(".headline")).toContainText("At p=32, n=1600, the port is 2.08 times as fast");
  await expect(figure(page, "time over n")).toContainText("break-even at 519");
  await expect(marks(figure(page, "time over n, at p = 32"), "dot")).toHaveCount(10);
  await expect(page.getByText(/^Energy: not measured/)).toBeVisible();
  await expect(await cell(page.getByRole("table", { name: "worst" }), "copy", "Difference")).toHaveText("+10");
  await page.getByRole("table", { name: "best" }).getByRole("button", { name: "solve" }).click();
  await expect(figure(page, "time over n")).toContainText("break-even at 500");
  const tree = page.getByRole("treegrid");
  await expect(await cell(tree, "solve", "Verdict")).toHaveText("✓ faster");
  await expect(await cell(tree, "copy", "Verdict")).toHaveText("✗ slower");
  await expect(await cell(tree, markup, "Verdict")).toHaveText("= equal");
});

test("with profiles of the machine, a real port has its rooflines and its hardware-adjusted expectation", async ({
  page,
}) => {
  folder.run(`export HETSCOPE_MACHINE=here
    hetscope machine --only host --only opencl --seconds 0.01 --html machine.html
    for side in cpu gpu; do hetscope sweep -o $side --param n=2048..32768x2 --repeat 2 -- crossover $side {n}; done
    hetscope compare cpu gpu --html port.html
    hetscope compare gpu gpu --html same.html
    hetscope record -o run -- crossover gpu 32768
    hetscope report run --html run.html`);
  for (const name of ["machine", "port", "same", "run"]) await visitAll(page, folder.url(name));
  await tab(page, "Rooflines");
  await expect(marks(figure(page, "Roofline of"), "dot")).toHaveCount(1);
  await expect(await cell(page.getByRole("table"), "relax_cells", "Intensity")).toHaveText("250 FLOP/B");

  await page.goto(folder.url("port", "view=paths&search=relax"));
  await expect(figure(page, "time over n")).toContainText("hardware-adjusted");
  await expect(figure(page, "time over n").locator('[aria-label="line"] path')).toHaveCount(3);
});
