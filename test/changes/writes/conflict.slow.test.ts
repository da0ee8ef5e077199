import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { crash, expectNoLeftovers } from "../../support/victim.ts";

/** An APPLY that died after replacing `a` and `b`, after which the user edited `a`. */
async function conflicted() {
  const repo = createRepo({ a: "old\n", b: "old\n", c: "old\n" });
  const gate = await openGate(repo);
  const id = await gate.propose({ a: "new\n", b: "new\n", c: "new\n" });
  await crash(gate, { match: "^rename", nth: 3 }, (victim) => victim.apply(id));
  repo.write({ a: "mine\n" });
  return { repo, gate, id, contents: () => ["a", "b", "c"].map(repo.read) };
}

test("an edit after a crash is never overwritten, and the way out works", async () => {
  const { repo, gate, id, contents } = await conflicted();
  expect((await gate.result(id)).recovered[0]).toMatch(/^APPLY_RECOVERY_CONFLICT: .*: a\./);
  expectNoLeftovers(repo);
  expect(await gate.refusedApply(id)).toMatchObject({
    code: "APPLY_RECOVERY_CONFLICT",
    details: { paths: ["a"] },
  });
  expect((await gate.refusedApply(await gate.propose({ other: "" }))).code).toBe("APPLY_RECOVERY_CONFLICT");
  expect(contents()).toEqual(["mine\n", "new\n", "old\n"]);

  await gate.cli(["gc"]);
  repo.git("restore", "a");
  expect((await gate.result(id)).recovered[0]).toContain("undone");
  expect(contents()).toEqual(["old\n", "old\n", "old\n"]);
  await gate.apply(id);
  expect(contents()).toEqual(["new\n", "new\n", "new\n"]);
});

test("discarding the proposal keeps every file as it is, and frees the repository", async () => {
  const { repo, gate, id, contents } = await conflicted();
  await gate.call("control_task", { task_id: id, action: "discard" });
  expect(contents()).toEqual(["mine\n", "new\n", "old\n"]);
  repo.commit();
  expect(await gate.apply(await gate.propose({ other: "" }))).not.toHaveProperty("recovered");
});

test("when the old bytes beside a file were cleaned away, recovery does not claim to have undone it", async () => {
  const { repo, gate, id } = await conflicted();
  repo.git("clean", "--force");
  expect((await gate.result(id)).recovered[0]).toMatch(/^APPLY_RECOVERY_CONFLICT: .*: a, b\./);
});

test.each([
  ["before any file was replaced", { match: "^writeFile .*\\.new", nth: 2 }, false],
  ["after the staging", { match: "^rename" }, false],
  ["midway, and committed", { match: "^rename", nth: 2 }, true],
])("the same change made by hand after a crash %s is the user's, and stays", async (_when, fault, commit) => {
  const repo = createRepo({ a: "old\n", b: "old\n" });
  const gate = await openGate(repo);
  const change = { a: "new\n", b: "new\n", n: "new\n" };
  const id = await gate.propose(change);
  await crash(gate, fault, (victim) => victim.apply(id));
  rmSync(repo.path(".git/index.lock"));
  repo.write(commit ? change : { n: "new\n" });
  if (commit) for (const command of ["add a b n", "commit -m Mine"]) repo.git(...command.split(" "));
  expect((await gate.result(id)).recovered).toHaveLength(1);
  expect([repo.read("n"), repo.git("status", "--porcelain")]).toEqual(["new\n", commit ? "" : "?? n"]);
});
