import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { button, eventually, isInView, numbered, openReview, PHONE, see, useBrowser } from "./support.ts";

const openTab = useBrowser();

test("Escape ends a search and a filter, and a search never hides that something waits", async () => {
  const gate = await openGate();
  await gate.propose({ "a.txt": "1\n", "b.txt": "2\n" });
  const page = await openReview(openTab, gate);
  await page.getByLabel("Search", { exact: true }).fill("zebra");
  await see(page, "No match.");
  await see(page, "1 waiting for you");
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "a.txt" }).click();

  await page.getByLabel("Filter files").fill("b.");
  await see(page, "1 of 2 files");
  await page.keyboard.press("Escape");
  await eventually(() => page.locator(".file").count()).toBe(2);
  expect(await page.getByLabel("Filter files").inputValue()).toBe("");
});

test("an audit link goes to its line, in a file that is long, folded and filtered out", async () => {
  const gate = await openGate();
  const tests = `${numbered(2500, "//")}test.skip("adds", check);\n${numbered(500, "//")}`;
  const id = await gate.propose({ "a.txt": numbered(300), "sum.test.js": tests });
  const page = await openReview(openTab, gate, id);
  await page.locator(".file").last().getByRole("button", { expanded: true }).click();
  await page.getByLabel("Filter files").fill("a.txt");
  await button(page.getByLabel("Audit"), "sum.test.js:2501").click();
  await see(page.locator(".line.marked"), "test.skip");
  await eventually(() => isInView(page.locator(".line.marked"))).toBe(true);
});

test("on a phone, n and p go on from the file in view, and the inbox is always one tap away", async () => {
  const gate = await openGate();
  const id = await gate.propose(
    Object.fromEntries("abcde".split("").map((name) => [name, numbered(80, name)])),
  );
  const page = await openReview(openTab, gate, id, PHONE);
  const press = async (key) => {
    await page.keyboard.press(key);
    return page.evaluate(() => document.activeElement?.closest<HTMLElement>(".file")?.dataset.path);
  };
  await see(page, "e 80");
  expect([await press("n"), await press("n")]).toEqual(["a", "b"]);
  await page.getByText("d 40", { exact: true }).scrollIntoViewIfNeeded();
  expect([await press("n"), await press("n"), await press("p")]).toEqual(["d", "e", "d"]);
  expect(await isInView(page.locator('.file[data-path="d"] h3'))).toBe(true);
  expect(await isInView(page.getByRole("link", { name: "Inbox" }))).toBe(true);
});

test("the owner's uncommitted files stand apart, and a replaced proposal links to its successor", async () => {
  const gate = await openGate(createRepo({ "f.txt": "a\nb\nc\n", "mine.txt": "1\n" }));
  writeFileSync(`${gate.repo.root}/mine.txt`, "2\n");
  const first = await gate.propose({ "g.txt": "g\n" }, { at: "work_tree" });
  await gate.apply(first);
  const page = await openReview(openTab, gate, first);
  await see(page.getByLabel("Your uncommitted changes"), "mine.txt");
  await see(page.locator(".file .path"), "g.txt");
  expect(await page.locator(".file").count()).toBe(1);

  const second = await gate.propose({ "h.txt": "h\n" }, { parent_task_id: first });
  await gate.apply(second);
  await page
    .getByRole("status")
    .getByRole("link", { name: second.slice(0, 8) })
    .click();
  await see(page.locator(".file .path"), "h.txt");
});

test("bytes that are not UTF-8 are spelt out", async () => {
  const repo = createRepo();
  writeFileSync(`${repo.root}/old.txt`, Buffer.from("caf\xe9\nb\n", "latin1"));
  repo.git("add", ".");
  repo.git("commit", "-m", "Latin-1");
  const gate = await openGate(repo);
  const id = await gate.submit("--- a/old.txt\n+++ b/old.txt\n@@ -2 +2 @@\n-b\n+B\n");
  const page = await openReview(openTab, gate, id);
  await see(page.locator(".line.normal"), "caf<E9>");
  await see(page.locator(".file header"), "not UTF-8");
});
