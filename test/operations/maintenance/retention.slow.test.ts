import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repositoryHome, storeTarget } from "../../../src/base/git/private-store.ts";
import { gitText } from "../../../src/base/git/run.ts";
import { createSite, nodeProfile, openGate, until } from "../../support/gate.ts";
import { RECYCLES, createRepo } from "../../support/repo.ts";

const DAY = 86_400_000;

/** Three proposals: one validated and old, one applied and old, one new. */
async function aged() {
  const gate = await openGate(
    createRepo(),
    { validation: nodeProfile("console.log('ran')") },
    { retention_days: 7 },
  );
  const old = await gate.propose({ old: "" });
  await gate.validate(old);
  const applied = await gate.submit();
  await gate.apply(applied);
  gate.db.run("UPDATE tasks SET updated_at = ?", Date.now() - 8 * DAY);
  const recent = await gate.propose({ recent: "" });
  const store = storeTarget(repositoryHome(gate.stateDir, gate.repo.root));
  const refs = async () =>
    (await gitText(store, ["for-each-ref", "--format=%(refname:lstrip=2)"])).split("\n");
  const ids = async () => (await gate.call("list_tasks")).tasks.map(({ task_id }) => task_id);
  return { gate, old, applied, recent, refs, ids };
}

test("gc prunes old tasks with their logs and refs, and never an applied proposal", async () => {
  const { gate, old, applied, recent, refs, ids } = await aged();
  const untouched = gate.repo.fingerprint();
  expect((await gate.cli(["gc", "--dry-run"])).stdout).toContain("Would prune 1 task older than 7 days");
  expect(await ids()).toEqual([recent, applied, old]);

  const { before, after, ...rest } = JSON.parse((await gate.cli(["gc", "--json"])).stdout);
  expect(rest).toMatchObject({ pruned_tasks: 1, problems: [] });
  expect([before.worktrees > 0, after.worktrees]).toEqual([RECYCLES, 0]);
  expect([await ids(), await refs()]).toEqual([[recent, applied], [recent, applied].toSorted()]);
  expect(readdirSync(join(gate.stateDir, "logs"))).toEqual([]);
  expect(gate.repo.fingerprint()).toEqual(untouched);

  expect((await gate.validate(recent)).status).toBe("PASS");
  await gate.commit(applied);
});

test("a call prunes by itself once a day", async () => {
  const { gate, old, ids } = await aged();
  expect(await ids()).toContain(old);
  gate.db.run("UPDATE marks SET at = ?", Date.now() - 2 * DAY);
  await gate.submit();
  expect(await ids()).not.toContain(old);
});

test.each(["head", "work_tree"])(
  "verdicts that another proposal reuses outlive their task (at %s)",
  async (at) => {
    const validation = nodeProfile("console.log('ran'); process.exit(Number(fs.existsSync('bad')))");
    const gate = createSite(
      createRepo(),
      { validation, sandbox: "off", require_pass: true },
      { retention_days: 7 },
    ).open();
    if (at === "work_tree") gate.repo.write({ "f.txt": "mine\n" });
    const propose = (files) => gate.propose(files, { at });
    const onBase = async (id) => (await gate.result(id)).validation.base_check;
    const old = [await propose({ good: "" }), await propose({ bad: "1" })];
    for (const id of old) await gate.validate(id);
    await until(async () => (await onBase(old[1])).state === "done");
    const [passing, failing] = [await propose({ good: "" }), await propose({ bad: "2" })];
    expect(await gate.validate(passing)).toMatchObject({ status: "PASS", reused: true });
    await gate.validate(failing);
    await until(async () => (await onBase(failing)).state === "done");

    for (const id of old)
      gate.db.run("UPDATE tasks SET updated_at = ? WHERE id = ?", Date.now() - 8 * DAY, id);
    expect(JSON.parse((await gate.cli(["gc", "--json"])).stdout).pruned_tasks).toBe(2);
    expect(await onBase(failing)).toMatchObject({ state: "done", same_step_fails: false });
    expect(JSON.stringify(await gate.result(passing, { view: "log" }))).toContain("ran");
    expect((await gate.apply(passing)).applied).toBe(true);
  },
);

test("a base that git has pruned is explained, and nothing is deleted", async () => {
  const repo = createRepo();
  repo.commit({ "f.txt": "a\nb\nc\n", other: "" });
  const gate = await openGate(repo, { validation: nodeProfile("") });
  const id = await gate.submit();
  repo.git("commit", "--amend", "-m", "Rewritten");
  repo.git("reflog", "expire", "--expire=now", "--all");
  repo.git("prune");

  const error = await gate.refusal("rebase_controlled_patch", { patch_task_id: id });
  expect([error.message, error.hint]).toEqual([
    expect.stringContaining("pruned"),
    expect.stringContaining("submit the change again"),
  ]);
  await gate.cli(["gc"]);
  const again = await gate.cli(["submit", "--json"], {
    input: (await gate.cli(["show", id, "--patch"])).stdout,
  });
  expect(JSON.parse(again.stdout).files).toMatchObject([{ path: "f.txt" }]);
});
