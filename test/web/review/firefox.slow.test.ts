// Playwright needs a Firefox of its own making. Puppeteer drives the stock one, through WebDriver BiDi.
import { launch } from "puppeteer-core";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { eventually, numbered, startReview } from "./support.ts";

const executablePath =
  process.env.FIREFOX ??
  ["firefox-esr", "firefox"].map((name) => which.sync(name, { nothrow: true })).find(Boolean);

async function openInFirefox(link) {
  const defaultViewport = { width: 1400, height: 900 };
  const browser = await launch({ browser: "firefox", executablePath, defaultViewport, timeout: 120_000 });
  const faults: unknown[] = [];
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  const page = await browser.newPage();
  page.on("pageerror", (error) => faults.push(error));
  await page.goto(link);
  const texts = (selector) =>
    page.$$eval(selector, (all) => all.map(({ textContent }) => textContent).join());
  return {
    page,
    see: (selector, text) => eventually(() => texts(selector)).toContain(text),
    click: async (name) => {
      const control = `::-p-xpath(//*[self::button or self::a or self::input][not(@disabled)][normalize-space()="${name}" or @aria-label="${name}" or @title="${name}"])`;
      await eventually(async () => (await page.$(control)) !== null).toBe(true);
      await page.$eval(control, (element) => element.scrollIntoView({ block: "center" }));
      await page.click(control);
    },
  };
}

const CHECK = `require("node:test")("has no debug file", () => require("node:assert")(!require("node:fs").existsSync("debug.txt")));\n`;

test.skipIf(!executablePath && !process.env.CI)(
  "Firefox reads a failure, comments, keeps a part, approves and commits",
  { timeout: 300_000 },
  async () => {
    const argv = [process.execPath, "--test-reporter=tap", "check.js"];
    const policy = { approval: "human", validation: { validation: [{ name: "test", argv }] } };
    const gate = await openGate(createRepo({ "check.js": CHECK, "long.txt": numbered(40) }), policy);
    const edits = [
      { path: "debug.txt", content: "x\n" },
      { path: "long.txt", old_text: "line 20\n", new_text: "twenty\n" },
    ];
    const id = await gate.submit({ edits, title: "Spell twenty" });
    const { page, see, click } = await openInFirefox((await startReview(gate)).link);
    const { keyboard } = page;

    await click("Search");
    await keyboard.type("zebra");
    await see(".inbox", "No match.");
    await keyboard.press("Escape");
    await click("Spell twenty");

    await click("Validate");
    await see(".failures", "has no debug file");
    await see("[role=log]", "not ok");
    await click("Enlarge the log");
    await click("Search the log");
    await keyboard.type("not ok");
    await see(".log:popover-open", "1 of 1");
    await click("Shrink the log");
    await click("check.js:1");
    await see("dialog .marked", "has no debug file");
    await click("Close");

    await click("Show 16 lines");
    await click("Comment on line 2");
    await see(".composer", "On long.txt:2");
    await keyboard.down("Shift");
    await click("Comment on line 4");
    await keyboard.up("Shift");
    await see(".composer", "On long.txt:2–4");
    await keyboard.type("These too");
    await click("Add comment");
    await see(".thread .comment", "These too");
    expect((await gate.result(id)).comments).toMatchObject([{ body: "These too", line: 2, end_line: 4 }]);

    await click("Keep this file");
    await click("Keep the rest");
    await click("Validate");
    await see("[aria-label=Validation] .badge", "PASS");

    const kept = await page.evaluate(() => location.hash.slice("#task=".length));
    await gate.refusedApply(kept);
    await click("Approve");
    await see(".request", "You approved the APPLY");
    await gate.apply(kept);
    await click("Commit…");
    await click("COMMIT");
    await see(".heading", "committed");
    expect(gate.repo.git("show", "--name-only", "--format=%s")).toMatch(/^Spell twenty.*\n\nlong.txt$/);
  },
);
