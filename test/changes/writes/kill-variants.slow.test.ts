// Kills at each step of the writes that involve the owner's own work, an applied ancestor or a branch.
import { expect, test } from "vitest";
import { AT, committing, lines, openWork, rebasing, WITH_UNCOMMITTED } from "./support.ts";
import { checkoutOf, crash, expectNoLeftovers } from "../../support/victim.ts";
import { applyApproved, applying, approve, steps } from "./steps-support.ts";
import { liveApprovals } from "../../../src/base/db/approvals.ts";

const MINUTES = { timeout: 600_000 };

/** A checkout with every kind of uncommitted change, and a proposal on top of them. */
async function startOnOwnEdits(staged = "staged") {
  const work = await openWork({}, { f: lines(), g: lines(), old: "old\n" });
  const { repo, gate } = work;
  repo.write({ f: lines({ 1: staged }) });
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
      // A version that is only staged would stop the COMMIT.
      const scene = await startOnOwnEdits("mine");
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
