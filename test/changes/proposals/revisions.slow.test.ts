import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import { expect, onTestFinished, test, vi } from "vitest";
import { nodeProfile } from "../../support/gate.ts";
import { lacks } from "../../support/programs.ts";
import { openPage } from "../approvals/support.ts";
import { AT, committing, lines, listed, openWork, rebasing, WITH_UNCOMMITTED } from "../writes/support.ts";

async function openChange(policy = {}, files?) {
  const work = await openWork(policy, files);
  const page = openPage(work.gate);
  const suggested = async (id) =>
    (await page.read("task", id)).actions.filter((action) => action.suggested).map(({ name }) => name);
  return { ...work, page, suggested };
}

test("work that is committed on another branch is carried along, whatever HEAD did to its files", async () => {
  const { repo, gate, submit } = await openChange();
  repo.git("switch", "-c", "feature");
  const parent = await gate.propose({ f: lines({ 2: "parent" }), added: "parent\n" });
  const child = await gate.propose({ g: "child\n" }, { parent_task_id: parent });
  await gate.apply(parent);
  await gate.commit(parent);
  const stacked = await submit({ other: "stacked\n" }, { parent_task_id: parent });
  repo.git("switch", "main");
  repo.commit({ f: lines({ 8: "main" }) });

  expect(listed((await gate.call(...rebasing(child))).files)).toEqual([
    "added added",
    "modified f",
    "modified g",
  ]);
  expect(listed((await gate.call(...rebasing(parent))).files)).toEqual(["added added", "modified f"]);
  expect(await gate.call(...rebasing(stacked.task_id))).toMatchObject({
    files: [{ path: "other" }],
    warnings: [{ rule: "parent_left_out", message: expect.stringContaining("feature") }],
  });

  repo.git("merge", "--squash", "feature");
  repo.commit();
  expect((await gate.refusal(...rebasing(parent))).hint).toContain("It is in the history");
  expect(listed((await gate.call(...rebasing(child))).files)).toEqual(["modified g"]);
});

test("commands and refused calls make no revision, and a rejection and the message stay with the change", async () => {
  const { repo, gate, page, suggested } = await openChange({
    sandbox: "off",
    commands: { show: ["git", "--version"] },
  });
  const id = await gate.propose({ f: "model\n" }, { title: "First" });
  await page.send("reject_proposal", { patch_task_id: id, comment: "No" });
  await page.send("save_draft", { task_id: id, key: "message", text: "Typed" });
  repo.write({ g: "mine\n" });
  const run = { workspace_id: "app", patch_task_id: id, ...AT };
  await gate.refusal("run_command", { ...run, command: "shwo" });
  await gate.call("run_command", { ...run, command: "show" });
  await gate.refusedSubmit({
    parent_task_id: id,
    edits: [{ path: "f", old_text: "absent", new_text: "" }],
    ...AT,
  });

  const rebased = await gate.call(...rebasing(id, AT));
  expect(rebased.revision).toBe(2);
  expect((await gate.result(rebased.task_id)).rejection).toEqual({
    action: "APPLY",
    comment: "No",
    revision: 1,
  });
  expect(await suggested(rebased.task_id)).not.toContain("apply");

  const answer = await gate.propose({ f: "better\n" }, { parent_task_id: rebased.task_id, title: "Second" });
  expect(await gate.result(answer)).toMatchObject({
    rejection: { revised: true },
    comments: [{ body: "No" }],
  });
  expect(await suggested(answer)).toContain("apply");
  expect([(await page.read("task", answer)).drafts, (await gate.result(id)).title]).toEqual([
    { message: "Typed" },
    "Second",
  ]);
  await gate.apply(answer);
  expect(await gate.result(id)).not.toHaveProperty("rejection");
});

test("a change is listed once, and its earlier revisions lead to the newest", async () => {
  const { gate, page, submit, openIds, suggested } = await openChange();
  const first = await submit({ f: "one\n" }, { title: "Count" });
  const second = await submit({ f: "two\n" }, { parent_task_id: first.task_id });
  const { task_id, change_id, revision } = await submit(
    { f: "three\n" },
    { parent_task_id: first.change_id },
  );
  expect([change_id, revision, (await gate.result(task_id)).parent_task_id]).toEqual([
    first.change_id,
    3,
    second.task_id,
  ]);
  const inbox = async () => (await page.read("inbox")).tasks.map((row) => row.task_id);
  expect([await openIds(), await inbox(), await suggested(first.task_id)]).toEqual([
    [task_id],
    [task_id],
    ["show_newest"],
  ]);
  expect((await page.read("task", first.task_id)).proposal.superseded_by).toBe(task_id);
  expect((await gate.cli(["list"])).stdout).toMatch(
    /Count \(revision 3\)\n.*superseded.*revision 2\n.*superseded.*revision 1\n$/,
  );

  const read = await gate.call("read_files", { workspace_id: "app", at: change_id, files: [{ path: "f" }] });
  expect(JSON.stringify(read)).toContain("three");
  expect((await gate.refusedApply(change_id)).hint).toContain(task_id);
  await gate.apply(second.task_id);
  expect([await openIds(), await inbox()]).toEqual([[task_id], [task_id]]);
  expect((await page.read("inbox")).tasks[0].applied_task_id).toBe(second.task_id);
  await gate.call("control_task", { task_id: change_id, action: "discard" });
  expect(await openIds()).toEqual([second.task_id]);

  await gate.commit(second.task_id);
  const next = await submit({ g: "next\n" }, { parent_task_id: change_id });
  expect([next.change_id === change_id, next.revision]).toEqual([false, 1]);
});

test("a follow-up at the work tree starts as many processes at depth 12 as at depth 2", async () => {
  const { repo, gate } = await openChange();
  const spawn = vi.spyOn(childProcess, "spawn");
  syncBuiltinESMExports();
  onTestFinished(() => {
    spawn.mockRestore();
    syncBuiltinESMExports();
  });
  let parent_task_id = await gate.propose({ f: "0\n" });
  await gate.apply(parent_task_id);
  const counts = [];
  for (let depth = 1; depth <= 12; depth++) {
    repo.write({ g: `mine ${depth}\n` });
    spawn.mockClear();
    parent_task_id = await gate.propose({ f: `${depth}\n` }, { parent_task_id, ...AT });
    counts.push(spawn.mock.calls.length);
  }
  expect([counts[1] > 0, counts[11]]).toEqual([true, counts[1]]);
});

test.skipIf(lacks("git", "lfs", "version"))(
  "gc keeps the LFS content that an open proposal builds on",
  async () => {
    const validation = nodeProfile("assert.equal(fs.readFileSync('a.bin', 'utf8'), 'mine')");
    const { repo, gate } = await openChange(
      { validation, sandbox: "off" },
      { f: "f\n", ".gitattributes": "*.bin filter=lfs -text\n" },
    );
    repo.git("lfs", "install", "--local", "--skip-repo");
    repo.commit({ "a.bin": "committed" });
    repo.write({ "a.bin": "mine" });
    const id = await gate.propose({ f: "model\n" }, AT);
    const cachesAfterGc = async () =>
      JSON.parse((await gate.cli(["gc", "--json"])).stdout).after.preparation_caches;
    expect(await cachesAfterGc()).toBeGreaterThan(0);
    expect((await gate.validate(id)).status).toBe("PASS");
    await gate.call("control_task", { task_id: id, action: "discard" });
    expect(await cachesAfterGc()).toBe(0);
  },
);

test("the whole is not applied over its part, and a part's request shows what it takes out", async () => {
  const { gate, page, status } = await openChange();
  const whole = await gate.propose({ f: "model\n", added: "new\n" });
  await gate.apply(whole);
  const part = (await page.send("keep_part", { patch_task_id: whole, without: [{ path: "added" }] })).task_id;
  expect(listed((await page.read("changes-since-applied", part)).files)).toEqual(["removed added"]);
  expect((await gate.cli(["apply", part])).stderr).toContain("it changes:\n  removed added +0 -1\n");
  gate.configure({ approval: "human" });
  const { request_id } = (await gate.refusedApply(part)).details;
  const { stdout } = await gate.cli(["approve", request_id, "--show"]);
  expect(stdout.match(/^[-+]\w+$/gm)).toEqual(["-new"]);
  await page.write("apply", part);

  const { error } = await page.write("apply", whole);
  expect([error.details.applied_task_id, status()]).toEqual([part, " M f"]);
  expect(await page.actions(whole)).not.toContain("apply");
  expect((await gate.call("list_tasks", { state: "applied" })).tasks).toMatchObject([{ task_id: part }]);
});

test("a conflict names its real cause, and a file that a revision adds is not called left out", async () => {
  const { repo, gate, submit } = await openChange();
  repo.write({ f: lines({ 2: "mine" }), notes: "mine\n", todo: "mine\n" });
  const first = await submit({ f: lines({ 2: "ours" }) }, AT);
  expect((await gate.refusal(...rebasing(first.task_id, { at: "head" }))).message).toContain(
    "builds on uncommitted lines",
  );
  const leftOut = ({ warnings }) => warnings.find(({ rule }) => rule === "untracked_left_out").message;
  expect(leftOut(first)).toContain("notes, todo.");
  expect(leftOut(await submit({ notes: "mine\n" }, { parent_task_id: first.task_id }))).toContain(": todo.");

  const parent_task_id = await gate.propose({ g: "one\n" });
  await gate.call(...committing(parent_task_id, { branch: "side" }));
  const child = await gate.propose({ g: "two\n" }, { parent_task_id });
  expect((await gate.refusal(...rebasing(child))).message).toMatch(/builds on commit \w+ of side/);
});

test("uncommitted_paths chooses the owner's files, for a proposal, its rebases and a command", async () => {
  const commands = {
    list: [process.execPath, "-p", "fs.readdirSync('lib').join() + fs.readFileSync('README')"],
  };
  const files = { f: lines(), README: "old\n", ".gitignore": "*.log\n", "lib/a": "a\n" };
  const { repo, gate, submit, status } = await openChange(
    { sandbox: "off", commands, protected_paths: ["*.key"] },
    files,
  );
  repo.write({
    f: lines({ 1: "mine" }),
    README: "unrelated\n",
    "lib/b": "new\n",
    "lib/c.log": "",
    "lib/d.key": "",
  });
  repo.git("add", "README");
  const uncommitted_paths = ["./f", "lib/"];
  const run = await gate.call("run_command", { workspace_id: "app", command: "list", uncommitted_paths });
  expect((await gate.result(run.task_id)).output).toBe("a,bold\n\n");

  const change = { f: lines({ 1: "mine", 9: "model" }) };
  const made = await submit(change, { uncommitted_paths });
  expect(listed(made.uncommitted)).toEqual(["modified f", "added lib/b"]);
  expect((await gate.call(...rebasing(made.task_id))).task_id).toBe(made.task_id);
  const refused = {
    typo: "INVALID_ARGUMENT",
    "lib/c.log": "INVALID_ARGUMENT",
    "lib/d.key": "WORKSPACE_BOUNDARY_VIOLATION",
    "../x": "WORKSPACE_BOUNDARY_VIOLATION",
  };
  for (const [path, code] of Object.entries(refused))
    expect((await gate.refusal(...rebasing(made.task_id, { uncommitted_paths: [path] }))).code, path).toBe(
      code,
    );
  await gate.refusal(...rebasing(made.task_id, { uncommitted_paths, at: "head" }));

  // COMMIT's refusal offers to leave out what the patch does not touch.
  await gate.apply(made.task_id);
  const [, { operation, arguments: args }] = (await gate.refusedCommit(made.task_id)).next;
  const narrowed = await gate.call(operation, args);
  expect([narrowed.proposal_state, listed(narrowed.uncommitted)]).toEqual(["applied", ["modified f"]]);
  await gate.call(...committing(narrowed.task_id, WITH_UNCOMMITTED));
  expect(status()).toBe("M  README\n?? lib/b\n?? lib/d.key");
});

test("after APPLY and a COMMIT to a branch, REVERT is offered, and the commit stays on record", async () => {
  const { gate, page, status } = await openChange();
  const id = await gate.propose({ f: "model\n" });
  await gate.apply(id);
  const { commit_sha } = await gate.call(...committing(id, { branch: "side" }));
  expect(await page.actions(id)).toContain("revert");
  expect(await gate.revert(id)).toEqual(await gate.revert(id));
  expect([status(), await gate.result(id)]).toMatchObject(["", { proposal_state: "committed", commit_sha }]);
  expect(await page.actions(id)).not.toContain("revert");
});

test("committing the applied revision leaves a rejected tweak rejected, and closes the change", async () => {
  const { gate, page, openIds } = await openChange();
  const id = await gate.propose({ f: "model\n" });
  await gate.apply(id);
  const tweak = await gate.propose({ f: "worse\n" }, { parent_task_id: id });
  expect((await gate.result(tweak)).replaces).toBe(id);
  await page.send("reject_proposal", { patch_task_id: tweak });
  expect(await gate.result(id)).not.toHaveProperty("rejection");
  await gate.commit(id);
  expect([await openIds(), await gate.result(tweak)]).toMatchObject([[], { rejection: { revision: 2 } }]);
});
