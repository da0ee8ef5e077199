import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { AT, committing, lines, openWork, rebasing, WITH_UNCOMMITTED } from "./support.ts";
import { checkoutOf, crash, expectNoLeftovers } from "../../support/victim.ts";
import { applyApproved, applying, approve, steps } from "./steps-support.ts";
import { liveApprovals } from "../../../src/base/db/approvals.ts";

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

/** A checkout with every kind of uncommitted change, and a proposal on top of them. */
async function startOnOwnEdits() {
  const work = await openWork({}, { f: lines(), g: lines(), old: "old\n" });
  const { repo, gate } = work;
  repo.write({ f: lines({ 1: "staged" }) });
  repo.git("add", "f");
  repo.git("mv", "old", "moved");
  repo.write({ f: lines({ 1: "mine" }), begun: "mine\n" });
  const owners = checkoutOf(repo);
  const id = await gate.propose({ f: "model\n", begun: "model\n", "fresh/c": "model\n" }, AT);
  return { ...work, id, owners };
}

/** Kills `act` at its first step, then at its second, and so on, until it ends unharmed. Gives what recovery did. */
async function killAtEachStep(prepare, act, check, match = "") {
  const outcomes = new Set();
  for (let nth = 1; ; nth++) {
    const scene = await prepare();
    const step = await crash(scene.gate, { nth, match }, (victim) => act(victim, scene));
    if (!step) return outcomes;
    const { proposal_state, recovered } = await scene.gate.result(scene.id);
    outcomes.add(recovered?.[0].split(" ").at(-1));
    expectNoLeftovers(scene.repo);
    await check(scene, proposal_state, step);
  }
}

const EVERY_OUTCOME = new Set([undefined, "undone.", "finished."]);

test.each([
  ["apply", "revert"],
  ["revert", "apply"],
])("a kill at each step of %s over uncommitted work loses none of it", MINUTES, async (act, undo) => {
  const scene = await startOnOwnEdits();
  const { repo, gate, id, owners } = scene;
  const index = repo.fingerprint()[".git/index"];
  await gate.apply(id);
  const applied = checkoutOf(repo);
  const outcomes = await killAtEachStep(
    () => gate[undo](id).then(() => scene),
    (victim) => victim[act](id),
    async (_scene, state, step) => {
      expect(checkoutOf(repo), step).toEqual(state === "applied" ? applied : owners);
      await gate[act](id);
      expect([checkoutOf(repo), repo.fingerprint()[".git/index"]], step).toEqual([
        act === "apply" ? applied : owners,
        index,
      ]);
    },
  );
  expect(outcomes).toEqual(EVERY_OUTCOME);
});

test("a kill at each step of replacing an ancestor leaves one of the two applied", MINUTES, async () => {
  const { repo, gate, id: parent, owners } = await startOnOwnEdits();
  const id = await gate.propose(
    { f: "child\n", g: "child\n" },
    { parent_task_id: parent, drop_paths: ["begun", "fresh"] },
  );
  await gate.apply(id);
  const ofChild = checkoutOf(repo);
  await gate.revert(id);
  let ofParent;
  const outcomes = await killAtEachStep(
    async () => {
      await gate.apply(parent);
      ofParent = checkoutOf(repo);
      return { repo, gate, id };
    },
    (victim) => victim.apply(id),
    async (_scene, state, step) => {
      const expected = state === "applied" ? [ofChild, "superseded"] : [ofParent, "applied"];
      expect([checkoutOf(repo), (await gate.result(parent)).proposal_state], step).toEqual(expected);
      await gate.apply(id);
      await gate.revert(id);
      expect(checkoutOf(repo), step).toEqual(owners);
    },
  );
  expect(outcomes).toEqual(EVERY_OUTCOME);
});

test("a kill at each step of a COMMIT with uncommitted work leaves one commit or none", MINUTES, async () => {
  const outcomes = await killAtEachStep(
    async () => {
      const scene = await startOnOwnEdits();
      await scene.gate.apply(scene.id);
      return { ...scene, before: [checkoutOf(scene.repo), scene.status()] };
    },
    (victim, { id }) => victim.call(...committing(id, WITH_UNCOMMITTED)),
    async ({ repo, gate, id, before: [files, earlier], status }, state, step) => {
      expect([checkoutOf(repo), status()], step).toEqual([files, state === "committed" ? "" : earlier]);
      await gate.call(...committing(id, WITH_UNCOMMITTED));
      const { tree, base_head } = await gate.result(id);
      expect([repo.git("log", "-1", "--format=%T %P"), status()], step).toEqual([`${tree} ${base_head}`, ""]);
    },
  );
  expect(outcomes).toEqual(EVERY_OUTCOME);
});

test("a kill at each step of a COMMIT to a branch leaves the checkout alone", MINUTES, async () => {
  const { repo, gate, owners, status } = await startOnOwnEdits();
  const [base, earlier] = [repo.head(), status()];
  let round = 0;
  const commit = (server, { id, branch }) => server.call(...committing(id, { branch, ...WITH_UNCOMMITTED }));
  const outcomes = await killAtEachStep(
    async () => ({ repo, gate, branch: `try-${++round}`, id: await gate.propose({ f: `${round}\n` }, AT) }),
    commit,
    async (scene, state, step) => {
      expect(repo.git("branch", "--list", scene.branch) !== "", step).toBe(state === "committed");
      await commit(gate, scene);
      expect(repo.git("log", "-1", "--format=%T %P", scene.branch), step).toBe(
        `${(await gate.result(scene.id)).tree} ${base}`,
      );
      expect([checkoutOf(repo), status(), repo.head()], step).toEqual([owners, earlier, base]);
    },
  );
  expect(outcomes).toEqual(EVERY_OUTCOME);
  repo.git("fsck", "--strict");
});

test(
  "a kill at each step of rebasing an applied proposal leaves one that can be reverted",
  MINUTES,
  async () => {
    const { repo, gate } = await openWork();
    let round = 0;
    await killAtEachStep(
      async () => {
        repo.git("restore", ".");
        const id = await gate.propose({ f: lines({ 2: "model" }) });
        await gate.apply(id);
        repo.write({ f: lines({ 2: "model", 8: `mine ${++round}` }) });
        return { repo, gate, id };
      },
      (victim, { id }) => victim.call(...rebasing(id, AT)),
      async ({ id }, _state, step) => {
        await gate.revert((await gate.call(...rebasing(id, AT))).task_id);
        expect(repo.read("f"), step).toBe(lines({ 8: `mine ${round}` }));
      },
    );
    expect(round).toBeGreaterThan(5);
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

// A file becomes a folder, a folder becomes a file, a name changes its case, and a mode changes.
test.each([
  ["apply", "revert"],
  ["revert", "apply"],
])("a kill at each step of %s with owner steps leaves all of them or none", MINUTES, async (act, undo) => {
  const { repo, gate, submit } = await openWork({}, { a: "a\n", "b/c": "c\n", d: "d\n", e: "e\n" });
  const id = (await submit({ b: "b\n" }, { owner_steps: steps("a>a/index b> d>D +e") })).task_id;
  const proposed = checkoutOf(repo);
  await applyApproved(gate, id);
  const applied = checkoutOf(repo);
  const finish = (verb) => (verb === "apply" ? applyApproved(gate, id) : gate.revert(id));
  let state = "applied";
  const outcomes = await killAtEachStep(
    async () => {
      if ((state === "applied") === (act === "apply")) await finish(undo);
      // A write that was undone keeps its approval.
      if (act === "apply" && liveApprovals(gate.db).length === 0) await approve(gate, ...applying(id));
      return { repo, gate, id };
    },
    (victim) => victim[act](id),
    async (_scene, found, step) => {
      state = found;
      expect(checkoutOf(repo), step).toEqual(state === "applied" ? applied : proposed);
    },
    "^(?!spawn)",
  );
  expect(outcomes).toEqual(EVERY_OUTCOME);
  expect(checkoutOf(repo)).toEqual(act === "apply" ? applied : proposed);
});
