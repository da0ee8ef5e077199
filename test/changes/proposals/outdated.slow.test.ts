import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runs } from "../../../src/base/db/runs.ts";
import { createSite, nodeProfile, openGate, until } from "../../support/gate.ts";
import { createRepo, scratch } from "../../support/repo.ts";

const step = (name, script) => ({ name, argv: [process.execPath, "-e", script] });

test("a PASS whose inputs have changed is shown as outdated, and does not open the way to APPLY", async () => {
  const repo = createRepo({ "f.txt": "a\nb\nc\n", ".gitignore": "local.cfg\n" });
  repo.write({ "local.cfg": "0" });
  const validation = nodeProfile("process.exit(Number(fs.readFileSync('local.cfg')))");
  const gate = await openGate(repo, { validation, require_pass: true, worktrees: { copy: ["local.cfg"] } });
  const id = await gate.submit();
  expect(await gate.validate(id)).not.toHaveProperty("outdated");
  repo.write({ "local.cfg": "1" });
  expect((await gate.result(id)).validation).toMatchObject({
    status: "PASS",
    outdated: [expect.stringContaining("local.cfg")],
  });
  expect(await gate.refusedApply(id)).toMatchObject({
    code: "VALIDATION_REQUIRED",
    message: expect.stringContaining("outdated"),
  });
  const { findings } = await gate.call("audit_task", { task_id: id });
  expect(findings.map(({ rule }) => rule)).toEqual(["not_validated"]);
  expect((await gate.validate(id)).status).toBe("FAIL");

  repo.write({ "local.cfg": "0" });
  expect((await gate.validate(id)).status).toBe("PASS");
  // As an earlier version wrote its keys.
  for (const run of runs.all(gate.db, ""))
    runs.update(gate.db, { key: run.key.replace(/\..*/, "") }, { id: run.id });
  expect((await gate.result(id)).validation.outdated).toEqual(["the version of Patchgate"]);
  expect((await gate.refusedApply(id)).code).toBe("VALIDATION_REQUIRED");
});

test.each([false, true])(
  "a process that inherits another locale never reuses a verdict (require_pass: %s)",
  async (require_pass) => {
    const site = createSite(createRepo(), { validation: nodeProfile(""), require_pass });
    const [server, terminal] = await Promise.all(
      ["C", "POSIX"].map((LANG) => site.connect({ env: { LANG } })),
    );
    const id = await server.submit();
    await server.validate(id);
    expect("outdated" in (await terminal.result(id)).validation).toBe(require_pass);
    expect(await terminal.validate(id)).not.toHaveProperty("reused");
    expect(await server.validate(id)).toMatchObject({ status: "PASS", reused: true });
  },
);

test("whoever polls a run whose inputs change meanwhile gets its end, marked as outdated", async () => {
  const repo = createRepo();
  repo.write({ "local.cfg": "0" });
  const [started, go] = ["started", "go"].map((name) => join(scratch(), name));
  const validation = nodeProfile(
    `fs.writeFileSync(${JSON.stringify(started)}, ""); setInterval(() => fs.existsSync(${JSON.stringify(go)}) && process.exit(), 20)`,
  );
  const gate = await openGate(repo, { validation, sandbox: "off", worktrees: { copy: ["local.cfg"] } });
  const id = await gate.submit();
  await gate.call("validate_controlled_patch", { patch_task_id: id, wait_seconds: 0 });
  await until(() => existsSync(started));
  repo.write({ "local.cfg": "1" });
  writeFileSync(go, "");
  expect(await gate.validate(id)).toHaveProperty("outdated");
  expect(await gate.validate(id)).not.toHaveProperty("outdated");
});

test("the base is compared at the same step, whichever hit the cache, and a rerun trusts nothing", async () => {
  const repo = createRepo({ lock: "1", "lint.txt": "0", "install.txt": "0" });
  const count = join(scratch(), "count");
  const exitAs = (file) => `process.exit(Number(fs.readFileSync("${file}")))`;
  const validation = {
    preparation: [
      step(
        "install",
        `fs.mkdirSync("deps"); fs.appendFileSync(${JSON.stringify(count)}, "x"); ${exitAs("install.txt")}`,
      ),
    ],
    validation: [step("lint", exitAs("lint.txt")), step("test", "process.exit(1)")],
    cache: { outputs: ["deps"], key_files: ["lock"] },
  };
  const gate = await openGate(repo, { validation, sandbox: "off" });
  const check = async (files, extra = {}) => {
    const id = await gate.propose(files);
    const { preparation_cache } = await gate.validate(id, extra);
    const onBase = async () => (await gate.result(id)).validation.base_check;
    await until(async () => (await onBase()).state !== "running");
    return [preparation_cache, (await onBase()).message, readFileSync(count).length];
  };
  expect(await check({ "a.md": "a" })).toEqual([
    "miss",
    'Step "test" also fails on the untouched base. It may still hide a new failure.',
    2,
  ]);
  expect(await check({ lock: "2", "lint.txt": "1" })).toEqual([
    "miss",
    'Step "lint" passes on the untouched base.',
    4,
  ]);
  expect(await check({ "a.md": "a" }, { rerun: true })).toEqual([
    "miss",
    'Step "test" also fails on the untouched base. It may still hide a new failure.',
    6,
  ]);
  expect(await check({ "lint.txt": "1" })).toEqual(["hit", 'Step "lint" passes on the untouched base.', 6]);
  expect(await check({ "install.txt": "1" })).toEqual([
    "miss",
    'Step "install" passes on the untouched base.',
    9,
  ]);
});

test("a proposal on uncommitted changes is compared with those, and not with HEAD", async () => {
  const repo = createRepo({ code: "0" });
  const validation = nodeProfile("process.exit(Number(fs.readFileSync('code')))");
  const gate = createSite(repo, { validation, sandbox: "off" }).open();
  repo.write({ code: "1" });
  const id = await gate.propose({ "a.md": "a" }, { at: "work_tree" });
  await gate.validate(id);
  const onBase = async () => (await gate.result(id)).validation.base_check;
  await until(async () => (await onBase()).state !== "running");
  expect(await onBase()).toEqual({
    state: "done",
    same_step_fails: true,
    message:
      'Step "step 1" also fails on the base with only the uncommitted changes. It may still hide a new failure.',
  });
});
