import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { approvals } from "../../../src/base/db/approvals.ts";
import { nodeProfile, until } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { openBoth, openPage } from "./support.ts";

async function proposed() {
  const gate = openBoth(createRepo(), { approval: "human" });
  const id = await gate.submit();
  const ask = async (message?) =>
    (await (message ? gate.refusedCommit(id, message) : gate.refusedApply(id))).details;
  return { ...gate, id, ask };
}

test("every live approval is shown, and a rejection withdraws them all", async () => {
  const { page, id, ask, commit } = await proposed();
  await page.write("apply", id);
  await page.approve((await ask("first")).request_id);
  const [second, third] = [await ask("second"), await ask("third")];
  expect(await page.statuses(id)).toEqual(["approved", "pending", "pending"]);

  await page.reject(second.request_id, "Say why.");
  expect(await page.statuses(id)).toEqual(["rejected", "rejected", "pending"]);
  expect(await ask("first")).toMatchObject({ status: "rejected", comment: "Say why." });
  expect((await page.read("task", id)).answer).toMatchObject({ outcome: "rejected", action: "COMMIT" });

  await page.approve(third.request_id);
  expect((await page.read("inbox")).tasks).toMatchObject([{ approved: "COMMIT", rejected: false }]);
  await commit(id, "third");
  const { proposal, answer } = await page.read("task", id);
  expect([proposal.state, answer]).toEqual(["committed", undefined]);
});

test("a commit from the page that fails leaves no approval for the model", async () => {
  const { page, id, ask, repo } = await proposed();
  await page.write("apply", id);
  repo.git("config", "commit.gpgSign", "true");
  repo.git("config", "gpg.program", "false");
  expect((await page.write("commit", id, { message: "Mine" })).error.code).toBe("COMMIT_FAILED");
  expect(await page.statuses(id)).toEqual([]);

  expect((await ask("Mine")).status).toBe("pending");
  await page.write("commit", id, { message: "Mine" });
  expect(await page.statuses(id)).toEqual(["pending"]);
  repo.git("config", "commit.gpgSign", "false");
  await page.write("commit", id, { message: "Mine" });
  expect(await page.statuses(id)).toEqual(["spent"]);
});

test("a rejection after another tab's approval withdraws it, or says that it came too late", async () => {
  const { page, id, ask, apply } = await proposed();
  const { request_id } = await ask();
  await page.approve(request_id);
  expect(await page.reject(request_id)).toMatchObject({ status: "rejected" });
  expect((await ask()).status).toBe("rejected");

  const again = (await ask()).request_id;
  await page.approve(again);
  await apply(id);
  expect((await page.reject(again)).error.hint).toContain("has been carried out");
});

test("a rejection does not claim to withdraw an approval that a running commit holds", async () => {
  const { page, id, ask, commit, repo, configure } = await proposed();
  configure({ approval: "human", commit_hooks: true });
  const hook = "#!/bin/sh\ntouch ../begun; until [ -e ../go ]; do sleep 0.05; done\n";
  repo.write({ ".git/hooks/pre-commit": { text: hook, executable: true } });
  await page.write("apply", id);
  const { request_id } = await ask("Slow");
  await page.approve(request_id);
  const committing = commit(id, "Slow");
  await until(() => existsSync(repo.path("../begun")));
  const answers = [await page.reject(request_id), await page.send("reject_proposal", { patch_task_id: id })];
  repo.write({ "../go": "" });
  await committing;
  for (const { error } of answers) expect(error.message).toContain("is under way");
  expect(await page.statuses(id)).toEqual(["spent"]);
});

test("a request cannot be approved while HEAD has left its base", async () => {
  const { page, id, ask, repo } = await proposed();
  const { request_id } = await ask();
  repo.commit({ "other.txt": "x\n" });
  expect((await page.read("task", id)).request_history).toMatchObject([{ obstacle: { code: "BASE_MOVED" } }]);
  expect((await page.approve(request_id)).error).toMatchObject({
    code: "BASE_MOVED",
    hint: expect.stringContaining("Use Rebase"),
  });
  expect((await page.read("inbox")).tasks).toMatchObject([
    { base_moved: true, size: { files: 1, additions: 1, deletions: 1 } },
  ]);
  await page.send("rebase_controlled_patch", { patch_task_id: id });
  expect(await page.statuses(id)).toEqual(["overtaken"]);
});

test("a COMMIT cannot be approved while its files hold something else", async () => {
  const { page, id, ask, repo } = await proposed();
  await page.write("apply", id);
  const { request_id } = await ask("Raise b");
  repo.write({ "f.txt": "mine\n" });
  expect((await page.approve(request_id)).error.code).toBe("WORKTREE_DIRTY");
});

test("an approval that lapses says so, and a request about no task keeps its outcome", async () => {
  const { page, db, refusal, call } = await proposed();
  const args = { workspace_id: "app", profile: nodeProfile("1"), confirmation: "CONFIGURE" };
  const ask = async () => (await refusal("configure_validation_profile", args)).details.request_id;
  const lapsed = await ask();
  await page.approve(lapsed);
  approvals.update(db, { expires_at: Date.now() - 1 }, { id: lapsed });
  expect(await page.read("request", lapsed)).toMatchObject({ status: "expired", lapse: "unused" });

  await page.approve(await ask());
  await call("configure_validation_profile", args);
  expect((await page.read("inbox")).settled_requests.map(({ status }) => status)).toEqual([
    "expired",
    "spent",
  ]);
});

test("a write under another configuration ends the approvals too", async () => {
  const gate = await proposed();
  const page = openPage(gate, { unconfigured: true });
  await page.approve((await gate.ask()).request_id);
  expect(await page.write("apply", gate.id)).toMatchObject({ applied: true });
  expect(await page.write("revert", gate.id)).toMatchObject({ reverted: true });
  expect((await gate.ask()).status).toBe("pending");
});

test("a rejection that nobody asked for answers the next request once, and ends with the proposal", async () => {
  const { page, id, ask, result } = await proposed();
  await page.send("reject_proposal", { patch_task_id: id, comment: "One." });
  await page.send("reject_proposal", { patch_task_id: id, comment: "Two." });
  expect(await page.statuses(id)).toEqual([]);
  const suggested = (await page.read("task", id)).actions.filter((action) => action.suggested);
  expect(suggested.map(({ name }) => name)).toEqual(["show", "revise"]);
  expect(await ask()).toMatchObject({ status: "rejected", comments: [{ body: "One." }, { body: "Two." }] });
  expect((await ask()).status).toBe("pending");

  await page.write("apply", id);
  await page.write("commit", id, { message: "After all" });
  const { rejection, comments } = await result(id);
  expect([rejection, comments]).toEqual([undefined, undefined]);
});

test("of two commits with different messages, the second is told that it was not carried out", async () => {
  const { page, submit, apply, attempt, repo } = openBoth();
  const id = await submit();
  await apply(id);
  const results = await Promise.all([
    page.write("commit", id, { message: "Page" }),
    attempt("commit_controlled_patch", { patch_task_id: id, message: "Model", confirmation: "COMMIT" }),
  ]);
  const winner = ["Page", "Model"].indexOf(repo.git("log", "-1", "--format=%s"));
  expect(results[winner].committed).toBe(true);
  expect(results[1 - winner].error.message).toContain("was not carried out");
});
