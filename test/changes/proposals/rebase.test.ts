import { expect, test } from "vitest";
import { nodeProfile, openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";

const TEXT = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const rebase = (id) => ["rebase_controlled_patch", { patch_task_id: id }] as const;

test("a rebase merges both changes into a new proposal that has no verdict", async () => {
  const repo = createRepo({ f: TEXT });
  const gate = await openGate(repo, { require_pass: true, validation: nodeProfile("") });
  const old = await gate.propose({ f: TEXT.replace("2", "two") });
  await gate.validate(old);
  expect((await gate.refusal(...rebase(old))).code).toBe("INVALID_STATE_TRANSITION");
  const head = repo.commit({ f: TEXT.replace("8", "eight") });
  const untouched = repo.fingerprint();

  const { task_id, base_head } = await gate.call(...rebase(old));
  expect([base_head, repo.fingerprint()]).toEqual([head, untouched]);
  expect((await gate.refusedApply(task_id)).code).toBe("VALIDATION_REQUIRED");
  await gate.validate(task_id);
  await gate.apply(task_id);
  expect(repo.read("f")).toBe(TEXT.replace("2", "two").replace("8", "eight"));
});

test("after an amend, only the proposal's own change is carried over", async () => {
  const repo = createRepo({ f: TEXT });
  repo.commit({ dropped: "x\n" });
  const gate = await openGate(repo);
  const old = await gate.propose({ f: TEXT.replace("2", "two") });
  repo.git("rm", "dropped");
  repo.git("commit", "--amend", "--allow-empty", "-m", "Amended");
  expect((await gate.call(...rebase(old))).files).toMatchObject([{ path: "f" }]);
});

test("every conflict is named, and a change that HEAD has already is no change", async () => {
  const repo = createRepo({ f: TEXT, gone: "1\n" });
  const gate = await openGate(repo);
  const conflicting = await gate.propose({ f: TEXT.replace("2", "two"), gone: "2\n", added: "mine\n" });
  const landed = await gate.propose({ added: "theirs\n" });
  repo.git("rm", "gone");
  repo.commit({ f: TEXT.replace("2", "II"), added: "theirs\n" });
  const { code, details } = await gate.refusal(...rebase(conflicting));
  expect([code, details.problems.map(({ rule, path }) => `${rule} ${path}`)]).toEqual([
    "PATCH_DOES_NOT_APPLY",
    ["conflict added", "conflict f", "conflict gone"],
  ]);
  expect((await gate.refusal(...rebase(landed))).details.problems).toMatchObject([{ rule: "no_change" }]);
});

test("a proposal from an unborn repository moves onto its first commit", async () => {
  const gate = await openGate(createRepo(null));
  const old = await gate.propose({ mine: "1\n" });
  const head = gate.repo.commit({ theirs: "1\n" });
  expect(await gate.call(...rebase(old))).toMatchObject({ base_head: head, files: [{ path: "mine" }] });
});
