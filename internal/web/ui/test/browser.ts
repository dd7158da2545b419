// The browser, and what is checked on every page that a walk visits.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import { chromium, type Locator, type Page } from "playwright-core";

const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

const desk = { width: 1280, height: 720 };
const phone = { width: 390, height: 720 };

/** Opens a route, waits for some texts, and checks the page. */
type Visit = (route: string, ...texts: (string | RegExp)[]) => Promise<void>;

export const sees = (page: Page, text: string | RegExp) => page.locator("main").getByText(text).first().waitFor();

export const loaded = (page: Page) => page.waitForFunction(() => !document.querySelector("[aria-busy=true]"));

export const textOf = async (part: Locator) => (await part.innerText()).replace(/\s+/g, " ").trim();

export async function signIn(page: Page, token: string) {
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
}

/** Checks what shows now. On a phone, nothing may be off the side of the screen. */
export async function check(page: Page, name: string) {
  await loaded(page);
  assert.doesNotMatch(await page.innerText("main"), /NaN|undefined|Infinity|∞|\b0s ago|\d\dT\d\d:\d\d:\d\dZ|\bCPU\b/);
  for (const size of [phone, desk]) {
    await page.setViewportSize(size);
    const cut = await page.evaluate(() =>
      [...document.querySelectorAll("html, .card, .scroll, nav")]
        .filter((box) => box.scrollWidth > box.clientWidth + 1)
        .map((box) => box.outerHTML.slice(0, 200)),
    );
    if (size === phone) assert.deepEqual(cut, [], `${name} is too wide for a phone`);
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme });
      const ink = await page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).color)));
      assert.equal(ink > 128, colorScheme === "dark");
      const path = `${process.env.SHOTS}/${name.replace(/\W+/g, "-")}-${size.width}-${colorScheme}.png`;
      if (process.env.SHOTS)
        await page.screenshot({ path, fullPage: true, clip: { x: 0, y: 0, width: size.width, height: 1500 } });
    }
  }
}

/** `refusals` are the statuses that the walk brings about. The reader's clock is not the server's. */
export function walk(name: string, server: string, steps: (visit: Visit, page: Page) => Promise<void>, refusals: number[] = []) {
  test(name, { skip: !name.includes(process.env.ONLY ?? "") }, async (t) => {
    const base = process.env[server] ?? "";
    const page = await browser.newPage({ viewport: desk, timezoneId: "Asia/Kolkata", reducedMotion: "reduce" });
    t.after(() => page.close());
    page.setDefaultTimeout(40_000);
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => request.url().startsWith(base) || faults.push(`asked for ${request.url()}`));
    page.on("console", (message) => {
      // A slow round may outlast its moment, and then begins again.
      const expected = [410, ...refusals].some((status) => message.text().includes(`status of ${status}`));
      if (message.type() === "error" && !expected) faults.push(`${message.text()} ${message.location().url}`);
    });
    await steps(async (route, ...texts) => {
      await page.goto(`${base}#/${route}`);
      for (const text of texts) await sees(page, text);
      await check(page, `${server}-${route}`);
    }, page);
    assert.deepEqual(faults, []);
  });
}
