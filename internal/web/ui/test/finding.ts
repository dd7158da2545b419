// Things are found, and stay found.
import assert from "node:assert/strict";
import { loaded, sees, walk } from "./browser";

walk("a job is found by its owner's name, a short queue or any reason", "POOLED", async (visit, page) => {
  await visit("applications", "misspelt");
  // The new list is slow to come, and Enter does not wait for the typing to rest.
  await page.route("**/applications?*search=*", (route) => setTimeout(() => route.continue(), 500));
  await page.keyboard.press("/");
  await page.keyboard.type("billing");
  await page.keyboard.press("Enter");
  await page.locator("[data-row]:focus").waitFor();
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "spark-0a1b" }).waitFor();
  await visit("applications?queue=research", "1 application", "billing");
  await page.getByLabel("Reason").focus();
  await page.locator("#reason-values option[value=SchedulingGated]").waitFor({ state: "attached" });
  await visit("applications?reason=InvalidPod", "1 application", "misspelt");
});

walk("Back finds the scroll position and the folds", "LARGE", async (visit, page) => {
  await visit("queues?levels=all", "team90");
  await page.getByLabel("Queues in root.org0").click();
  const link = page.getByRole("link", { name: "team90", exact: true });
  await link.scrollIntoViewIfNeeded();
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  const left = await page.evaluate(() => scrollY);
  assert.ok(left > 500);
  await link.click();
  await sees(page, "Why it waits");
  await page.goBack();
  await page.waitForFunction((y) => scrollY === y, left);
  assert.equal(await page.getByLabel("Queues in root.org0").getAttribute("aria-expanded"), "false");
});

walk("among many nodes, the one with a free GPU stands out", "CROWDED", async (visit, page) => {
  await visit("nodes", "130 nodes");
  assert.equal(await page.locator(".cell.heat6").count(), 129);
  assert.match((await page.locator(".cell.spare").getAttribute("title")) ?? "", /node-077/);
  await page.getByLabel("Order").selectOption("Most free nvidia.com/gpu");
  await page.locator(".cell.spare:first-child").waitFor();
  await visit("nodes?view=list&free=nvidia.com/gpu=1", "node-077");
  assert.equal(await page.locator("tbody tr").count(), 1);
});

walk("the reasons keep their places and their folds", "CONTESTED", async (visit, page) => {
  await visit("queues/root", "UserShare");
  const blocks = () =>
    page
      .locator("details.block")
      .evaluateAll((all) => all.map((one) => `${one.querySelector(".badge")?.textContent} ${one.hasAttribute("open")}`));
  await page.locator("summary", { hasText: "UserShare" }).click();
  const before = await blocks();
  await page.route("**/why*", async (route) => {
    const why = await (await route.fetch()).json();
    await route.fulfill({ json: { ...why, blocks: why.blocks.reverse(), summary: "For 3 of them no reason is known yet." } });
  });
  await sees(page, "no reason is known yet");
  await loaded(page);
  assert.deepEqual(await blocks(), before);
  await page.unrouteAll({ behavior: "ignoreErrors" });
});
