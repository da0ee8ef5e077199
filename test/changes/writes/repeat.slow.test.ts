import { expect, test } from "vitest";
import { openGate } from "../../support/gate.ts";

test("a repeated APPLY or COMMIT gives the first result, also from another server", async () => {
  const gate = await openGate();
  const other = await gate.connect();
  const id = await gate.submit();
  const applied = await gate.apply(id);
  expect(await other.apply(id)).toEqual(applied);
  const committed = await gate.commit(id);
  const before = gate.repo.fingerprint();
  expect(await other.commit(id)).toEqual(committed);
  expect(await other.apply(id)).toEqual(applied);
  expect(gate.repo.fingerprint()).toEqual(before);
});

test("of two COMMITs with different messages, one is made and the other is told so", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  await gate.apply(id);
  const commit = async (message) =>
    (await gate.connect()).attempt("commit_controlled_patch", {
      patch_task_id: id,
      message,
      confirmation: "COMMIT",
    });
  const results = await Promise.all(["One", "Two"].map(commit));
  const subject = gate.repo.git("log", "-1", "--format=%s");
  expect(subject === "One" ? results : results.toReversed()).toMatchObject([
    { committed: true },
    { error: { code: "INVALID_STATE_TRANSITION", message: expect.stringContaining(`"${subject}"`) } },
  ]);
});

test("once the owner has taken a commit back, each write goes by the repository and not by the record", async () => {
  const gate = await openGate();
  const { repo } = gate;
  const id = await gate.submit();
  const committed = async () => expect((await gate.commit(id)).commit_sha).toBe(repo.head());
  await gate.apply(id);
  await committed();

  repo.git("reset", "--hard", "HEAD~1");
  expect((await gate.refusedCommit(id)).code).toBe("WORKTREE_DIRTY");
  expect((await gate.refusedRevert(id)).code).toBe("INVALID_STATE_TRANSITION");
  await gate.apply(id);
  expect(repo.read("f.txt")).toBe("a\nB\nc\n");
  await committed();

  repo.git("reset", "HEAD~1");
  await committed();
  repo.git("revert", "--no-edit", "HEAD");
  expect((await gate.refusedApply(id)).code).toBe("BASE_MOVED");
  repo.git("reset", "--hard", "HEAD~1");

  repo.git("reset", "HEAD~1");
  await gate.revert(id);
  expect(repo.git("status", "--porcelain")).toBe("");
  repo.write({ "f.txt": "a\nB\nc\n" });
  expect((await gate.revert(id)).warning).toContain("f.txt");
});

test("an applied proposal is written again where its files were restored, and never over an edit", async () => {
  const gate = await openGate();
  const { repo } = gate;
  const id = await gate.propose({ "f.txt": "new\n", added: "new\n" });
  await gate.apply(id);

  repo.write({ "f.txt": "mine\n" });
  expect((await gate.apply(id)).warning).toContain("f.txt");
  expect(repo.read("f.txt")).toBe("mine\n");

  repo.git("restore", ".");
  repo.write({ added: "mine\n" });
  expect(await gate.refusedApply(id)).toMatchObject({
    code: "WORKTREE_DIRTY",
    details: { paths: ["added"] },
  });

  repo.write({ added: "new\n" });
  await gate.apply(id);
  expect([repo.read("f.txt"), repo.read("added")]).toEqual(["new\n", "new\n"]);

  repo.git("restore", ".");
  await gate.revert(id);
  expect(repo.git("status", "--porcelain")).toBe("");
});
