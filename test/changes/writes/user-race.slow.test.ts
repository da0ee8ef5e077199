import { appendFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { crash, expectNoLeftovers, interleave } from "../../support/victim.ts";

async function start() {
  const repo = createRepo({ a: "old\n", b: "old\n", other: "old\n" });
  const gate = await openGate(repo);
  const id = await gate.propose({ a: "new\n", b: "new\n", c: "new\n" });
  const apply = (victim) =>
    victim.attempt("apply_controlled_patch", { patch_task_id: id, confirmation: "APPLY" });
  const commit = (victim) =>
    victim.attempt("commit_controlled_patch", { patch_task_id: id, message: "m", confirmation: "COMMIT" });
  /** What a `git commit` does that was past the index already, such as one whose editor was open. */
  const commitInFlight = () =>
    repo.git("update-ref", "HEAD", repo.git("commit-tree", "-p", "HEAD", "-m", "Mine", "HEAD^{tree}"));
  return { repo, gate, id, apply, commit, commitInFlight };
}

test.each([
  ["before its turn", "^rename .*/a$", "b", " M b"],
  ["between its check and its rename", "^rename .*/b$", "b", " M b"],
  ["where a new file is about to go", "^link .*/c$", "c", "?? c"],
])("an edit %s is kept, and the APPLY undone", async (_when, match, path, status) => {
  const { repo, gate, apply } = await start();
  const { error } = await interleave(gate, { match }, apply, () => appendFileSync(repo.path(path), "mine\n"));
  expect(error).toMatchObject({ code: "WORKTREE_DIRTY", details: { paths: [path] } });
  expect([repo.git("status", "--porcelain"), repo.read(path)]).toEqual([
    status,
    path === "c" ? "mine\n" : "old\nmine\n",
  ]);
});

test("a commit during APPLY stands, and the APPLY is undone", async () => {
  const { repo, gate, apply, commitInFlight } = await start();
  expect((await interleave(gate, { match: "^rename" }, apply, commitInFlight)).error.code).toBe("BASE_MOVED");
  expect([repo.git("log", "-1", "--format=%s"), repo.git("status", "--porcelain")]).toEqual(["Mine", ""]);
});

test("a commit just before ours moves the branch stands, and git add is told to wait", async () => {
  const { repo, gate, id, commit, commitInFlight } = await start();
  await gate.apply(id);
  const { error } = await interleave(gate, { match: "update-ref" }, commit, () => {
    expect(() => repo.git("add", "a")).toThrow(/index\.lock/);
    commitInFlight();
  });
  expect([error.code, repo.git("log", "-1", "--format=%s"), repo.read("a")]).toEqual([
    "BASE_MOVED",
    "Mine",
    "new\n",
  ]);
  expectNoLeftovers(repo);
});

test("what the user stages after a crashed COMMIT survives its recovery", async () => {
  const { repo, gate, id, commit } = await start();
  await gate.apply(id);
  await crash(gate, { match: "^rename .*index" }, commit);
  rmSync(repo.path(".git/index.lock"));
  repo.write({ a: "mine\n", other: "mine\n" });
  repo.git("add", "a", "other");
  expect((await gate.result(id)).proposal_state).toBe("committed");
  expect(repo.git("status", "--porcelain")).toBe("M  a\nM  other");
});

test("recovery leaves someone else's index lock alone", async () => {
  const { repo, gate, id, apply } = await start();
  await crash(gate, { match: "^rename", nth: 2 }, apply);
  rmSync(repo.path(".git/index.lock"));
  repo.write({ ".git/index.lock": "theirs" });
  expect((await gate.result(id)).recovered).toHaveLength(1);
  expect([repo.read(".git/index.lock"), repo.read("a")]).toEqual(["theirs", "old\n"]);
});

test("a merge that begins while COMMIT waits for the index stops it", async () => {
  const { repo, gate, id, commit } = await start();
  await gate.apply(id);
  const beginMerge = () => repo.write({ ".git/MERGE_HEAD": `${repo.head()}\n` });
  const { error } = await interleave(gate, { match: "^link .*index.lock" }, commit, beginMerge);
  expect(error.details).toEqual({ operation: "merge" });
});
