import { expect, test } from "vitest";
import { seededRandom } from "../../support/damage.ts";
import { committing, openWork, rebasing } from "../writes/support.ts";

// Each proposal changes one line of its own, far from the others. So no rebase has a reason to conflict, or to remove
// a changed line.

const TURNS = 40;
const TEXT = Array.from({ length: TURNS }, (_, n) => `line ${n}.\n\n\n\n`).join("");

test.each([2, 6, 7, 22])("rebases in a tree of proposals keep every change: seed %i", async (seed) => {
  const random = seededRandom(seed);
  const { repo, gate } = await openWork({}, { f: TEXT });
  const proposals: { id: string; own: number }[] = [];
  const pick = () => proposals[proposals.length - 1 - random(Math.min(proposals.length, 8))];
  let rebases = 0;

  async function propose(turn) {
    const parent = proposals.length > 0 ? await gate.result(pick().id) : undefined;
    const result = await gate.attempt("submit_controlled_patch", {
      workspace_id: "app",
      base_head: parent?.base_head ?? repo.head(),
      parent_task_id: parent?.task_id,
      edits: [{ path: "f", old_text: `line ${turn}.`, new_text: `changed ${turn}.` }],
    });
    if (result.error) await rebase();
    else proposals.push({ id: result.task_id, own: turn });
  }

  async function rebase({ id, own } = pick()) {
    const result = await gate.attempt(...rebasing(id));
    const refusal = result.error;
    if (refusal) {
      expect(refusal.details?.problems?.[0].rule ?? refusal.code).toMatch(
        /^(no_change|INVALID_STATE_TRANSITION)$/,
      );
      return;
    }
    const { task_id, base_head } = result;
    const { output } = await gate.result(task_id);
    expect(output).not.toMatch(/^-changed/m);
    expect(output + repo.git("show", `${base_head}:f`)).toContain(`changed ${own}.`);
    expect((await gate.call(...rebasing(id))).task_id).toBe(task_id);
    proposals.push({ id: task_id, own });
    rebases++;
  }

  async function land() {
    const { id } = pick();
    const applied = await gate.attempt("apply_controlled_patch", {
      patch_task_id: id,
      confirmation: "APPLY",
    });
    if (!applied.error) await gate.attempt(...committing(id));
  }

  const toBranch = () => gate.attempt(...committing(pick().id, { branch: `side${random(2)}` }));
  const merge = () => {
    const [branch] = repo.git("branch", "--format=%(refname:short)", "--no-merged").split("\n");
    if (branch) repo.git("merge", "--no-edit", branch);
  };
  const commitByHand = (turn) => repo.commit({ other: `${turn}\n` });
  const rebaseRecent = async () => {
    for (const proposal of proposals.slice(-4)) await rebase(proposal);
  };
  const moves = [
    propose,
    propose,
    propose,
    propose,
    rebaseRecent,
    rebaseRecent,
    rebaseRecent,
    land,
    toBranch,
    toBranch,
    merge,
    commitByHand,
  ];
  await propose(0);
  for (let turn = 1; turn < TURNS; turn++) await moves[random(moves.length)](turn);
  expect(rebases).toBeGreaterThan(0);
});
