// No write removes a line of the owner's unless the diff that they accepted removes it, and none is committed unasked.
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { AT, committing, lines, listed, openWork, rebasing, WITH_UNCOMMITTED } from "./support.ts";
import { openPage } from "../approvals/support.ts";

const follow = (gate, { operation, arguments: args }) => gate.call(operation, args);

test("a line that the owner edited stays theirs through rebases at the work tree and at head", async () => {
  const { repo, gate } = await openWork({ allow_unrelated_changes: true });
  const id = await gate.propose({ f: lines({ 2: "modle", 8: "model" }) });
  await gate.apply(id);
  const edited = lines({ 2: "mine", 8: "model" });
  repo.write({ f: edited });
  const taken = await gate.call(...rebasing(id, AT));
  expect((await gate.refusedCommit(taken.task_id)).details.paths).toEqual(["f"]);
  const onHead = await gate.call(...rebasing(taken.task_id, { at: "head" }));
  expect([onHead.proposal_state, (await gate.result(onHead.task_id)).output.match(/^\+\w+/gm)]).toEqual([
    "proposed",
    ["+model"],
  ]);

  await gate.refusedRevert(onHead.task_id);
  await gate.refusedCommit(onHead.task_id);
  await gate.refusedApply(onHead.task_id);
  await gate.call(...committing(onHead.task_id, { branch: "side" }));
  expect([repo.read("f"), repo.raw("show", "side:f").toString()]).toEqual([edited, lines({ 8: "model" })]);
  await gate.revert(taken.task_id);
  expect(repo.read("f")).toBe(lines({ 2: "mine" }));
});

test("a patch whose every line the owner edited can still be committed, as their work", async () => {
  const { repo, gate, status } = await openWork();
  const id = await gate.propose({ f: lines({ 2: "modle" }) });
  await gate.apply(id);
  repo.write({ f: lines({ 2: "mine" }) });
  const { task_id, files, proposal_state } = await gate.call(...rebasing(id, AT));
  expect([files, proposal_state]).toEqual([[], "applied"]);
  expect((await gate.refusedCommit(task_id)).next).toHaveLength(1);
  await gate.call(...committing(task_id, WITH_UNCOMMITTED));
  expect([repo.git("show", "HEAD:f"), status()]).toEqual([lines({ 2: "mine" }).trim(), ""]);
});

test("sending a created file again shows the owner's lines as removed, and REVERT brings them back", async () => {
  const { repo, gate, submit } = await openWork();
  const parent_task_id = await gate.propose({ added: "model\n" });
  await gate.apply(parent_task_id);
  const grown = `model\n${"mine\n".repeat(20)}`;
  repo.write({ added: grown });
  const { task_id, files } = await submit({ added: "again\n" }, { parent_task_id, ...AT });
  expect(files).toEqual([{ path: "added", status: "modified", additions: 1, deletions: 21 }]);
  await gate.apply(task_id);
  await gate.revert(task_id);
  expect(repo.read("added")).toBe(grown);
});

test("keeping a part leaves the owner's line in a hunk that goes", async () => {
  const { repo, gate } = await openWork();
  const id = await gate.propose({ f: lines({ 2: "modle", 4: "model" }), g: "model\n" });
  await gate.apply(id);
  repo.write({ f: lines({ 2: "mine", 4: "model" }) });
  const { task_id } = await gate.call(...rebasing(id, AT));
  const part = await openPage(gate).send("keep_part", {
    patch_task_id: task_id,
    without: [{ path: "f", hunks: [0] }],
  });
  await gate.apply(part.task_id);
  expect([repo.read("f"), repo.read("g")]).toEqual([lines({ 2: "mine" }), "model\n"]);
});

test("lines that a clean filter keeps out of git come through every write, or stop it", async () => {
  const files = { f: lines(), ".gitattributes": "* filter=strip\n" };
  const { repo, gate } = await openWork({}, files, { config: { "filter.strip.clean": "sed /^output/d" } });
  repo.write({ f: lines({ 5: "5\noutput A" }) });
  const id = await gate.propose({ f: lines({ 2: "model" }), added: "new\n" });
  await gate.apply(id);
  expect(repo.read("f")).toBe(lines({ 2: "model", 5: "5\noutput A" }));

  repo.write({ f: lines({ 2: "model", 5: "5\noutput B" }), added: "new\noutput C\n" });
  const child = await gate.propose({ f: lines({ 2: "tweak" }) }, { parent_task_id: id });
  await gate.apply(child);
  expect((await gate.refusedRevert(child)).details.paths).toEqual(["added"]);
  repo.write({ added: "new\n" });
  await gate.revert(child);
  expect(repo.read("f")).toBe(lines({ 5: "5\noutput B" }));
  expect((await gate.refusedApply(await gate.propose({ f: lines({ 5: "model" }) }))).details.paths).toEqual([
    "f",
  ]);
});

test("a commit to a branch does not record a line that the owner has removed since", async () => {
  const { repo, gate } = await openWork();
  repo.write({ g: lines({ 1: "mine", 9: "a password" }) });
  const id = await gate.propose({ f: "model\n" }, AT);
  repo.write({ g: lines({ 1: "mine" }) });
  const options = { branch: "side", ...WITH_UNCOMMITTED };
  const { next } = await gate.refusal(...committing(id, options));
  await gate.call(...committing((await follow(gate, next[0])).task_id, options));
  expect(repo.raw("show", "side:g").toString()).toBe(lines({ 1: "mine" }));
});

test("a file that a stash left unmerged is not committed until the owner has resolved it", async () => {
  const { repo, gate } = await openWork();
  repo.write({ g: "stashed\n" });
  repo.git("stash");
  repo.commit({ g: "committed\n" });
  spawnSync("git", ["stash", "pop"], { cwd: repo.root });
  const id = await gate.propose({ f: "model\n" }, AT);
  await gate.apply(id);
  for (const route of [{}, { branch: "side" }]) {
    const refusal = await gate.refusal(...committing(id, { ...route, ...WITH_UNCOMMITTED }));
    expect(refusal).toMatchObject({ code: "INDEX_DIRTY", details: { paths: ["g"] } });
  }
  repo.write({ g: "resolved\n" });
  repo.git("add", "g");
  await gate.call(...committing((await gate.call(...rebasing(id))).task_id, WITH_UNCOMMITTED));
  expect(repo.git("show", "HEAD:g")).toBe("resolved");
});

test("COMMIT does not lose a version that is only staged", async () => {
  const { repo, gate, status } = await openWork();
  repo.write({ g: "staged\n" });
  repo.git("add", "g");
  repo.write({ g: "on disk\n" });
  const id = await gate.propose({ f: "model\n" }, AT);
  await gate.apply(id);
  const refusal = await gate.refusal(...committing(id, WITH_UNCOMMITTED));
  expect(refusal).toMatchObject({ code: "INDEX_DIRTY", details: { paths: ["g"] } });
  repo.git("add", "g");
  await gate.call(...committing(id, WITH_UNCOMMITTED));
  expect(status()).toBe("");
});

test("what the owner fills into an ignored file that a proposal created reaches no diff, read or command", async () => {
  const commands = {
    show: [process.execPath, "-p", "fs.existsSync('local') && fs.readFileSync('local', 'utf8')"],
  };
  const { repo, gate } = await openWork(
    { sandbox: "off", commands },
    { f: lines(), ".gitignore": "local\n" },
  );
  const id = await gate.propose({ f: "model\n", local: "name=\n" });
  await gate.apply(id);
  expect((await gate.call(...rebasing(id, AT))).task_id).toBe(id);

  repo.write({ local: "name=private\n" });
  const run = await gate.call("run_command", {
    workspace_id: "app",
    command: "show",
    patch_task_id: id,
    ...AT,
  });
  expect((await gate.result(run.task_id)).output).toBe("false\n");
  const { task_id, files, uncommitted, warnings } = await gate.call(...rebasing(id, AT));
  expect([listed(files), uncommitted, warnings]).toMatchObject([
    ["modified f"],
    undefined,
    [{ rule: "ignored_left_out" }],
  ]);
  const edits = [{ path: "local", old_text: "private", new_text: "x" }];
  expect((await gate.refusedSubmit({ edits })).message).not.toContain("on disk");
  await gate.revert(task_id);
  expect(repo.read("local")).toBe("name=private\n");
});

test("after git add -A, a tweak and a COMMIT go through, and REVERT offers only what works", async () => {
  const { repo, gate, status } = await openWork();
  const id = await gate.propose({ f: "model\n", added: "new\n" });
  await gate.apply(id);
  repo.git("add", "-A");
  expect(await gate.refusedRevert(id)).not.toHaveProperty("next");
  const tweak = await gate.propose({ f: "tweak\n" }, { parent_task_id: id });
  await gate.apply(tweak);
  await gate.commit(tweak);
  expect([repo.git("show", "HEAD:f"), status()]).toEqual(["tweak", ""]);
});

test("an applied revision's edits follow a file that the owner has moved", async () => {
  const { repo, gate, submit } = await openWork(
    {},
    { f: lines({ 5: "long enough to be known again" }), g: "g\n" },
  );
  const start = repo.read("f");
  const parent_task_id = await gate.propose({ f: start.replace("2", "model") });
  await gate.apply(parent_task_id);
  repo.git("mv", "f", "moved");
  const { task_id } = await submit({ moved: start.replace("2", "tweak") }, { parent_task_id, ...AT });
  await gate.apply(task_id);
  await gate.revert(task_id);
  expect(repo.read("moved")).toBe(start);
});

test("taking edits in is offered only where it helps, and a file that only looks modified stops nothing", async () => {
  const files = { f: lines(), g: lines(), ".gitignore": "local\n", ".gitattributes": "g filter=strip\n" };
  const { repo, gate } = await openWork({}, files, { config: { "filter.strip.clean": "sed /^output/d" } });
  repo.write({ local: "mine\n", g: `${lines()}output\n` });
  expect(await gate.refusedApply(await gate.propose({ local: "model\n" }))).not.toHaveProperty("next");

  const id = await gate.propose({ f: "model\n" });
  repo.write({ f: "only staged\n" });
  repo.git("add", "f");
  repo.write({ f: lines() });
  expect(await gate.refusedApply(id)).not.toHaveProperty("next");
  repo.git("restore", "--staged", "f");
  await gate.apply(id);
});
