import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { checkoutOf, crash, expectNoLeftovers } from "../../support/victim.ts";

const OLD = { "a.txt": "old a\n", "dir/b.txt": "old b\n" };
const NEW = { "a.txt": "new a\n", "dir/b.txt": "new b\n", "fresh/c.txt": "new c\n" };
const MINUTES = { timeout: 600_000 };

async function start() {
  const repo = createRepo(OLD);
  const gate = await openGate(repo);
  const id = await gate.propose(NEW);
  const proposed = checkoutOf(repo);
  await gate.apply(id);
  return { repo, gate, id, proposed, applied: checkoutOf(repo) };
}

function expectWholeFiles(repo, step) {
  for (const [path, text] of Object.entries(NEW)) {
    expect([OLD[path], text], step).toContain(existsSync(repo.path(path)) ? repo.read(path) : undefined);
  }
}

test.each([
  ["APPLY", "apply", "revert"],
  ["REVERT", "revert", "apply"],
])(
  "a server killed at each step of %s leaves all or nothing, and the call can be repeated",
  MINUTES,
  async (word, act, undo) => {
    const { repo, gate, id, proposed, applied } = await start();
    const outcomes = new Set();
    for (let nth = 1; ; nth++) {
      await gate[undo](id);
      const step = await crash(gate, { nth }, (victim) => victim[act](id));
      if (!step) break;
      expectWholeFiles(repo, step);

      const { proposal_state, recovered } = await gate.result(id);
      outcomes.add(recovered?.[0].replace(id, "ID"));
      expect(checkoutOf(repo), step).toEqual(proposal_state === "applied" ? applied : proposed);
      expectNoLeftovers(repo);

      await gate[act](id);
      expect(checkoutOf(repo), step).toEqual(act === "apply" ? applied : proposed);
    }
    expect(outcomes).toEqual(
      new Set([
        undefined,
        ...["undone", "finished"].map((end) => `An interrupted ${word} of proposal ID was ${end}.`),
      ]),
    );
  },
);

test(
  "a server killed at each step of COMMIT leaves one commit or none, and the call can be repeated",
  MINUTES,
  async () => {
    const repo = createRepo(OLD);
    const gate = await openGate(repo);
    const base = repo.head();
    const outcomes = new Set();
    for (let nth = 1; ; nth++) {
      repo.git("reset", "--hard", base);
      const id = await gate.propose(NEW);
      await gate.apply(id);
      const step = await crash(gate, { nth }, (victim) => victim.commit(id, `Try ${nth}`));
      if (!step) break;

      const { proposal_state, recovered, tree } = await gate.result(id);
      outcomes.add(recovered?.[0].split(" ").at(-1));
      expect(repo.head() === base, step).toBe(proposal_state === "applied");
      expect(repo.git("diff", "--cached"), step).toBe("");
      expectNoLeftovers(repo);

      const { commit_sha } = await gate.commit(id, `Try ${nth}`);
      expect(repo.git("log", "-1", "--format=%H %T %P"), step).toBe(`${commit_sha} ${tree} ${base}`);
      expect(repo.git("status", "--porcelain"), step).toBe("");
    }
    expect(outcomes).toEqual(new Set([undefined, "undone.", "finished."]));
  },
);

test("a kill during recovery is recovered too", async () => {
  const { repo, gate, id, proposed } = await start();
  await gate.revert(id);
  await crash(gate, { match: "^link .*c.txt" }, (victim) => victim.apply(id));
  expect(await crash(gate, { match: "^rename", nth: 2 }, (victim) => victim.result(id))).toContain("b.txt");
  await gate.result(id);
  expect(checkoutOf(repo)).toEqual(proposed);
});
