import { expect, test } from "vitest";
import { callOperation } from "../../src/operations/call.ts";
import { closeEngine } from "../../src/operations/engine.ts";
import { numbered, openBoth, openPage } from "../changes/approvals/support.ts";
import { createRepo } from "../support/repo.ts";

const changedLines = ({ files }) => files.flatMap(({ patch }) => patch.match(/^[+-](?![+-]{2} ).*/gm));

test("since its parent, a proposal shows nobody else's commit", async () => {
  const gate = openBoth(createRepo({ "f.txt": numbered(30) }));
  const { page, repo, apply, commit } = gate;
  const sinceParent = async (id) => changedLines(await page.read("changes-since-parent", id));
  const first = await gate.propose({ "f.txt": numbered(30, { 5: "five\n" }) });
  repo.commit({ "f.txt": numbered(30, { 25: "theirs\n" }) });
  const rebased = (await page.send("rebase_controlled_patch", { patch_task_id: first })).task_id;
  expect(await sinceParent(rebased)).toEqual([]);

  const child = await gate.propose(
    { "f.txt": numbered(30, { 5: "V\n", 25: "theirs\n" }) },
    { parent_task_id: rebased },
  );
  expect(await sinceParent(child)).toEqual(["-five", "+V"]);
  await apply(rebased);
  await commit(rebased);
  const theirs = { 5: "five\n", 15: "more\n", 25: "theirs\n" };
  repo.commit({ "f.txt": numbered(30, theirs) });
  expect(
    await sinceParent((await page.send("rebase_controlled_patch", { patch_task_id: child })).task_id),
  ).toEqual([]);
  const next = await gate.propose(
    { "f.txt": numbered(30, { ...theirs, 1: "one\n" }) },
    { parent_task_id: rebased },
  );
  expect(await sinceParent(next)).toEqual(["-1", "+one"]);
});

test("an applied proposal that was edited can take in the edits, or be closed", async () => {
  const { page, submit, apply, repo } = openBoth();
  const id = await submit();
  await apply(id);
  expect(await page.actions(id)).not.toContain("discard");
  repo.write({ "f.txt": "a\nB\nc\nmine\n" });
  const { proposal, obstacles, actions } = await page.read("task", id);
  expect(proposal.edited).toEqual(["f.txt"]);
  expect(obstacles.revert.message).toContain("edited since the APPLY: f.txt");
  expect(obstacles.commit.hint).toContain("Use Take in my edits");
  expect(actions.map(({ name }) => name)).toEqual(expect.arrayContaining(["take_in", "discard"]));

  const { task_id } = await page.send("rebase_controlled_patch", { patch_task_id: id, at: "work_tree" });
  await page.write("commit", task_id, { message: "Both", include_uncommitted: true });
  expect(repo.git("show", "HEAD:f.txt")).toBe("a\nB\nc\nmine");

  const other = await submit({ edits: [{ path: "g.txt", content: "g\n" }] });
  await apply(other);
  repo.commit({ "g.txt": "by hand\n" });
  expect(await page.actions(other)).toContain("discard");
  expect(await page.send("control_task", { task_id: other, action: "discard" })).toMatchObject({
    proposal_state: "discarded",
  });
});

test("a branch commit's approval shows the diff and the branch, and the owner's part apart", async () => {
  const gate = openBoth(createRepo({ "f.txt": "a\n", "mine.txt": "1\n" }), { approval: "human" });
  gate.repo.write({ "mine.txt": "2\n" });
  const id = await gate.propose({ "f.txt": "A\n" }, { at: "work_tree" });
  const asked = { message: "Both", branch: "topic", include_uncommitted: true };
  const args = { patch_task_id: id, confirmation: "COMMIT", ...asked };
  const { request_id } = (await gate.refusal("commit_controlled_patch", args)).details;
  const engine = gate.engine();
  const { summary, diff } = await callOperation(engine, { client: "test" }, "read_request", { request_id });
  closeEngine(engine);
  expect(summary.join("\n")).toContain(
    "Files:\n  modified f.txt +1 -1\nYour uncommitted changes, which are committed with it:\n  modified mine.txt +1 -1\nBranch: topic",
  );
  expect(changedLines({ files: [{ patch: diff }] })).toEqual(["-a", "+A"]);
  expect((await gate.page.read("request", request_id)).content).toMatchObject({
    branch: "topic",
    uncommitted: ["mine.txt"],
  });

  gate.repo.commit({ "other.txt": "x\n" });
  const { status, obstacle } = await gate.page.read("request", request_id);
  expect([status, obstacle]).toEqual(["pending", undefined]);
  expect(await gate.page.write("commit", id, asked)).toMatchObject({ branch: "topic" });
  expect(gate.repo.git("show", "topic:f.txt")).toBe("A");
});

test("the page reads any file of the proposal's tree but a protected one, and its drafts outlast it", async () => {
  const files = {
    "f.txt": "a\nb\nc\n",
    "b.txt": { text: "caf\xe9\n", encoding: "latin1" },
    ".env": "KEY=1\n",
  };
  const gate = openBoth(createRepo(files));
  const id = await gate.submit();
  const file = (path) => gate.page.read("file", `${id}:${path}`);
  expect([await file("f.txt"), await file("b.txt")]).toEqual([{ text: "a\nB\nc\n" }, { text: "caf<E9>\n" }]);
  for (const path of [".env", "../app/f.txt", "missing", "f.txt/", ""])
    expect((await file(path)).error?.code, path).toBe("INVALID_ARGUMENT");

  for (const [key, text] of [
    ["message", "Typed"],
    ["gone", "x"],
    ["gone", ""],
  ])
    await gate.page.send("save_draft", { task_id: id, key, text });
  expect((await openPage(gate).read("task", id)).drafts).toEqual({ message: "Typed" });
});
