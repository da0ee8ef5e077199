import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openGate, until } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { button, confirm, openReview, see, startReview, stateIs, useBrowser } from "./support.ts";

const openTab = useBrowser();

/** An applied proposal whose commit waits in a hook until `finish` gives the hook's exit code. */
async function withSlowHook(policy = {}) {
  const repo = createRepo();
  const [started, code] = [`${repo.outside}/started`, `${repo.outside}/code`];
  const hook = `#!/bin/sh\n: >'${started}'\nuntil [ -s '${code}' ]; do sleep 0.1; done\necho "lint says no" >&2\nexit "$(cat '${code}')"\n`;
  mkdirSync(`${repo.root}/.git/hooks`);
  writeFileSync(`${repo.root}/.git/hooks/pre-commit`, hook, { mode: 0o755 });
  const gate = await openGate(repo, { commit_hooks: true, ...policy });
  const other = await gate.propose({ "other.txt": "1\n" });
  const id = await gate.submit();
  const [page, review] = await Promise.all([openTab(), startReview(gate, { args: [id] })]);
  await page.goto(review.link);
  await confirm(page, "Apply", "APPLY");
  await confirm(page, "Commit", "COMMIT", "Shout");
  await until(() => existsSync(started));
  return { gate, page, review, id, other, finish: (exit) => writeFileSync(code, String(exit)) };
}

test("a commit that fails behind a hidden dialog says so, keeps its message, and leaves no approval", async () => {
  const { gate, page, finish } = await withSlowHook({ approval: "human" });
  expect(await button(page, "Cancel").count()).toBe(0);
  await button(page, "Hide").click();
  await see(page.locator(".toast"), "is running");
  finish(1);
  await see(page.locator(".toast"), "lint says no");
  await button(page, "Dismiss").click();

  await button(page, "Commit…").click();
  expect(await page.getByLabel("Commit message").inputValue()).toBe("Shout");
  expect(await page.getByText("approved").count()).toBe(0);
  expect(gate.repo.git("log", "--format=%s")).not.toContain("Shout");
});

test("a server that is killed during a commit leaves no claim and no approval", async () => {
  const { gate, page, review, id, finish } = await withSlowHook({ approval: "human" });
  const stopped = review.stop("SIGKILL");
  await see(page.getByRole("dialog"), "cannot tell whether it was done");
  finish(1);
  await stopped;

  const later = await openReview(openTab, gate, id);
  await stateIs(later, "applied");
  expect(await later.getByText("approved").count()).toBe(0);
  const { error } = await gate.attempt("commit_controlled_patch", {
    patch_task_id: id,
    message: "Shout",
    confirmation: "COMMIT",
  });
  expect(error.code).toBe("APPROVAL_REQUIRED");
});

test("the end of a commit leaves another proposal's dialog open", async () => {
  const { gate, page, other, finish } = await withSlowHook();
  await page.evaluate((id) => (location.hash = `task=${id}`), other);
  await see(page.locator(".toast"), "is running");
  await page.getByRole("heading", { level: 1, name: "other.txt" }).waitFor();
  await button(page, "Reject…").click();
  await page.keyboard.type("Half a thou");
  finish(0);
  await see(page.locator(".toast"), "is done");
  expect(await page.getByRole("dialog").getByRole("textbox").inputValue()).toBe("Half a thou");
  expect(gate.repo.git("log", "-1", "--format=%s")).toBe("Shout");
});

test("Back closes a dialog, and a typed message outlives it, Escape and a reload", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  await gate.apply(id);
  const page = await openReview(openTab, gate);
  const message = page.getByLabel("Commit message");
  await page.getByRole("link", { name: "f.txt" }).click();
  await button(page, "Commit…").click();
  await message.fill("Shout\n\nIt was too quiet.");
  await page.keyboard.press("Escape");
  await button(page, "Commit…").click();
  await page.goBack();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.goForward();
  await page.reload();
  await confirm(page, "Commit", "COMMIT");
  await stateIs(page, "committed");
  expect(gate.repo.git("log", "-1", "--format=%B")).toBe("Shout\n\nIt was too quiet.");
});
