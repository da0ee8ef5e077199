import { expect, test } from "vitest";
import { createSite, openGate } from "../../support/gate.ts";
import { expectNoLeftovers, interleave } from "../../support/victim.ts";

const applying = (id) => ["apply_controlled_patch", { patch_task_id: id, confirmation: "APPLY" }] as const;

test("servers that start together on a new state directory lose no proposal, and one APPLY wins", async () => {
  const site = createSite();
  const gates = await Promise.all([1, 2, 3, 4].map(() => site.connect()));
  const callers = gates.flatMap((gate) => [gate, gate, gate]);
  const ids = await Promise.all(callers.map((gate, index) => gate.propose({ "f.txt": `${index}\n` })));
  expect((await gates[0].call("list_tasks")).tasks.map(({ task_id }) => task_id).toSorted()).toEqual(
    ids.toSorted(),
  );

  const results = await Promise.all(callers.map((gate, index) => gate.attempt(...applying(ids[index]))));
  const winner = results.findIndex(({ applied }) => applied);
  expect(results.toSpliced(winner, 1).map(({ error }) => error?.code)).toEqual(
    Array(11).fill("WORKTREE_DIRTY"),
  );
  expect(site.repo.read("f.txt")).toBe(`${winner}\n`);

  const commits = await Promise.all(gates.map((gate) => gate.commit(ids[winner])));
  expect(new Set(commits.map(({ commit_sha }) => commit_sha))).toEqual(new Set([site.repo.head()]));
  expectNoLeftovers(site.repo);
});

test("neither a paused writer nor a held index lock is overtaken", async () => {
  const [paused, locked] = [await openGate(), await openGate()];
  const [first, second, third] = [
    await paused.propose({ "f.txt": "first\n" }),
    await paused.submit(),
    await locked.submit(),
  ];
  locked.repo.write({ ".git/index.lock": "" });
  // Both wait out the 20 s together.
  await interleave(
    paused,
    { match: "^rename" },
    (victim) => victim.apply(first),
    async () => {
      const refusals = await Promise.all([paused.refusedApply(second), locked.refusedApply(third)]);
      expect(refusals.map(({ code }) => code)).toEqual(["REPOSITORY_BUSY", "REPOSITORY_BUSY"]);
      expect(await paused.result(first)).not.toHaveProperty("recovered");
    },
  );
  expect(paused.repo.read("f.txt")).toBe("first\n");
});
