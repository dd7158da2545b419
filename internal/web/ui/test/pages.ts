// Every page, on clusters that are odd or large.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { sees, signIn, walk } from "./browser";

walk("queues with no max or no guarantee, a waiting gang, and a refused configuration", "ODD", async (visit) => {
  await visit("queues", "nomax", "was refused");
  await visit("queues?pool=gpu", "capped");
  await visit("queues/root.bare", "not set");
  await visit("queues/root.nomax", "set to 25%");
  await visit("queues/root.capped", "QueueMax");
  await visit("applications/red/gang", "2 needed", "Starts with 2 members", "pod-3");
  await visit("pods/red/pod-3", "Who holds the vcore in root.capped");
  await visit("config?show=refused", "Line 4", "maxapplications: many");
  await visit("nowhere", "no such page");
});

walk("kept room, unevictable pods, a nominated pod, and recovery", "GUARDED", async (visit) => {
  await visit("queues/root.prod", "Kept free", "set to 25%", "2 of 8", "1h 30m", "Max gang time-out");
  await visit("applications/red/serve", "unevictable", "the guarantee of root.prod is 11 vcore");
  await visit("pods/red/lost-1", "NotLent", "Preemption:");
  await visit("pods/red/train-0", "has nominated: red/vip", "when its delay ends");
  await visit("nodes/n1", "Room kept for it");
  await visit("applications/red/lost%40recovery", "No queue takes these running pods", "lost-0");
});

walk("usage is charted and downloaded, and orders are given", "ODD", async (visit, page) => {
  await visit("usage", "vcore hours", "Total", "root.capped", "500 a month");
  await visit("usage?by=user&kind=lost", "no such hours");
  const download = page.waitForEvent("download");
  await page.getByText("Download CSV").click();
  assert.match(await readFile(await (await download).path(), "utf8"), /^from,to,user,used /);
  await visit("applications/red/gang", "Orders");
  await page.getByRole("button", { name: "Pause" }).click();
  await sees(page, "local has paused application red/gang");
  await page.getByLabel("Priority").fill("3");
  await page.keyboard.press("Enter");
  await visit("applications/red/gang", "the priority 3");
  await page.getByRole("button", { name: "Resume" }).click();
  await page.getByRole("button", { name: "Pause" }).waitFor();
});

walk("a window is shown", "ODD", async (visit) => {
  await visit("nodes", "firmware", "Maintenance", "Planned");
});

walk("names stay text, the keyboard is enough, and a link keeps the view", "ODD", async (visit, page) => {
  await visit("users", "Limits");
  await page.keyboard.press("2");
  await sees(page, "<img src=x>/#?");
  await page.keyboard.press("/");
  await page.keyboard.type("<img");
  await page.getByText("1 application", { exact: true }).waitFor();
  await page.reload();
  await page.getByText("1 application", { exact: true }).waitFor();
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await sees(page, "pod-2");
  assert.equal(await page.locator("main img").count(), 0);
});

walk("the theme follows the system unless one is chosen", "ODD", async (visit, page) => {
  await visit("nodes", "n1");
  const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await page.getByLabel("Theme").selectOption("light");
  assert.equal(await background(), light);
});

walk("10,000 queues and no nodes", "LARGE", async (visit, page) => {
  await visit("queues", "of 201", "has no nodes");
  await visit("queues?levels=all&offset=10100", "of 10,201");
  assert.ok((await page.locator("tbody tr").count()) <= 100);
  await visit("queues?search=team9999", "root.org199.team9999");
  await visit("queues/root.org7", "team399");
  await visit("applications", "No application matches");
  await visit("nodes", "has no nodes");
  await visit("users", "No user");
  await visit("evictions", "Nothing has been evicted");
  await visit("config", "of 10,404");
});

walk("5,000 nodes", "WIDE", async (visit, page) => {
  await visit("nodes?offset=2000", "2,001–4,000 of 5,000");
  assert.equal(await page.locator(".cell").count(), 2000);
});

walk(
  "a tenant signs in, and sees their own work alone",
  "GATED",
  async (visit, page) => {
    await visit("applications", "Sign in");
    await signIn(page, "wrong");
    await sees(page, "does not accept");
    await signIn(page, "red");
    await sees(page, "<img src=x>");
    await page.getByText("Sign out").click();
    await signIn(page, "blue");
    await sees(page, "No application matches");
    await visit("nodes", "needs the right");
    await visit("queues/root.capped", "set to 50%", "Why it waits");
    assert.doesNotMatch(await page.innerText("main"), /<img|pod-3/);
  },
  [401],
);

walk("the demo is live", "DEMO", async (visit) => {
  await visit("evictions", "Preempted");
  await visit("queues", "analytics", "reserved on");
  await visit("applications?state=waiting", "Likely start", "in line");
  await visit("timeline", "mended gang", "firmware", "Budgets", /0\.\d+\snvidia/, "likely starts at");
  await visit("queues/root.research", "set to 30%");
  await visit("applications?state=all", "Submitted");
  await visit("nodes", "node-11");
  await visit("nodes/node-00", "Priority");
  await visit("nodes/node-12", "Devices", "gpu-1");
  await visit("users", "limit 320");
  await visit("config", "ConfigMap allot");
});
