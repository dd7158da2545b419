// The figures of a page agree, and each says what it is.
import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { check, sees, signIn, textOf, walk } from "./browser";

const card = (page: Page, title: string) => page.locator("section.card", { has: page.getByRole("heading", { name: title }) });
const row = (page: Page, name: string) => page.locator("tbody tr", { hasText: name }).first();
const cells = (page: Page, title: string, columns: string[]) =>
  Promise.all(
    columns.map(async (column) => (await card(page, title).locator(`td[data-title="${column}"]`).allInnerTexts()).join()),
  );

walk("holds are rows of their node, and a gang's card counts its pods", "POOLED", async (visit, page) => {
  await visit("nodes/gpu-1", "A member to come", "6 held");
  assert.equal(await page.locator("tbody tr", { hasText: "Held" }).count(), 6);
  assert.equal(await page.locator(".tile .holds").count(), 3);
  await visit("applications/red/spark-0a1b", "1 placed, 6 held, 0 waiting", "A member to come");
  assert.deepEqual(await cells(page, "Gang", ["Placed", "Held", "Waiting"]), ["1,0", "0,6", "0,0"]);
  await visit("applications/red/ranks", "2 succeeded");
  assert.deepEqual(await cells(page, "Gang", ["Placed"]), ["2"]);
  assert.equal(await card(page, "Pods").locator("tbody tr").count(), 2);
});

walk("room that changes hands is told apart", "CONTESTED", async (visit, page) => {
  await visit("applications/red/claimant", "0 placed, 0 held, 2 waiting", "Preempting", "Accepted");
  assert.deepEqual(await cells(page, "Gang", ["Placed", "Held", "Waiting"]), ["0", "0", "2"]);
  await visit("nodes/fought", "vcore · 100%", "+ 5 promised", "8 leaving");
  await visit(
    "queues",
    "+ 5 promised",
    "borrowing 8; no guarantee",
    "below its guarantee of 5",
    "at its guarantee of 16",
    "of max 32",
  );
  assert.equal(await page.locator(".bar .excess").count(), 0);
  await visit("evictions?search=fought", "squatter-0");
  await visit("evictions?search=long-1", "No eviction matches");
});

walk("a reason has its holders, and a user their limits", "CONTESTED", async (visit, page) => {
  await visit("applications/red/second", "3 used", "Who holds the vcore of red in root.limited");
  assert.deepEqual(await page.locator(".ranking b").allInnerTexts(), ["2", "1"]);
  await visit("applications/red/sprint", "Who holds the vcore in the cluster", "promised a start by");
  assert.match(await textOf(page.locator(".ranking li", { hasText: "marathon" })), / 16$/);
  await visit("queues/root", "has 7 pods that wait");
  await page.locator("summary", { hasText: "UserShare" }).click();
  await page.locator("details[open] .asides").getByRole("link", { name: "greedy", exact: true }).click();
  await sees(page, "2 placed, 0 held, 1 waiting");
  await visit("users", "share reached", "root.unused", "limit 7");
});

walk("settings stand beside their own pool, and a chosen pool is kept", "POOLED", async (visit, page) => {
  await visit("queues/root.default", "Pool gpu is closed to this queue");
  assert.equal(await page.getByLabel("Pool gpu").locator("tr").count(), 0);
  await visit("queues/root.production", "set to 25%");
  assert.doesNotMatch(await textOf(page.getByLabel("All pools", { exact: true })), /set to|not set/);
  await visit("queues", "production");
  await page.getByLabel("Pool", { exact: true }).selectOption("gpu");
  await sees(page, "pool closed to it");
  await sees(page, "7 of max 16");
  assert.equal(await textOf(page.locator(".totals")), "1 Nodes 1 Applications 1 Pods placed 0 Pods waiting");
  await check(page, "POOLED-queues-in-gpu");
  await page.getByRole("navigation").getByText("Applications").click();
  await sees(page, "1 application in pool gpu");
  await page.keyboard.press("4");
  await page.reload();
  await sees(page, "1 node in pool gpu");
  await visit("queues?pool=gpus", "There is no pool gpus");
});

walk("nothing that is wrong looks well", "POOLED", async (visit, page) => {
  await visit("nodes", "k2x9");
  assert.match(await textOf(page.locator(".cell.troubled")), /zq41 Unreachable/);
  assert.ok(await page.locator(".cell span").evaluateAll((names) => names.every((name) => name.scrollWidth <= name.clientWidth)));
  await visit("applications", "SchedulingGated", "InvalidPod", "behind-gate", "misspelt");
  await visit("applications?state=finished", "Failed");
  await row(page, "nightly").getByRole("link", { name: "nightly" }).click();
  for (const text of ["1 failed", "Waited", "Ran", "Resource-hours", "root.default"]) await sees(page, text);
  await check(page, "POOLED-finished-run");
  await visit("applications/red/nightly", "nightly-again-0");
});

walk(
  "a tenant sees what stands before her start, and not whose it is",
  "TENANT",
  async (visit, page) => {
    await visit("timeline", "Sign in");
    await signIn(page, "red");
    const hidesOthers = async () => assert.doesNotMatch(await page.locator("main").innerHTML(), /marathon|squatter|blue/);
    await visit("timeline", "likely starts at", "Other work", "firmware", "Reservation");
    const lane = page.locator(".lane", { hasText: "root.long" });
    const [others, own] = [await lane.locator("i.other").first().boundingBox(), await lane.locator("i.planned").boundingBox()];
    assert.ok(others && own && Math.abs(others.x + others.width - own.x) < 4, "her start is where the other work ends");
    await hidesOthers();
    await visit("timeline?minutes=360", "firmware");
    await visit("nodes/long-1", "2 pods in namespaces that you may not see: 8");
    assert.doesNotMatch(await page.innerText("main"), /No pods/);
    await visit("applications/red/sprint", "Other work");
    await hidesOthers();
  },
  [401],
);
