import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { insertTask } from "../../../src/base/db/tasks.ts";
import { createSite, nodeProfile, openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";

test("APPLY names each obstacle in the contract's order, and writes only once all are gone", async () => {
  const repo = createRepo({ "f.txt": "a\nb\nc\n", other: "1\n" });
  const policy = { require_pass: true, approval: "human", validation: nodeProfile("") };
  const site = createSite(repo, { ...policy, allow_write: false });
  const gate = site.open();
  const [id, discarded] = [await gate.submit(), await gate.submit()];
  await gate.call("control_task", { task_id: discarded, action: "discard" });
  const base = repo.head();
  repo.commit();
  repo.write({ ".git/MERGE_HEAD": `${base}\n`, other: "2\n" });
  repo.git("add", "other");
  const code = async (taskId = id) => (await gate.refusedApply(taskId)).code;

  for (const confirmation of ["apply", "APPLY ", "COMMIT", "", undefined, true]) {
    const error = await gate.refusal("apply_controlled_patch", { patch_task_id: id, confirmation });
    expect(error.code).toBe("CONFIRMATION_REQUIRED");
  }
  expect(await code(discarded)).toBe("WRITE_NOT_AUTHORIZED");
  site.configure(policy);
  expect(await code(discarded)).toBe("INVALID_STATE_TRANSITION");
  expect(await gate.refusedApply(id)).toMatchObject({
    code: "BASE_MOVED",
    hint: expect.stringContaining("rebase_controlled_patch"),
  });
  repo.git("update-ref", "HEAD", base);
  expect(await code()).toBe("WORKSPACE_PRECONDITION_FAILED");
  rmSync(repo.path(".git/MERGE_HEAD"));
  expect(await gate.refusedApply(id)).toMatchObject({ code: "INDEX_DIRTY", details: { paths: ["other"] } });
  repo.git("restore", "--staged", "other");
  expect(await gate.refusedApply(id)).toMatchObject({
    code: "WORKTREE_DIRTY",
    details: { paths: ["other"] },
  });
  repo.git("restore", "other");
  expect(await code()).toBe("VALIDATION_REQUIRED");
  await gate.validate(id);
  expect(await code()).toBe("APPROVAL_REQUIRED");

  site.configure({ ...policy, approval: "word" });
  await site.open().apply(id);
  expect(repo.read("f.txt")).toBe("a\nB\nc\n");
});

test("every kind of git operation under way stops a write", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  const markers = {
    "rebase-merge/x": "rebase",
    "rebase-apply/x": "rebase",
    CHERRY_PICK_HEAD: "cherry-pick",
    REVERT_HEAD: "revert",
    BISECT_LOG: "bisect",
  };
  for (const [marker, operation] of Object.entries(markers)) {
    gate.repo.write({ [`.git/${marker}`]: "" });
    expect((await gate.refusedApply(id)).details).toEqual({ operation });
    rmSync(gate.repo.path(`.git/${marker.split("/")[0]}`), { recursive: true });
  }
});

test("COMMIT re-checks the state, the message, the index, the files and HEAD", async () => {
  const repo = createRepo({ "f.txt": "a\nb\nc\n", other: "1\n" });
  const gate = await openGate(repo);
  const id = await gate.submit();
  const code = async (message?) => (await gate.refusedCommit(id, message)).code;
  expect(await code()).toBe("INVALID_STATE_TRANSITION");
  await gate.apply(id);
  expect([await code(" \n"), await code("a\0b"), await code("x".repeat(20_001))]).toEqual([
    "INVALID_ARGUMENT",
    "INVALID_ARGUMENT",
    "LIMIT_EXCEEDED",
  ]);

  repo.write({ other: "2\n" });
  expect(await code()).toBe("WORKTREE_DIRTY");
  repo.git("add", "other");
  expect(await code()).toBe("INDEX_DIRTY");
  repo.git("restore", "--staged", "--worktree", "other");
  repo.write({ "f.txt": "a\nB\nmine\n" });
  expect(await code()).toBe("WORKTREE_DIRTY");
  repo.write({ "f.txt": "a\nB\nc\n" });
  repo.git("commit", "--allow-empty", "-m", "Mine");
  expect(await code()).toBe("BASE_MOVED");
});

test("a PASS counts for its own tree and profile only", async () => {
  const validation = nodeProfile("assert(!fs.existsSync('bad'))");
  const site = createSite(createRepo(), { require_pass: true, validation });
  const gate = site.open();
  const [good, bad] = [await gate.submit(), await gate.propose({ bad: "" })];
  expect([(await gate.validate(good)).status, (await gate.validate(bad)).status]).toEqual(["PASS", "FAIL"]);
  expect((await gate.refusedApply(bad)).message).toContain("a FAIL");

  site.configure({ require_pass: true, validation: nodeProfile("'stricter'") });
  expect((await site.open().refusedApply(good)).code).toBe("VALIDATION_REQUIRED");
  site.configure({ require_pass: true, validation });
  await gate.apply(good);
});

test("a path that the owner has protected since is not written", async () => {
  const site = createSite();
  const id = await site.open().submit();
  site.configure({ protected_paths: ["*.txt"] });
  expect((await site.open().refusedApply(id)).details.problems).toMatchObject([{ rule: "protected_path" }]);
});

test("the start of an id stands for it, unless another id starts alike", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  const twin = `${id.slice(0, 8)}-twin`;
  insertTask(gate.db, {
    id: twin,
    root: gate.repo.root,
    kind: "submit",
    state: "completed",
    title: "",
    parent_id: null,
  });
  expect(await gate.refusedApply(id.slice(0, 8))).toMatchObject({
    code: "INVALID_ARGUMENT",
    message: expect.stringContaining(twin),
  });
  expect((await gate.apply(id.slice(0, 12).toUpperCase())).patch_task_id).toBe(id);
});
