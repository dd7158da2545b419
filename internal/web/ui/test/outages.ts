// A page says when it is not current.
import assert from "node:assert/strict";
import { check, sees, walk } from "./browser";

walk("all answers of a round are from one moment", "POOLED", async (visit, page) => {
  await visit("queues/root", "Why it waits");
  const rounds: Set<string | undefined>[] = [];
  page.on("response", (response) => {
    if (response.url().endsWith("/cluster")) rounds.push(new Set());
    else assert.ok(response.request().headers()["allot-moment"]);
    rounds.at(-1)?.add(response.headers()["allot-moment"]);
  });
  while (rounds.length < 4) await page.waitForResponse("**/cluster");
  assert.ok(rounds.every((moments) => moments.size === 1));
});

walk(
  "one failing request makes its part stale, and no old row passes for a new filter's",
  "POOLED",
  async (visit, page) => {
    await visit("applications", "misspelt");
    await page.route("**/applications?*", (route) =>
      route.fulfill({ status: 503, json: { code: 503, message: "out of order" } }),
    );
    await sees(page, /Not current: applications \(stale since \d\d:\d\d:\d\d\)/);
    assert.equal(await page.getByRole("status").innerText(), "Partly stale");
    await sees(page, "misspelt");
    await check(page, "POOLED-stale");
    await page.getByRole("button", { name: "Running" }).click();
    await sees(page, "applications (missing)");
    assert.equal(await page.locator("tbody tr").count(), 0);
    await page.unrouteAll();
    await sees(page, "billing");
    assert.equal(await page.getByRole("status").innerText(), "Live");
  },
  [503],
);

walk(
  "a page outlasts a change of leader",
  "REPLICAS",
  async (visit, page) => {
    await visit("applications", "before");
    await page.request.post(`${process.env.REPLICAS}reroute`);
    await sees(page, /This page is from .* stands by; the leader is/);
    assert.match(await page.getByRole("status").innerText(), /^Stale since/);
    await check(page, "REPLICAS-standby");
    await page.request.post(`${process.env.REPLICAS}stop`);
    await sees(page, /^after$/);
    assert.equal(await page.getByRole("status").innerText(), "Live");
  },
  [503],
);
