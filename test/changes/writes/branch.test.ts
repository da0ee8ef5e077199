import { join } from "node:path";
import { expect, test } from "vitest";
import { approvals } from "../../../src/base/db/approvals.ts";
import { nodeProfile } from "../../support/gate.ts";
import { checkoutOf } from "../../support/victim.ts";
import { AT, committing, lines, listed, openWork, rebasing, WITH_UNCOMMITTED } from "./support.ts";

const TOPIC = { branch: "fix/topic" };

test("commits go to a branch, one after another, while the owner's checkout stays as it is", async () => {
  const { repo, gate, submit } = await openWork();
  const base = repo.head();
  const first = await submit({ f: "one\n" });
  const early = await gate.propose({ f: "early\n" }, { parent_task_id: first.task_id });
  repo.write({ f: "mine\n", g: "staged\n" });
  repo.git("add", "g");
  repo.write({ ".git/index.lock": "theirs" });
  const theirs = () => [
    checkoutOf(repo),
    repo.fingerprint()[".git/index"],
    repo.head(),
    repo.read(".git/HEAD"),
  ];
  const before = theirs();

  const result = await gate.call(...committing(first.task_id, TOPIC));
  expect([result.branch, await gate.call(...committing(first.task_id, TOPIC))]).toEqual([
    "fix/topic",
    result,
  ]);
  expect(repo.git("log", "-1", "--format=%H %T %P", "fix/topic")).toBe(
    `${result.commit_sha} ${first.tree} ${base}`,
  );
  expect((await gate.refusal(...committing(early, TOPIC))).code).toBe("BASE_MOVED");
  expect((await gate.call(...rebasing(early))).base_head).toBe(result.commit_sha);

  const second = await submit({ g: "two\n" }, { parent_task_id: first.task_id });
  const byBase = await submit({ g: "two\n" }, { base_head: result.commit_sha });
  expect([second.base_head, listed(second.files), byBase.tree]).toEqual([
    result.commit_sha,
    ["modified g"],
    second.tree,
  ]);
  const revised = await submit(
    { g: "three\n" },
    { parent_task_id: second.task_id, base_head: second.base_head },
  );
  await gate.call(...committing(revised.task_id, TOPIC));
  expect(repo.git("log", "--format=%T", `${base}..fix/topic`)).toBe(`${revised.tree}\n${first.tree}`);
  expect(theirs()).toEqual(before);
  repo.git("fsck", "--strict");
});

test("a branch that is in use, elsewhere or misnamed is refused", async () => {
  const { repo, gate } = await openWork();
  repo.git("branch", "old");
  repo.commit({ later: "" });
  const id = await gate.propose({ f: "new\n" });
  repo.git("worktree", "add", "-b", "linked", join(repo.outside, "linked"));
  repo.git("symbolic-ref", "refs/heads/alias", "refs/heads/main");
  for (const branch of ["rebasing", "free"]) repo.git("branch", branch);
  repo.write({ ".git/worktrees/linked/rebase-merge/head-name": "refs/heads/rebasing\n" });
  const refused = {
    WORKSPACE_PRECONDITION_FAILED: ["main", "MAIN", "linked", "rebasing"],
    BASE_MOVED: ["old"],
    INVALID_ARGUMENT: [
      "alias",
      "old/sub",
      "OLD",
      "HEAD",
      "-f",
      "a b",
      "a..b",
      "a\nb",
      "a\0",
      "refs/heads/x",
      "@{-1}",
    ],
  };
  for (const [code, names] of Object.entries(refused)) {
    for (const branch of names)
      expect((await gate.refusal(...committing(id, { branch }))).code, branch).toBe(code);
  }
  expect((await gate.call(...committing(id, { branch: "free" }))).commit_sha).toBe(
    repo.git("rev-parse", "free"),
  );
});

test("every gate holds for a branch, and the approval names it and the owner's files", async () => {
  const { repo, gate, submit } = await openWork({
    require_pass: true,
    approval: "human",
    validation: nodeProfile(""),
  });
  repo.write({ g: lines({ 1: "mine" }) });
  const { task_id, tree } = await submit({ f: "new\n" }, AT);
  const refusal = (extra = {}) =>
    gate.refusal(...committing(task_id, { ...TOPIC, ...WITH_UNCOMMITTED, ...extra }));
  expect((await refusal({ confirmation: "APPLY" })).code).toBe("CONFIRMATION_REQUIRED");
  expect((await refusal({ include_uncommitted: false })).details.paths).toEqual(["g"]);
  expect((await refusal()).code).toBe("VALIDATION_REQUIRED");
  await gate.validate(task_id);
  const { request_id } = (await refusal()).details;

  const approval = approvals.first(gate.db, { id: request_id })!;
  expect(approval.content).toMatchObject({ tree, branch: "fix/topic", uncommitted: ["g"] });
  approvals.update(gate.db, { state: "approved" }, { id: request_id });
  expect((await refusal({ branch: "another" })).code).toBe("APPROVAL_REQUIRED");
  await gate.call(...committing(task_id, { ...TOPIC, ...WITH_UNCOMMITTED }));
  expect(repo.git("rev-parse", "fix/topic^{tree}")).toBe(tree);
});

test("a file that a filter would encrypt is not committed to a branch in the clear", async () => {
  const { gate } = await openWork({}, undefined, { config: { "filter.cipher.clean": "tr a-z n-za-m" } });
  const id = await gate.propose({ ".gitattributes": "*.secret filter=cipher\n", "a.secret": "plain\n" });
  expect((await gate.refusal(...committing(id, TOPIC))).details.paths).toEqual(["a.secret"]);
});

test("an applied proposal can go to a branch, and then out of the checkout", async () => {
  const { gate, status } = await openWork();
  const id = await gate.propose({ f: "new\n" });
  await gate.apply(id);
  expect((await gate.call(...committing(id, TOPIC))).warning).toContain("REVERT");
  await gate.revert(id);
  expect(status()).toBe("");
});

test("COMMIT warns when the branch is not the one that the proposal was made on", async () => {
  const { repo, gate } = await openWork();
  const id = await gate.propose({ f: "new\n" });
  repo.git("switch", "-c", "other");
  await gate.apply(id);
  expect(await gate.commit(id)).toMatchObject({
    branch: "other",
    warning: expect.stringMatching(/main.*other/),
  });
});

test("the next step for a child of a branch's commit is that branch, and no rebase", async () => {
  const { gate } = await openWork();
  const parent_task_id = await gate.propose({ f: "first\n" });
  await gate.call(...committing(parent_task_id, { branch: "side" }));
  const id = await gate.propose({ g: "second\n" }, { parent_task_id });
  expect((await gate.cli(["show", id])).stderr).toMatch(/^Next: patchgate commit \w+ .*--branch side$/m);
});
