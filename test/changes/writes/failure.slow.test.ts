import { expect, test } from "vitest";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { startVictim } from "../../support/victim.ts";

test.each([
  { effect: "ENOSPC", match: "^writeFile .*\\.new", nth: 3 },
  { effect: "EACCES", match: "^mkdir" },
  { effect: "EROFS", match: "^rename", nth: 2 },
])("$effect at $match rolls back, and the same server can try again", async (fault) => {
  const gate = await openGate(createRepo({ a: "old\n", z: "old\n" }));
  const id = await gate.propose({ a: "new\n", "new/deep/m": "new\n", z: "new\n" });
  const victim = await startVictim(gate, fault);
  expect(await victim.refusedApply(id)).toMatchObject({
    code: "WORKSPACE_PRECONDITION_FAILED",
    message: expect.stringContaining(fault.effect),
  });
  await victim.apply(id);
  expect(gate.repo.read("z")).toBe("new\n");
});

test("a COMMIT whose index update fails after the branch has moved is finished by the next call", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  await gate.apply(id);
  const victim = await startVictim(gate, { effect: "ENOSPC", match: "^copyFile .*index" });
  await expect(victim.commit(id)).rejects.toThrow(/COMMIT_FAILED.*was made.*ENOSPC/);
  expect(await victim.commit(id)).toMatchObject({
    commit_sha: gate.repo.head(),
    recovered: [expect.stringContaining("finished")],
  });
  expect([gate.repo.git("rev-list", "--count", "HEAD"), gate.repo.git("status", "--porcelain")]).toEqual([
    "2",
    "",
  ]);
});

test("whichever database commit fails for want of space, REVERT reports what became of the files", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  const outcomes = new Set();
  for (let nth = 1; ; nth++) {
    await gate.apply(id);
    const victim = await startVictim(gate, { effect: "SQLITE_FULL", match: "^database", nth });
    const { error } = await victim.attempt("revert_controlled_patch", {
      patch_task_id: id,
      confirmation: "REVERT",
    });
    await victim.client.close();
    if (!victim.reached()) break;
    expect(gate.repo.read("f.txt"), `commit ${nth}`).toBe(error ? "a\nB\nc\n" : "a\nb\nc\n");
    outcomes.add(error?.hint);
  }
  expect(outcomes).toEqual(new Set([undefined, expect.stringContaining("free space")]));
});
