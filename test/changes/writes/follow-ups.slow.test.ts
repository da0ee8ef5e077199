import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { nodeProfile } from "../../support/gate.ts";
import { AT, committing, lines, listed, openWork, rebasing, WITH_UNCOMMITTED } from "./support.ts";

test("a child replaces its applied ancestor, and REVERT goes back to before both", async () => {
  const { repo, gate, submit, status, openIds } = await openWork();
  const before = repo.fingerprint();
  const parent = await gate.propose({ f: "one\n", g: "one\n", kept: "k\n", "deep/dropped": "d\n" });
  await gate.apply(parent);
  const middle = await submit({ f: "two\n" }, { parent_task_id: parent });
  const child = await submit(null, { parent_task_id: middle.task_id, drop_paths: ["g", "deep"] });
  expect([middle.warnings, child.warnings, listed(child.files)]).toEqual([
    [],
    [],
    ["modified f", "added kept"],
  ]);

  await gate.apply(child.task_id);
  expect([status(), repo.read("f"), await openIds()]).toEqual([" M f\n?? kept", "two\n", [child.task_id]]);
  expect(await gate.result(parent)).toMatchObject({ proposal_state: "superseded" });
  expect((await gate.refusedRevert(parent)).hint).toContain(child.task_id);

  await gate.revert(child.task_id);
  expect(repo.fingerprint()).toEqual(before);
  await gate.apply(parent);
  expect(await gate.result(parent)).not.toHaveProperty("superseded_by");
});

test("a child overwrites neither the owner's touch-up nor an applied sibling", async () => {
  const { repo, gate } = await openWork();
  const parent = await gate.propose({ f: "one\n", g: "one\n" });
  await gate.apply(parent);
  const child = await gate.propose({ f: "two\n" }, { parent_task_id: parent, drop_paths: ["g"] });
  const sibling = await gate.propose({ f: "other\n" }, { parent_task_id: parent });
  repo.write({ g: "mine\n" });
  expect((await gate.refusedApply(child)).details.paths).toEqual(["g"]);
  repo.write({ g: "one\n" });
  await gate.apply(child);
  expect((await gate.refusedApply(sibling)).details.applied_task_id).toBe(child);
});

test("a file that the owner made just so counts as written, and stays theirs", async () => {
  const { repo, gate, status } = await openWork();
  const id = await gate.propose({ f: "new\n", same: "new\n" });
  repo.write({ same: "new\n" });
  await gate.apply(id);
  expect([(await gate.revert(id)).warning, status()]).toEqual([expect.stringContaining("same"), "?? same"]);
});

test("a file that only the parent added can be deleted, and only the parent's changes dropped", async () => {
  const { gate, submit } = await openWork();
  const parent_task_id = await gate.propose({ f: "new\n", debug: "x\n" });
  const deletion = (path, text) => `--- a/${path}\n+++ /dev/null\n@@ -1 +0,0 @@\n-${text}\n`;
  expect(listed((await submit(null, { parent_task_id, diff: deletion("debug", "x") })).files)).toEqual([
    "modified f",
  ]);
  expect((await gate.refusedSubmit({ parent_task_id, diff: deletion("f", "new") })).code).toBe(
    "PATCH_REJECTED",
  );
  expect((await gate.refusedSubmit({ parent_task_id, drop_paths: ["g"] })).hint).toContain("debug, f");
  expect((await gate.refusedSubmit({ drop_paths: ["f"] })).code).toBe("INVALID_ARGUMENT");
  const nothing = await gate.refusedSubmit({ parent_task_id, drop_paths: ["f", "debug"] });
  expect(nothing.details.problems).toMatchObject([{ rule: "no_change" }]);
});

test("a child of a committed parent carries only its own change, and a new one starts from the commit", async () => {
  const { repo, gate, submit } = await openWork();
  const base = repo.head();
  const parent = await gate.propose({ f: lines({ 2: "two" }), g: "parent\n" });
  const child = await gate.propose({ f: lines({ 2: "TWO" }) }, { parent_task_id: parent });
  await gate.apply(parent);
  await gate.commit(parent);
  const rebased = await gate.call(...rebasing(child));
  expect([listed(rebased.files), await gate.call(...rebasing(child))]).toEqual([["modified f"], rebased]);
  for (const base_head of [base, repo.head()]) {
    const later = await submit({ g: "later\n" }, { parent_task_id: parent, base_head });
    expect([later.base_head, listed(later.files)]).toEqual([repo.head(), ["modified g"]]);
  }
});

test("applied proposals stay applied through a rebase, and their new trees need their own PASS", async () => {
  const { repo, gate, status, openIds } = await openWork({
    allow_unrelated_changes: true,
    require_pass: true,
    validation: nodeProfile(""),
  });
  const ids = [
    await gate.propose({ f: "one\n" }),
    await gate.propose({ g: "two\n" }),
    await gate.propose({ "new/h": "three\n" }),
  ];
  for (const id of ids) {
    await gate.validate(id);
    await gate.apply(id);
  }
  await gate.commit(ids[0]);
  const [second, third] = [
    (await gate.call(...rebasing(ids[1]))).task_id,
    (await gate.call(...rebasing(ids[2]))).task_id,
  ];
  expect((await gate.call(...rebasing(ids[1]))).task_id).toBe(second);
  expect((await gate.refusedCommit(second)).code).toBe("VALIDATION_REQUIRED");
  await gate.validate(second);
  await gate.commit(second);
  await gate.revert(third);
  expect([
    status(),
    repo.git("rev-list", "--count", "HEAD"),
    Object.keys(repo.fingerprint()).includes("new"),
  ]).toEqual(["", "3", false]);
  expect((await openIds()).filter((id) => id !== third)).toEqual([]);
});

test("a touch-up apart from the proposal's lines stays the owner's through REVERT, a tweak and COMMIT", async () => {
  const { repo, gate, submit, status } = await openWork();
  const id = await gate.propose({ f: lines({ 2: "model" }), added: "new\n" });
  await gate.apply(id);
  repo.write({ f: lines({ 2: "model", 8: "mine" }) });
  expect((await gate.refusedCommit(id)).hint).toContain("work_tree");
  const rebased = await gate.call(...rebasing(id, AT));
  expect([listed(rebased.files), listed(rebased.uncommitted)]).toEqual([
    ["added added", "modified f"],
    ["modified f"],
  ]);
  expect(await gate.call(...rebasing(id, AT))).toEqual(rebased);
  await gate.revert(rebased.task_id);
  expect([repo.read("f"), status()]).toEqual([lines({ 8: "mine" }), " M f"]);

  await gate.apply(rebased.task_id);
  repo.write({ f: lines({ 2: "model", 5: "more", 8: "mine" }) });
  const tweak = await submit({ added: "tweaked\n" }, { parent_task_id: rebased.task_id, ...AT });
  await gate.apply(tweak.task_id);
  await gate.call(...committing(tweak.task_id, WITH_UNCOMMITTED));
  expect([repo.raw("show", "HEAD:f").toString(), repo.read("added"), status()]).toEqual([
    lines({ 2: "model", 5: "more", 8: "mine" }),
    "tweaked\n",
    "",
  ]);
});

test("a touch-up in the proposal's own lines can be committed, and neither REVERT nor a drop takes it away", async () => {
  const { repo, gate, submit, status } = await openWork();
  const id = await gate.propose({ f: lines({ 2: "modle" }), g: "new\n" });
  await gate.apply(id);
  const early = await gate.propose({ g: "newer\n" }, { parent_task_id: id });
  repo.write({ f: lines({ 2: "model" }) });
  const { task_id, uncommitted } = await gate.call(...rebasing(id, AT));
  expect(listed(uncommitted)).toEqual(["modified f"]);
  await gate.revert(task_id);
  expect([repo.read("f"), status()]).toEqual([lines({ 2: "model" }), " M f"]);
  await gate.apply(task_id);
  expect((await gate.refusedApply(early)).details.paths).toEqual(["f"]);
  await expect(submit(null, { parent_task_id: task_id, drop_paths: ["f"] })).rejects.toThrow(
    "does not change",
  );

  const child = (await gate.call(...rebasing(early, AT))).task_id;
  await gate.apply(child);
  await gate.call(...committing(child, WITH_UNCOMMITTED));
  expect([repo.read("f"), repo.read("g"), status()]).toEqual([lines({ 2: "model" }), "newer\n", ""]);
});

test("a child that was built on one touch-up does not overwrite the next", async () => {
  const { repo, gate } = await openWork();
  const id = await gate.propose({ f: lines({ 2: "model" }) });
  await gate.apply(id);
  repo.write({ f: lines({ 2: "first" }) });
  const touched = (await gate.call(...rebasing(id, AT))).task_id;
  const early = await gate.propose({ g: "new\n" }, { parent_task_id: touched });
  repo.write({ f: lines({ 2: "second" }) });
  await gate.call(...rebasing(touched, AT));
  await gate.apply(early);
  expect((await gate.refusal(...committing(early, WITH_UNCOMMITTED))).details.paths).toEqual(["f"]);

  const child = (await gate.call(...rebasing(early, AT))).task_id;
  await gate.apply(child);
  expect([repo.read("f"), repo.read("g")]).toEqual([lines({ 2: "second" }), "new\n"]);

  // An edit to another file is no new touch-up of this one.
  const tweak = await gate.propose({ f: lines({ 2: "second", 9: "tweak" }) }, { parent_task_id: child });
  repo.write({ notes: "mine\n" });
  repo.git("add", "notes");
  await gate.call(...rebasing(child, AT));
  await gate.apply(tweak);
  expect(repo.read("f")).toBe(lines({ 2: "second", 9: "tweak" }));
});

test.each(["f", "script"])("the owner's chmod of %s is not left out of the commit", async (path) => {
  const { repo, gate, status } = await openWork();
  const id = await gate.propose({ [path]: "#!/bin/sh\n" });
  await gate.apply(id);
  chmodSync(repo.path(path), 0o755);
  expect((await gate.refusedCommit(id)).details.paths).toEqual([path]);
  await gate.call(...committing((await gate.call(...rebasing(id, AT))).task_id, WITH_UNCOMMITTED));
  expect([repo.git("ls-tree", "HEAD", path).slice(0, 6), status()]).toEqual(["100755", ""]);
});

test("once the owner commits their own part, a rebase leaves an ordinary applied proposal", async () => {
  const { repo, gate, submit, status } = await openWork();
  repo.write({ f: lines({ 1: "mine" }) });
  repo.git("add", "f");
  const { task_id } = await submit({ f: lines({ 1: "mine", 9: "model" }) }, AT);
  await gate.apply(task_id);
  repo.git("commit", "-m", "Mine");
  const rebased = await gate.call(...rebasing(task_id));
  expect(rebased).not.toHaveProperty("uncommitted");
  await gate.commit(rebased.task_id);
  expect([repo.git("show", "--format=").match(/^\+\w.*/gm), status()]).toEqual([["+model"], ""]);
});

test("a proposal that the owner commits is closed, and one that they commit otherwise is not", async () => {
  const { repo, gate, openIds } = await openWork({ allow_unrelated_changes: true });
  const [same, other] = [await gate.propose({ f: "model\n" }), await gate.propose({ g: "model\n" })];
  for (const id of [same, other]) await gate.apply(id);
  const commit_sha = repo.commit({ g: "mine\n" });
  repo.commit({ f: "later\n" });
  expect((await gate.call("list_tasks", { state: "applied" })).tasks).toMatchObject([{ task_id: other }]);
  expect(await gate.result(same)).toMatchObject({ proposal_state: "committed", commit_sha, branch: "main" });
  expect((await gate.refusedCommit(same)).hint).toContain("The owner has committed it already");
  expect((await gate.refusedRevert(same)).code).toBe("BASE_MOVED");
  repo.commit({ g: "model\n" });
  expect(await openIds()).toEqual([]);
});

test("a tweak that was written for an applied proposal's files is pointed to that parent", async () => {
  const { repo, gate, submit } = await openWork();
  const parent = await gate.propose({ f: "first\n" });
  await gate.apply(parent);
  const edits = [{ path: "f", old_text: "first", new_text: "second" }];
  const [step] = (await gate.refusedSubmit({ edits })).next;
  const child = await submit(undefined, { edits, ...step.arguments });
  expect(child).not.toHaveProperty("uncommitted");
  await gate.apply(child.task_id);
  expect([repo.read("f"), (await gate.result(parent)).superseded_by]).toEqual(["second\n", child.task_id]);
});
