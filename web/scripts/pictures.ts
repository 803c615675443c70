// For scripts/pictures, which has followed each tutorial in build/pictures/NAME.

import { expect, test } from "@playwright/test";

import { source } from "../tests/tools";

const pictures = [
  { tutorial: "idle-gpu", view: "before.html#view=findings", height: 1085 },
  { tutorial: "pytorch-step", view: "change.html", height: 440 },
  { tutorial: "slow-rank", view: "before.html#view=ranks", height: 630 },
  { tutorial: "port", view: "port.html", height: 740 },
  { tutorial: "larger-run", view: "model.html", height: 720, click: "quadratic" },
  { tutorial: "regressions", view: "change.html", height: 400 },
];

for (const { tutorial, view, height, click } of pictures) {
  test(tutorial, async ({ page }) => {
    const folder = `${source}/build/pictures/${tutorial}`;
    await page.setViewportSize({ width: 1200, height });
    await page.goto(`file://${folder}/${view}`);
    if (click !== undefined) await page.getByText(click, { exact: true }).click();
    await expect(page.locator("main").locator("svg, canvas").first()).toBeVisible();
    // Where the checkout lies is of no interest.
    await page.evaluate((root) => {
      for (const place of document.querySelectorAll("code")) place.textContent = place.textContent!.replace(root, "");
    }, `${source}/`);
    await page.screenshot({ path: `${folder}/picture.png` });
  });
}
