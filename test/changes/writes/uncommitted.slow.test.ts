import { chmodSync, readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { scripted, withAgent } from "../../agents/supervision/support.ts";
import { nodeProfile } from "../../support/gate.ts";
import { checkoutOf, crash } from "../../support/victim.ts";
import { AT, committing, lines, listed, openWork, rebasing, WITH_UNCOMMITTED } from "./support.ts";

test("a proposal builds on every kind of uncommitted change, and commits them only when asked", async () => {
  const validation = nodeProfile(
    "assert(fs.existsSync('moved') && !fs.existsSync('old') && !fs.existsSync('notes'))",
  );
  const files = { f: lines(), g: lines(), old: "o\n", gone: "x\n", tool: "t\n" };
  const { repo, gate, submit, status } = await openWork({ validation }, files);
  repo.git("mv", "old", "moved");
  rmSync(repo.path("gone"));
  chmodSync(repo.path("tool"), 0o755);
  repo.write({ f: lines({ 1: "mine" }), staged: Buffer.from([0, 1]), begun: "b\n", notes: "n\n" });
  repo.git("add", "staged");
  const before = repo.fingerprint();

  const made = await submit({ f: lines({ 1: "mine", 9: "model" }), begun: "b\nfinished\n" }, AT);
  expect(listed(made.files)).toEqual(["modified begun", "modified f"]);
  const uncommitted = [
    "added begun",
    "modified f",
    "deleted gone",
    "added moved",
    "deleted old",
    "added staged",
    "modified tool",
  ];
  expect(listed(made.uncommitted)).toEqual(uncommitted);
  expect(made.warnings).toMatchObject([{ rule: "untracked_left_out", path: "notes" }]);
  const id = made.task_id;
  const shown = await gate.result(id);
  expect(shown.output.match(/^\+\w.*/gm)).toEqual(["+finished", "+model"]);
  expect((await gate.validate(id)).status).toBe("PASS");
  expect(repo.fingerprint()).toEqual(before);

  await gate.apply(id);
  expect(repo.fingerprint()[".git/index"]).toBe(before[".git/index"]);
  await gate.revert(id);
  expect(repo.fingerprint()).toEqual(before);

  await gate.apply(id);
  expect((await gate.refusedCommit(id)).details.paths).toEqual(
    uncommitted.map((entry) => entry.split(" ")[1]),
  );
  repo.write({ g: "later\n" });
  expect((await gate.refusal(...committing(id, WITH_UNCOMMITTED))).details.paths).toEqual(["g"]);
  repo.write({ g: lines() });
  expect(await gate.call(...committing(id, WITH_UNCOMMITTED))).toMatchObject({ branch: "main" });
  expect([repo.git("rev-parse", "HEAD^{tree}"), status()]).toEqual([made.tree, "?? notes"]);
});

test("protected and ignored files never enter a snapshot", async () => {
  const files = { f: lines(), "a.key": "old\n", ".gitignore": "hidden\n" };
  const { repo, gate, submit, status } = await openWork({ protected_paths: ["*.key"] }, files);
  repo.write({
    f: lines({ 1: "mine" }),
    "a.key": "secret\n",
    "b.key": "secret\n",
    "c.key": "secret\n",
    hidden: "secret\n",
  });
  repo.git("add", "b.key");
  const made = await submit({ added: "new\n" }, AT);
  expect(listed(made.uncommitted)).toEqual(["modified f"]);
  expect(made.warnings).toMatchObject([
    { rule: "protected_left_out", message: expect.stringContaining("2 protected") },
  ]);
  const guess = await gate.refusedSubmit({
    edits: [{ path: "hidden", old_text: "secret", new_text: "x" }],
    ...AT,
  });
  expect(guess.details.problems).toMatchObject([{ rule: "missing_file" }]);

  await gate.apply(made.task_id);
  await gate.call(...committing(made.task_id, WITH_UNCOMMITTED));
  expect(status()).toBe(" M a.key\nA  b.key\n?? c.key");
});

test("APPLY needs only the targets to be as in the snapshot", async () => {
  const { repo, gate, submit } = await openWork();
  repo.write({ f: lines({ 1: "mine" }) });
  const { task_id } = await submit({ f: lines({ 1: "mine", 9: "model" }) }, AT);
  repo.write({ f: lines({ 1: "mine", 4: "more" }), g: "other\n" });
  expect(await gate.refusedApply(task_id)).toMatchObject({
    code: "WORKTREE_DIRTY",
    details: { paths: ["f"] },
  });
  const rebased = await gate.call(...rebasing(task_id));
  repo.write({ g: "other again\n" });
  await gate.apply(rebased.task_id);
  expect([repo.read("f"), repo.read("g")]).toEqual([
    lines({ 1: "mine", 4: "more", 9: "model" }),
    "other again\n",
  ]);
});

test("the owner's exact bytes are in the database before a file is replaced, and come back", async () => {
  const { repo, gate, submit } = await openWork({}, { f: "a\nb\n" }, { config: { "core.autocrlf": "true" } });
  const mine = "a\r\nmine\nb\r\n";
  repo.write({ f: mine });
  const { task_id } = await submit({ f: "a\nmine\nB\n" }, AT);
  await crash(gate, { match: "^rename" }, (victim) => victim.apply(task_id));
  expect(readFileSync(`${gate.stateDir}/patchgate.db`).includes(Buffer.from(mine).toString("base64"))).toBe(
    true,
  );
  await gate.apply(task_id);
  await gate.revert(task_id);
  expect(repo.read("f")).toBe(mine);
});

test("after a crash and an edit, the refusal's command brings back the uncommitted bytes", async () => {
  const { repo, gate, submit } = await openWork();
  repo.write({ f: lines({ 1: "mine" }) });
  const before = checkoutOf(repo);
  const { task_id } = await submit({ f: "model\n", g: "model\n" }, AT);
  await crash(gate, { match: "^rename", nth: 2 }, (victim) => victim.apply(task_id));
  repo.write({ f: "edited after the crash\n" });
  await gate.result(task_id);
  const [, copy] = /cp (\S+) /.exec((await gate.refusedApply(task_id)).hint)!;
  repo.write({ f: readFileSync(copy) });
  expect((await gate.result(task_id)).recovered[0]).toContain("undone");
  expect(checkoutOf(repo)).toEqual(before);
});

test("an ordinary submit says when the owner's edits are in its way, or are what it was written for", async () => {
  const { repo, gate, submit } = await openWork();
  repo.write({ f: lines({ 1: "mine" }), untracked: "mine\n" });
  const before = repo.fingerprint();
  const { warnings } = await submit({ f: lines({ 9: "model" }), g: "model\n" });
  expect(warnings).toMatchObject([
    { rule: "uncommitted_edits", path: "f", message: expect.stringContaining("work_tree") },
  ]);
  expect(repo.fingerprint()).toEqual(before);
  for (const path of ["f", "untracked"]) {
    const edits = [{ path, old_text: "mine", new_text: "ours" }];
    expect(await gate.refusedSubmit({ edits })).toMatchObject({
      message: expect.stringContaining("on disk"),
      hint: expect.stringContaining("work_tree"),
    });
    await gate.submit({ edits, ...AT });
  }
  const nowhere = await gate.refusedSubmit({ edits: [{ path: "f", old_text: "absent", new_text: "x" }] });
  expect(nowhere.message).not.toContain("on disk");
});

test("a clean checkout gives an ordinary proposal, and an unborn one can start from its staged files", async () => {
  const clean = await openWork();
  expect(await clean.submit({ f: "new\n" }, AT)).not.toHaveProperty("uncommitted");

  const { repo, gate, status } = await openWork({}, null);
  repo.write({ first: "1\n" });
  repo.git("add", "first");
  const id = await gate.propose({ first: "1\n2\n" }, AT);
  await gate.apply(id);
  await gate.call(...committing(id, WITH_UNCOMMITTED));
  expect([repo.git("show", "HEAD:first"), status()]).toEqual(["1\n2", ""]);
});

test("an intent-to-add entry stops neither REVERT nor COMMIT", async () => {
  const { repo, gate, status } = await openWork();
  const id = await gate.propose({ added: "new\n" });
  repo.write({ mine: "later\n" });
  repo.git("add", "-N", "mine");
  for (const finish of [gate.revert, gate.commit]) {
    await gate.apply(id);
    repo.git("add", "-N", "added");
    await finish(id);
    expect(status()).toBe(" A mine");
  }
});

test("an agent can finish what the owner started", async () => {
  const gate = await withAgent(scripted(`fs.appendFileSync("g.txt", "agent\\n")`));
  const { repo } = gate;
  repo.git("mv", "f.txt", "g.txt");
  repo.write({ "g.txt": "mine\n" });
  const { task_id, files, uncommitted } = await gate.result(await gate.generate("Finish it.", AT));
  expect([listed(files), listed(uncommitted)]).toEqual([
    ["modified g.txt"],
    ["deleted f.txt", "added g.txt"],
  ]);
  await gate.apply(task_id);
  expect(repo.read("g.txt")).toBe("mine\nagent\n");
  await gate.revert(task_id);
  expect(repo.read("g.txt")).toBe("mine\n");
});
