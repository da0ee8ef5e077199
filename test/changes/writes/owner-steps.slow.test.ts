import { chmodSync, rmSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { describeApproval } from "../../../src/changes/approvals/summary.ts";
import { pendingApprovals } from "../../../src/base/db/approvals.ts";
import { checkoutOf } from "../../support/victim.ts";
import { openPage } from "../approvals/support.ts";
import { applyApproved, applying, approve, steps } from "./steps-support.ts";
import { AT, committing, lines, openWork, rebasing } from "./support.ts";

const FILES = { a: lines(), b: "b\n", "dir/c": "c\n", "dir/sub/d": "d\n", "logo.png": "\0png" };
const WORD = { approval: "word" };

async function open(policy = {}, files = {}, options = {}) {
  const work = await openWork({ ...WORD, ...policy }, { ...FILES, ...files }, options);
  const propose = (text, changed?, extra = {}) =>
    work.submit(changed, { owner_steps: steps(text), ...extra });
  return { ...work, propose };
}

test.each([
  ["a>src/a logo.png> dir>lib +b +run.sh", { "src/a": lines({ 2: "two" }), "run.sh": "true\n" }],
  ["a>A dir>Dir", undefined],
  ["a>b b>a", { b: lines({ 2: "two" }) }],
  ["a>a/index b>", { "b/new": "new\n" }],
  ["dir/c> dir/sub/d>dir", undefined],
  ["b> a>b", { a: "another\n" }],
])("%s is one APPLY, one REVERT and one commit", async (text, changed) => {
  const { repo, gate, propose, status } = await open();
  chmodSync(repo.path("a"), 0o600);
  const [before, whole] = [checkoutOf(repo), repo.fingerprint()];
  const { task_id, tree } = await propose(text, changed);
  expect(repo.fingerprint()).toEqual(whole);

  await applyApproved(gate, task_id);
  await gate.revert(task_id);
  expect(checkoutOf(repo)).toEqual(before);

  await applyApproved(gate, task_id);
  const moved = steps(text).find(({ path }) => path === "a");
  if (moved) expect(statSync(repo.path(moved.to)).mode & 0o777).toBe(0o600);
  await gate.commit(task_id);
  expect([repo.git("rev-parse", "HEAD^{tree}"), status(), repo.git("clean", "-nd")]).toEqual([tree, "", ""]);
});

test("reads see the final tree, the diff has only the edits, and git sees the rename", async () => {
  const { repo, gate, propose } = await open();
  const { task_id, files, owner_steps } = await propose("a>x logo.png>", { x: lines({ 2: "two" }) });
  expect([files, owner_steps]).toEqual([
    [{ path: "x", status: "modified", additions: 1, deletions: 1 }],
    steps("logo.png> a>x"),
  ]);
  expect((await gate.result(task_id)).output).toMatch(/^diff --git a\/x b\/x\n[^]*-2\n\+two\n 3\n 4\n 5\n$/);
  const found = await gate.call("search_workspace", { workspace_id: "app", at: task_id, query: "two" });
  expect(JSON.stringify(found)).toContain('"x"');

  const toBranch = committing(task_id, { branch: "side" });
  await approve(gate, ...toBranch);
  await gate.call(...toBranch);
  expect(repo.git("show", "--format=", "--name-status", "-M", "side")).toMatch(/^D\tlogo.png\nR\d+\ta\tx$/);
});

test("only a person makes the steps, and sees them apart from the diff", async () => {
  const { repo, gate, propose } = await open();
  const { task_id } = await propose("b> a>x");
  for (const call of [applying(task_id), committing(task_id, { branch: "side" })])
    expect((await gate.refusal(...call)).code).toBe("APPROVAL_REQUIRED");
  const context: any = { db: gate.db, config: gate.engine().config().config };
  expect(describeApproval(context, pendingApprovals(gate.db)[0]).join("\n")).toContain(
    ":\n  delete b\n  move a to x\n",
  );

  const piped = await gate.cli(["apply", task_id], { input: "APPLY\n" });
  expect(piped.stderr).toMatch(/only you can make:\n {2}delete b\n[^]*APPROVAL_REQUIRED/);
  expect((await gate.cli(["show", task_id, "--deleted", "b"])).stdout).toBe("b\n");
  expect(repo.read("b")).toBe("b\n");
});

test("a step is refused for a file with uncommitted changes, or onto an untracked one", async () => {
  const { repo, gate, propose } = await open();
  const { task_id } = await propose("a>");
  repo.write({ a: "mine\n", notes: "mine\n" });
  expect((await gate.refusedApply(task_id)).code).toBe("WORKTREE_DIRTY");
  for (const [text, extra] of [["a>"], ["a>x", AT], ["+a", AT], ["b>notes"]] as any) {
    const { details } = await gate.refusedSubmit({ owner_steps: steps(text), ...extra });
    expect(details.problems, text).toMatchObject([{ rule: "uncommitted" }]);
  }
});

test("a folder gives way to a file only if nothing of the owner's is in it", async () => {
  const { repo, gate, propose } = await open();
  const { task_id } = await propose("dir> a>a/index", { dir: "file\n" });
  repo.write({ "dir/sub/notes": "mine\n" });
  expect((await gate.refusedApply(task_id)).details.paths).toEqual(["dir/sub/notes"]);
  rmSync(repo.path("dir/sub/notes"));
  await applyApproved(gate, task_id);
  repo.write({ "a/notes": "mine\n" });
  expect((await gate.refusedRevert(task_id)).details.paths).toEqual(["a/notes"]);
});

test("a rejected diff is proposed by the call that its refusal gives", async () => {
  const { repo, gate } = await open();
  repo.git("mv", "a", "x");
  repo.git("rm", "-q", "logo.png");
  repo.write({ x: lines({ 2: "two" }) });
  repo.git("add", "--all");
  const [tree, diff] = [repo.git("write-tree"), repo.raw("diff", "--cached", "-M").toString()];
  repo.git("reset", "-q", "--hard");

  const { code, next } = await gate.refusedSubmit({ diff, title: "Move a" });
  expect([code, next]).toMatchObject([
    "PATCH_REJECTED",
    [{ arguments: { title: "Move a", owner_steps: steps("logo.png> a>x") } }],
  ]);
  expect(next[0].arguments).not.toHaveProperty("diff");
  expect((await gate.call(next[0].operation, next[0].arguments)).tree).toBe(tree);

  const command =
    /Run `patchgate (.*?)`/.exec((await gate.cli(["submit"], { input: diff })).stderr)?.[1] ?? "";
  expect(JSON.parse((await gate.cli([...command.split(" "), "--json"])).stdout).tree).toBe(tree);
});

test("revisions carry the steps, and ask a person only for new ones", async () => {
  const { repo, gate, propose, submit, read } = await open();
  const before = checkoutOf(repo);
  const first = await propose("a>x b>", { added: "1\n" });
  await applyApproved(gate, first.task_id);

  const edited = await submit({ x: lines({ 2: "two" }) }, { parent_task_id: first.task_id });
  expect(edited.owner_steps).toEqual(first.owner_steps);
  await gate.apply(edited.task_id);

  const again = await propose("x>y added>moved +y", undefined, { parent_task_id: edited.task_id });
  expect(again.owner_steps).toEqual(steps("b> a>y +y"));
  await applyApproved(gate, again.task_id);
  expect(["a", "x", "y", "added", "moved"].map(read)).toEqual([null, null, lines({ 2: "two" }), null, "1\n"]);

  const without = await submit(undefined, { parent_task_id: again.task_id, drop_paths: ["y"] });
  expect(without.owner_steps).toEqual(steps("b>"));
  await gate.apply(without.task_id);
  expect(["a", "y"].map(read)).toEqual([lines(), null]);
  await gate.revert(without.task_id);
  expect(checkoutOf(repo)).toEqual(before);
});

test("a rebase follows HEAD's edit of a moved file, and conflicts with that of a deleted one", async () => {
  const { repo, gate, propose } = await open();
  const [moving, deleting] = [await propose("a>x"), await propose("a>")];
  repo.commit({ a: lines({ 1: "one" }) });
  expect((await gate.refusal(...rebasing(deleting.task_id))).code).toBe("PATCH_DOES_NOT_APPLY");
  const rebased = await gate.call(...rebasing(moving.task_id));
  expect([rebased.owner_steps, rebased.files]).toEqual([steps("a>x"), []]);
  await applyApproved(gate, rebased.task_id);
  expect(repo.read("x")).toBe(lines({ 1: "one" }));
});

test("the owner's work in a moved folder outlasts a REVERT", async () => {
  const { repo, gate, propose, read } = await open();
  const { task_id } = await propose("a>x dir>lib");
  await applyApproved(gate, task_id);
  repo.write({ x: lines({ 9: "mine" }), "lib/notes": "mine\n" });
  repo.git("add", "--intent-to-add", "lib/notes");
  expect((await gate.refusedRevert(task_id)).code).toBe("WORKTREE_DIRTY");
  await gate.revert((await gate.call(...rebasing(task_id, AT))).task_id);
  expect(["a", "x", "lib/notes", "dir/c"].map(read)).toEqual([lines({ 9: "mine" }), null, "mine\n", "c\n"]);
});

test.each(["a>b b>a", "a>b b>x", "b> a>b"])(
  "once the owner edits a file of %s, REVERT leaves those moves",
  async (text) => {
    const { repo, gate, propose, read } = await open();
    const { task_id } = await propose(text, { "dir/c": "changed\n" });
    await applyApproved(gate, task_id);
    repo.write({ b: lines({ 9: "mine" }) });
    const moved = ["a", "b", "x"].map(read);
    const rebased = await gate.call(...rebasing(task_id, AT));
    expect([rebased.owner_steps, rebased.files.map(({ path }) => path)]).toEqual([undefined, ["dir/c"]]);
    await gate.revert(rebased.task_id);
    expect(["a", "b", "x", "dir/c"].map(read)).toEqual([...moved, "c\n"]);
  },
);

test.each([
  [["a"], undefined],
  [["a", "b"], steps("a>b b>a")],
])("a swap is proposed again only if the owner undid all of it: %o", async (restored, expected) => {
  const { repo, gate, propose } = await open();
  const { task_id } = await propose("a>b b>a");
  await applyApproved(gate, task_id);
  repo.git("restore", ...restored);
  const rebased = await gate.call(...rebasing(task_id, AT));
  expect([rebased.owner_steps, rebased.files]).toEqual([expected, []]);
});

test.each([
  ["", "x"],
  ["x>y", "y"],
])("a revision (%s) does not replace a moved file that the owner has edited since", async (text, path) => {
  const { repo, gate, propose, read } = await open();
  const first = await propose("a>x");
  await applyApproved(gate, first.task_id);
  const second = await propose(text, { [path]: lines({ 2: "two" }) }, { parent_task_id: first.task_id });
  repo.write({ x: lines({ 9: "mine" }) });
  const { code, next } = await gate.refusal(...applying(second.task_id));
  expect([code, read("x")]).toEqual(["WORKTREE_DIRTY", lines({ 9: "mine" })]);
  const { task_id } = await gate.call(next[0].operation, next[0].arguments);
  await (text ? applyApproved(gate, task_id) : gate.apply(task_id));
  expect(read(path)).toBe(lines({ 2: "two", 9: "mine" }));
});

test("a later revision that deletes an edited file shows the applied lines that go", async () => {
  const { gate, propose, submit } = await open();
  const first = await submit({ a: lines({ 2: "two" }) });
  await gate.apply(first.task_id);
  const { task_id } = await propose("a> b>", undefined, { parent_task_id: first.task_id });
  const { files } = await openPage(gate).read("changes-since-applied", task_id);
  expect(files).toMatchObject([{ path: "a", status: "removed", patch: expect.stringContaining("-two\n") }]);
});

test("a move does not bring back a file that the owner has removed", async () => {
  const { repo, gate, propose, read } = await open();
  const { task_id } = await propose("a>x");
  rmSync(repo.path("a"));
  expect([(await gate.refusal(...applying(task_id))).code, read("x")]).toEqual(["WORKTREE_DIRTY", null]);
  await expect(propose("a>y")).rejects.toThrow(/uncommitted/);
});

test("a further move conflicts once the owner has restored the file's old name", async () => {
  const { repo, gate, propose } = await open();
  const first = await propose("a>x", { added: "new\n" });
  await applyApproved(gate, first.task_id);
  const second = await propose("x>added added>x", undefined, { parent_task_id: first.task_id });
  repo.git("restore", "a");
  expect((await gate.refusal(...rebasing(second.task_id, AT))).message).toMatch(/"x".*both changed/);
});

test("a swap stays a swap when it is rebased onto a commit of the move before it", async () => {
  const { gate, propose } = await open();
  const first = await propose("a>x");
  const second = await propose("x>b b>x", undefined, { parent_task_id: first.task_id });
  const commit = committing(first.task_id, { branch: "side" });
  await approve(gate, ...commit);
  await gate.call(...commit);
  const rebased = await gate.call(...rebasing(second.task_id));
  expect([rebased.owner_steps, rebased.files]).toEqual([steps("b>x x>b"), []]);
});

test.each([{}, { b: "mine\n" }])(
  "the owner's chmod outlasts a later revision, beside the edits %o",
  async (edits) => {
    const { repo, gate, submit } = await open();
    const first = await submit({ a: lines({ 2: "two" }), b: "new\n" });
    await gate.apply(first.task_id);
    repo.write(edits);
    const second = await submit({ a: lines({ 2: "TWO" }) }, { parent_task_id: first.task_id, ...AT });
    chmodSync(repo.path("a"), 0o755);
    const { next } = await gate.refusal(...applying(second.task_id));
    await gate.apply((await gate.call(next[0].operation, next[0].arguments)).task_id);
    expect([repo.read("a"), statSync(repo.path("a")).mode & 0o777]).toEqual([lines({ 2: "TWO" }), 0o755]);
  },
);

test("lines that a filter hides move with their file, and stop its deletion or a move out of the filter", async () => {
  const config = { "filter.strip.clean": "sed /^output/d" };
  const { repo, gate, propose } = await open(
    {},
    { ".gitattributes": "*.nb filter=strip\n", "a.nb": lines() },
    { config },
  );
  repo.write({ "a.nb": `${lines()}output\n` });
  repo.git("add", "a.nb");
  for (const text of ["a.nb>", "a.nb>a.txt"]) {
    const refused = (await propose(text)).task_id;
    await approve(gate, ...applying(refused));
    expect((await gate.refusedApply(refused)).message).toContain("filter");
  }

  const { task_id } = await propose("a.nb>b.nb");
  await applyApproved(gate, task_id);
  expect(repo.read("b.nb")).toBe(`${lines()}output\n`);
  await gate.revert(task_id);
  await applyApproved(gate, (await propose("a.nb>b.nb", { "b.nb": lines({ 1: "one" }) })).task_id);
  expect(repo.read("b.nb")).toBe(`${lines({ 1: "one" })}output\n`);
});

test("steps that the owner commits by hand close the proposal", async () => {
  const { repo, gate, propose } = await open();
  const { task_id } = await propose("+a");
  await applyApproved(gate, task_id);
  repo.git("commit", "-qam", "By hand");
  expect((await gate.result(task_id)).proposal_state).toBe("committed");
});

test("where git ignores the executable bit, steps and the owner's work are committed with their modes", async () => {
  const { repo, gate, propose, status } = await open({}, { tool: { text: "x\n", executable: true } });
  repo.git("config", "core.fileMode", "false");
  repo.write({ b: "mine\n" });
  const { task_id, tree } = await propose("+a tool>bin/tool dir>dir2 logo.png>logo.png/x", undefined, AT);
  await applyApproved(gate, task_id);
  await gate.call(...committing(task_id, { include_uncommitted: true }));
  expect([repo.git("rev-parse", "HEAD^{tree}"), status()]).toEqual([tree, ""]);
});
