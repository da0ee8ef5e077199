import { expect, test } from "vitest";
import { scripted, withAgent } from "../../agents/supervision/support.ts";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import {
  addComment,
  button,
  confirm,
  eventually,
  isInView,
  numbered,
  openReview,
  PHONE,
  see,
  stateIs,
  useBrowser,
} from "./support.ts";

const openTab = useBrowser();
const gutter = (page, line) => button(page, `Comment on ${line}`);

/** Changes lines 10, 50 and 90 of a file of 100, in three hunks. */
async function withThreeHunks() {
  const gate = await openGate(createRepo({ "long.txt": numbered(100) }));
  const edits = [10, 50, 90].map((line) => ({
    path: "long.txt",
    old_text: `line ${line}\n`,
    new_text: `LINE ${line}\n`,
  }));
  return { gate, id: await gate.submit({ edits: [...edits, { path: "debug.txt", content: "x\n" }] }) };
}

test("comments on a line, a range, a removed line, a file and the whole reach the model", async () => {
  const { gate, id } = await withThreeHunks();
  const page = await openReview(openTab, gate, id);
  await gutter(page, "line 10").click();
  await addComment(page, "Why <b>shout</b>?");
  await gutter(page, "line 52").dragTo(gutter(page, "line 48"));
  await see(page, "On long.txt:48–52");
  await addComment(page, "A range");
  await gutter(page, "removed line 90").click();
  await addComment(page, "Keep this");
  await button(page, "Comment on this file").first().click();
  await addComment(page, "Drop it");
  await page.keyboard.press("m");
  await addComment(page, "Nearly");

  expect((await gate.result(id)).comments).toMatchObject([
    { body: "Why <b>shout</b>?", path: "long.txt", line: 10 },
    { body: "A range", line: 48, end_line: 52 },
    { body: "Keep this", line: 90, side: "old" },
    { body: "Drop it", path: "debug.txt" },
    { body: "Nearly" },
  ]);
  await see(page.locator(".line.add + .thread"), "Why <b>shout</b>?");
  await see(page.locator(".line.del + .thread"), "Keep this");

  const panel = page.getByLabel("Comments", { exact: true });
  await button(panel, "Resolve").first().click();
  await see(panel, "4 open");
  await button(panel, "Delete…").last().click();
  await button(page, "Delete").click();
  await see(panel, "3 open");
  expect((await gate.result(id)).comments).toHaveLength(3);
  await button(panel, "Resolved (1)").click();
  await button(panel, "Reopen").click();
  await see(panel, "4 open");
});

test("taps and keys pick a range too, and Escape keeps what was typed", async () => {
  const { gate, id } = await withThreeHunks();
  const page = await openReview(openTab, gate, id, PHONE);
  await gutter(page, "line 8").tap();
  await page.keyboard.type("Half");
  await gutter(page, "line 10").tap();
  await see(page, "On long.txt:8–10");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
  await page.keyboard.press("Escape");

  await gutter(page, "line 47").press("ArrowDown");
  await page.keyboard.press("Enter");
  await see(page, "On long.txt:48");
  expect(await page.getByLabel("Comment", { exact: true }).inputValue()).toBe("Half");
});

test("the context round a hunk expands, by hand and for a comment from the terminal", async () => {
  const { gate, id } = await withThreeHunks();
  const page = await openReview(openTab, gate, id);
  const file = page.locator('.file[data-path="long.txt"]');
  const shown = () => file.locator(".line:not(.del) code").allTextContents();
  await gate.cli(["comment", id, "--path", "long.txt", "--line", "70", "Far from any hunk"]);
  await see(file.locator(".thread"), "Far from any hunk");
  await button(page.getByLabel("Comments", { exact: true }), "long.txt:70").click();
  await eventually(() => isInView(file.locator(".marked"))).toBe(true);

  await button(file, "20 above").click();
  await see(file, "line 27");
  expect(await shown()).not.toContain("line 26");
  while (await file.locator(".expander").count()) await file.locator(".expander button").last().click();
  expect(`${(await shown()).join("\n").toLowerCase()}\n`).toBe(numbered(100));
});

test("unticked files and hunks are left out of a new proposal, and hold back a write of the whole", async () => {
  const { gate, id } = await withThreeHunks();
  const page = await openReview(openTab, gate, id);
  await page.getByTitle("Keep this file").first().uncheck();
  await page.getByTitle("Keep hunk 2").uncheck();
  await see(page, "1 file and 1 hunk left out");
  expect(await button(page, "Apply…").isDisabled()).toBe(true);

  await button(page, "Keep the rest").click();
  await page.waitForURL((url) => !url.hash.includes(id));
  await confirm(page, "Apply", "APPLY");
  await stateIs(page, "applied");
  expect(gate.repo.read("long.txt")).toBe(numbered(100).replace(/line (10|90)\n/g, "LINE $1\n"));
  expect(gate.repo.git("status", "--porcelain")).not.toContain("debug.txt");
});

test("Send to agent makes a revision, and the comments stay open on it", async () => {
  const agent = scripted(
    `if (prompt.includes("Say tenth")) write("new.txt", "top\\n" + fs.readFileSync("new.txt", "utf8").replace("line 10", "tenth"));`,
  );
  const gate = await withAgent(agent);
  const id = await gate.propose({ "new.txt": numbered(30) });
  const page = await openReview(openTab, gate, id);
  await gutter(page, "line 10").click();
  await addComment(page, "Say tenth");
  await gutter(page, "line 25").click();
  await addComment(page, "And this one");
  await button(page, "Send to agent…").click();
  await page.getByLabel("Executor").fill("agent");
  await button(page, "Send").click();

  const comment = (text) =>
    page.getByLabel("Comments", { exact: true }).locator(".comment", { hasText: text });
  await see(comment("Say tenth"), "changed since");
  await see(comment("And this one"), "new.txt:26");
  await see(page.getByLabel("Comments", { exact: true }), "2 open · 1 changed since");
});
