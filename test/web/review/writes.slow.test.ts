import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { nodeProfile, openGate, until } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import {
  button,
  confirm,
  eventually,
  openReview,
  PHONE,
  see,
  startReview,
  stateIs,
  useBrowser,
} from "./support.ts";
import { steps } from "../../changes/writes/steps-support.ts";

const openTab = useBrowser();

test("rows tell proposals apart, and a title is the message of a commit to a branch", async () => {
  const gate = await openGate();
  await gate.propose({ [`${"deep/".repeat(20)}kept.txt`]: "1\n" });
  gate.repo.commit({ "other.txt": "x\n" });
  const id = await gate.propose({ "a.txt": "1\n2\n" }, { title: "Count to two" });
  const page = await openReview(openTab, gate);
  await see(page.locator(".item", { hasText: /^…\/(deep\/){1,5}kept\.txt/ }), "HEAD moved");
  const row = page.getByRole("link", { name: "Count to two" });
  expect(await row.textContent()).toContain(`${id.slice(0, 8)}+2`);

  await row.click();
  await button(page, "Commit to a branch…").click();
  await page.getByLabel("Branch", { exact: true }).fill("count/two");
  await button(page, "COMMIT").click();
  await stateIs(page, "count/two");
  expect(gate.repo.git("log", "-1", "--format=%s", "count/two")).toBe("Count to two");
  expect(gate.repo.git("status", "--porcelain")).toBe("");
});

test("edits after an APPLY are taken in and committed, or the proposal is closed", async () => {
  const gate = await openGate(createRepo({ "f.txt": "a\nb\nc\n", "g.txt": "g\n" }));
  const first = await gate.submit();
  await gate.apply(first);
  const page = await openReview(openTab, gate, first);
  writeFileSync(`${gate.repo.root}/f.txt`, "a\nB\nc\nmine\n");
  await button(page, "Take in my edits").click();
  await page.waitForURL((url) => !url.hash.includes(first));
  await see(page.getByLabel("Your uncommitted changes"), "f.txt");
  await confirm(page, "Commit", "COMMIT", "Both");
  await stateIs(page, "committed");
  expect(gate.repo.git("show", "HEAD:f.txt")).toBe("a\nB\nc\nmine");

  const second = await gate.propose({ "h.txt": "h\n" });
  await gate.apply(second);
  writeFileSync(`${gate.repo.root}/h.txt`, "all mine\n");
  await page.getByRole("link", { name: "h.txt" }).click();
  await see(page, "Your checkout has changed since the APPLY");
  await confirm(page, "Discard", "Discard");
  await stateIs(page, "discarded");
  expect(gate.repo.read("h.txt")).toBe("all mine\n");
});

test("a message that lost to the model's commit is refused, and stays in its dialog", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  await gate.apply(id);
  const page = await openReview(openTab, gate, id);
  await button(page, "Commit…").click();
  await page.getByLabel("Commit message").fill("Mine");
  await gate.commit(id, "The model's");
  await button(page, "COMMIT").click();
  await page.getByRole("dialog").getByRole("alert").waitFor();
  expect(await page.getByLabel("Commit message").inputValue()).toBe("Mine");
  expect(gate.repo.git("log", "-1", "--format=%s")).toBe("The model's");
});

test("a typed message and the viewed files outlive a restart on another port", async () => {
  const gate = await openGate();
  const id = await gate.propose({ "a.txt": "1\n", "b.txt": "2\n" });
  await gate.apply(id);
  const [page, first] = await Promise.all([openTab(), startReview(gate, { args: [id] })]);
  await page.goto(first.link);
  await button(page, "Viewed").first().click();
  await button(page, "Commit…").click();
  await page.getByLabel("Commit message").fill("Half a thought");
  await until(async () => (await first.read("task", id)).drafts.message === "Half a thought");
  await first.stop();

  const later = await openReview(openTab, gate, id);
  await see(later, "2 files, 1 viewed");
  expect(await later.locator(".line code").allTextContents()).toEqual(["2"]);
  await button(later, "Commit…").click();
  expect(await later.getByLabel("Commit message").inputValue()).toBe("Half a thought");
});

test("steps stand apart from the diff, a deleted file is one click away, and one press makes them", async () => {
  const gate = await openGate(createRepo({ "f.txt": "a\nb\nc\n", "old.txt": "<b>last words</b>\n" }));
  const id = await gate.propose(
    { "lib/f.txt": "a\nB\nc\n" },
    { owner_steps: steps("old.txt> f.txt>lib/f.txt") },
  );
  const waiting = gate.call("apply_controlled_patch", {
    patch_task_id: id,
    confirmation: "APPLY",
    wait_seconds: 40,
  });
  const page = await openReview(openTab, gate, id, PHONE);
  await see(page.getByLabel("Your steps"), "move f.txt to lib/f.txt");
  await eventually(() => page.locator(".file h3").allTextContents()).toEqual([
    expect.stringMatching(/^lib\/f.txt\+1.1$/),
  ]);
  await button(page.getByLabel("Your steps"), "Show").click();
  await see(page.getByRole("dialog"), "<b>last words</b>");
  await page.keyboard.press("Escape");
  await button(page, "Approve").click();
  expect((await waiting).changed_paths).toEqual(["f.txt", "lib/f.txt", "old.txt"]);
});

test("a FAIL is written only by a button that says so", async () => {
  const gate = await openGate(undefined, { validation: nodeProfile("process.exit(1)") });
  const id = await gate.submit();
  await gate.validate(id);
  const page = await openReview(openTab, gate, id);
  await confirm(page, "Apply", "APPLY anyway");
  await stateIs(page, "applied");
});

test("a tweak shows what it does to the applied files, and Revert clears them after a commit to a branch", async () => {
  const gate = await openGate();
  const first = await gate.propose({ "f.txt": "a\nB\nc\n", "debug.txt": "noise\n" }, { title: "Raise b" });
  await gate.apply(first);
  const tweak = await gate.submit({ parent_task_id: first, drop_paths: ["debug.txt"] });
  const page = await openReview(openTab, gate, first);
  await see(page, "It was revised.");
  await page
    .locator(".notice")
    .getByRole("link", { name: tweak.slice(0, 8) })
    .click();
  await see(page.getByLabel("Changes"), "Since applied");
  await see(page.getByLabel("Changes"), "noise");
  await confirm(page, "Apply", "APPLY");
  await stateIs(page, "applied");
  await see(page.getByLabel("Changes"), "f.txt");

  await gate.call("commit_controlled_patch", {
    patch_task_id: tweak,
    branch: "side",
    confirmation: "COMMIT",
  });
  await see(page, "Its files are still in your checkout.");
  await confirm(page, "Revert", "REVERT");
  await eventually(() => gate.repo.git("status", "--porcelain")).toBe("");
});
