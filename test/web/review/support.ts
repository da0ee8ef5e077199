import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished } from "vitest";
import { PROGRAM } from "../../support/gate.ts";
import { executablePath, launchChromium } from "./chromium.ts";

/** Starts the built `patchgate review`, standing in the site's repository unless `cwd` says otherwise. */
export async function startReview(site, { args = [], cwd = site.repo.root }: any = {}) {
  const child = spawn(process.execPath, [PROGRAM, "review", ...args], { cwd, env: site.env });
  const closed = once(child, "close");
  const stop = async (signal?) => {
    child.kill(signal);
    await closed;
  };
  onTestFinished(() => stop());
  const [link] = await Promise.race([once(createInterface(child.stdout), "line"), closed]);
  const { origin, hash, port } = new URL(link);
  const token = new URLSearchParams(hash.slice(1)).get("token");
  const api = async (path, init = {}) => {
    const response = await fetch(`${origin}/api/${path}`, {
      headers: { authorization: `Bearer ${token}` },
      ...init,
    });
    return response.json();
  };
  return {
    link,
    origin,
    port,
    token,
    stop,
    api,
    read: (name, argument = "") => api(`${name}?q=${encodeURIComponent(argument)}`),
    send: (operation, args) => api(operation, { method: "POST", body: JSON.stringify(args) }),
  };
}

/** One browser for the file. A tab fails its test on a script error, a policy breach or an outside request. */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    if (executablePath || process.env.CI) browser = await launchChromium();
  });
  beforeEach(({ skip }) => skip(!browser, "Chromium is not installed"));
  afterAll(() => browser?.close());
  return async function openTab(options = {}) {
    const page = await browser.newPage({
      viewport: { width: 1400, height: 900 },
      reducedMotion: "reduce",
      ...options,
    });
    page.setDefaultTimeout(30_000);
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "console",
      (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()),
    );
    await page.route(
      (url) => url.hostname !== "127.0.0.1",
      (route) => (faults.push(route.request().url()), route.abort()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    return page;
  };
}

export function button(scope, name) {
  return scope.getByRole("button", { name, exact: true });
}

/** Waits until the text is on the page. */
export function see(scope, text) {
  return scope.getByText(text).first().waitFor();
}

/** A tab on the review page: at a task, or without an id at the inbox. */
export async function openReview(openTab, site, id?, options?) {
  const [page, review] = await Promise.all([openTab(options), startReview(site, { args: id ? [id] : [] })]);
  await page.goto(review.link);
  return page;
}

/** Opens a button's dialog, types its text, and confirms it. */
export async function confirm(page, label, word, text?) {
  await button(page, `${label}…`).click();
  const dialog = page.getByRole("dialog");
  if (text) await dialog.locator("textarea").fill(text);
  const isWrite = (response) => /\/api\/(apply|commit|revert)_/.test(response.url());
  if (/^(APPLY|COMMIT|REVERT)/.test(word))
    writes.set(
      page,
      page.waitForResponse(isWrite).catch(() => undefined),
    );
  await button(dialog, word).click();
}

/** A page can learn of the new state before its write has given the index back. */
const writes = new WeakMap();

export async function stateIs(page, state) {
  await see(page.locator(".heading .facts"), state);
  await writes.get(page);
}

/** Waits for a value that the page reaches by itself. */
export const eventually = (read) => expect.poll(read, { timeout: 30_000 });

/** Whether the element's middle is in the window, with nothing on top of it. */
export function isInView(locator) {
  return locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
}

export const PHONE = { viewport: { width: 380, height: 720 }, hasTouch: true };

export const numbered = (count, word = "line") =>
  Array.from({ length: count }, (_, index) => `${word} ${index + 1}\n`).join("");

/** Sends the comment whose box is open. */
export async function addComment(page, text) {
  const box = page.getByLabel("Comment", { exact: true });
  await box.fill(text);
  await button(page, "Add comment").click();
  await box.waitFor({ state: "detached" });
}
