import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ledger } from "../../../src/base/db/ledger.ts";
import { nodeProfile, openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { button, confirm, openReview, see, stateIs, useBrowser } from "./support.ts";

const openTab = useBrowser();

test("clicks validate, apply, revert and commit, and count as a person's approval", async () => {
  const gate = await openGate(createRepo(), {
    approval: "human",
    require_pass: true,
    validation: nodeProfile(""),
  });
  const page = await openReview(openTab, gate, await gate.submit());

  expect(await button(page, "Apply…").isDisabled()).toBe(true);
  await button(page, "Validate").click();
  await see(page.getByLabel("Validation"), "PASS");

  await confirm(page, "Apply", "APPLY");
  await stateIs(page, "applied");
  expect(gate.repo.read("f.txt")).toBe("a\nB\nc\n");
  await confirm(page, "Revert", "REVERT");
  await stateIs(page, "reverted");
  expect(gate.repo.git("status", "--porcelain")).toBe("");
  await confirm(page, "Apply", "APPLY");
  await confirm(page, "Commit", "COMMIT", "Shout\n\nIt was too quiet.");
  await stateIs(page, "committed");

  expect(gate.repo.git("log", "-1", "--format=%B")).toBe("Shout\n\nIt was too quiet.");
  expect(ledger.first(gate.db, "WHERE action = 'commit_controlled_patch'")).toMatchObject({
    client: "review page",
    approval: "review page",
    outcome: "ok",
  });
});

test("the keyboard alone opens, applies and commits a proposal", async () => {
  const gate = await openGate();
  await gate.propose({ "a.txt": "1\n", "b.txt": "2\n" });
  const page = await openReview(openTab, gate);
  const focused = () =>
    page.evaluate(() => document.activeElement?.closest<HTMLElement>(".file")?.dataset.path);
  await see(page, "1 waiting for you");
  await page.keyboard.press("j");
  await page.locator(".file").first().waitFor();
  for (const [key, path] of [
    ["n", "a.txt"],
    ["n", "b.txt"],
    ["p", "a.txt"],
  ]) {
    await page.keyboard.press(key);
    expect(await focused()).toBe(path);
  }

  await page.keyboard.press("x");
  await see(page, "1 viewed");

  await page.keyboard.press("a");
  await page.getByRole("dialog").waitFor();
  expect(gate.repo.git("status", "--porcelain")).toBe("");
  await page.keyboard.press("Control+Enter");
  await stateIs(page, "applied");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.keyboard.press("c");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.type("Add a and b");
  await page.keyboard.press("Control+Enter");
  await stateIs(page, "committed");
  expect(gate.repo.git("log", "-1", "--format=%s")).toBe("Add a and b");
});

test("a log is shown while its step runs, and stays with the FAIL", async () => {
  const repo = createRepo();
  const script = `console.log("half" + "way"); setInterval(() => fs.existsSync(${JSON.stringify(`${repo.outside}/go`)}) && process.exit(3), 20)`;
  const gate = await openGate(repo, { sandbox: "off", validation: nodeProfile(script, "") });
  const page = await openReview(openTab, gate, await gate.submit());
  const panel = page.getByLabel("Validation");
  await button(panel, "Validate").click();
  await see(panel.getByRole("log"), "halfway");
  await see(page.getByRole("region", { name: "Running" }), "f.txt");

  writeFileSync(`${repo.outside}/go`, "");
  await see(panel, "exit 3");
  await see(panel.getByRole("log"), "step 1: FAIL");
  await see(panel, '"step 1" also fails on the untouched base');
  expect(await panel.getByRole("listitem").last().textContent()).toBe("step 2in a further run");
});

test("a proposal whose base has moved is rebased with one click", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  const page = await openReview(openTab, gate, id);
  gate.repo.commit({ "f.txt": "a\nb\nc\ntheirs\n" });
  await see(page, "HEAD has moved");
  expect(await button(page, "Apply…").isDisabled()).toBe(true);

  await button(page, "Rebase").click();
  await button(page, "Since parent").click();
  await see(page, "the same as its parent's");
  await confirm(page, "Apply", "APPLY");
  await stateIs(page, "applied");
  expect(page.url()).not.toContain(id);
  expect(gate.repo.read("f.txt")).toBe("a\nB\nc\ntheirs\n");
});
