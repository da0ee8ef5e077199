import { expect, test } from "vitest";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";

const CHANGE = { "f.txt": "new\n", "deep/er/added": "new\n" };

test("REVERT gives back every name and byte, can be repeated, and the proposal can be applied again", async () => {
  const gate = await openGate();
  const before = gate.repo.fingerprint();
  const id = await gate.propose(CHANGE);
  expect((await gate.refusedRevert(id)).code).toBe("INVALID_STATE_TRANSITION");
  await gate.apply(id);
  const result = await gate.revert(id);
  expect(result).toMatchObject({
    patch_task_id: id,
    reverted: true,
    changed_paths: ["deep/er/added", "f.txt"],
  });
  expect(await gate.revert(id)).toEqual(result);
  expect(gate.repo.fingerprint()).toEqual(before);
  await gate.apply(id);
  await gate.commit(id);
  expect((await gate.refusedRevert(id)).code).toBe("INVALID_STATE_TRANSITION");
});

test("an edited, staged or committed target is refused", async () => {
  const gate = await openGate();
  const id = await gate.propose(CHANGE);
  await gate.apply(id);
  gate.repo.write({ "deep/er/added": "mine\n" });
  expect(await gate.refusedRevert(id)).toMatchObject({
    code: "WORKTREE_DIRTY",
    details: { paths: ["deep/er/added"] },
  });
  gate.repo.write(CHANGE);
  gate.repo.git("add", "f.txt");
  expect((await gate.refusedRevert(id)).code).toBe("INDEX_DIRTY");
  gate.repo.commit();
  expect((await gate.refusedRevert(id)).code).toBe("BASE_MOVED");
});

test("other edits, files and commits neither stop it nor suffer from it", async () => {
  const repo = createRepo({ "f.txt": "old\n", other: "1\n" });
  const gate = await openGate(repo);
  const id = await gate.propose(CHANGE);
  await gate.apply(id);
  repo.git("commit", "--allow-empty", "-m", "Mine");
  repo.write({ other: "2\n", "deep/mine": "" });
  await gate.revert(id);
  expect(repo.git("status", "--porcelain", "-uall")).toBe(" M other\n?? deep/mine");
});

test("an applied proposal can be discarded only once it cannot be reverted", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  await gate.apply(id);
  const discard = { task_id: id, action: "discard" };
  expect((await gate.refusal("control_task", discard)).hint).toContain("revert_controlled_patch");
  gate.repo.commit();
  expect((await gate.call("control_task", discard)).proposal_state).toBe("discarded");
  expect(gate.repo.read("f.txt")).toBe("a\nB\nc\n");
});
