import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import which from "which";
import { hasEnded, runs } from "../../../src/base/db/runs.ts";
import { createSite, nodeProfile, openGate, openServer, until } from "../../support/gate.ts";
import { createRepo, scratch, writeFiles } from "../../support/repo.ts";

/** A step that counts its runs, outside any sandbox. */
function counted(script = "") {
  const file = join(scratch(), "count");
  const validation = nodeProfile(`fs.appendFileSync(${JSON.stringify(file)}, "x"); ${script}`);
  return {
    policy: { validation, sandbox: "off" },
    count: () => (existsSync(file) ? readFileSync(file).length : 0),
  };
}

test("without a profile the verdict is INCOMPLETE, and CONFIGURE sets one that lasts", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  expect(await gate.validate(id)).toMatchObject({
    status: "INCOMPLETE",
    reason: "validation_profile_missing",
    steps: [],
  });
  const configure = (profile) =>
    ["configure_validation_profile", { workspace_id: "app", profile, confirmation: "CONFIGURE" }] as const;
  expect((await gate.refusal(...configure({ preparation: [], validation: [] }))).code).toBe(
    "INVALID_ARGUMENT",
  );
  const profile = { ...nodeProfile("process.exit(3)"), total_timeout_seconds: 100 };
  expect(await gate.call(...configure(profile))).toEqual({ ...profile, default_step_timeout_seconds: 600 });
  expect(await gate.open().validate(id)).toMatchObject({
    status: "FAIL",
    steps: [{ exit_code: 3 }],
  });

  gate.configure({ validation: nodeProfile("") });
  const owned = gate.open();
  expect((await owned.refusal(...configure(profile))).code).toBe("WRITE_NOT_AUTHORIZED");
  expect((await owned.validate(id)).status).toBe("PASS");
});

test.runIf(process.platform === "linux")(
  "with no sandbox and no settings, nothing runs by any route",
  async () => {
    const PATH = scratch();
    writeFiles(PATH, { git: { symlink: which.sync("git") } });
    const repo = createRepo();
    const argv = [process.execPath, "-e", `require("fs").writeFileSync("${repo.outside}/ran", "")`];
    const site = createSite(
      repo,
      { commands: { named: argv } },
      { executors: { agent: { type: "command", argv } } },
    );
    const gate = await site.connect({ env: { PATH } });
    const workspace_id = "app";
    const profile = { validation: [{ name: "mark", argv }] };
    await gate.call("configure_validation_profile", { workspace_id, profile, confirmation: "CONFIGURE" });
    const { task_id } = await gate.call("run_task", { workspace_id, instruction: "Go.", executor: "agent" });
    for (const result of [
      await gate.validate(await gate.submit()),
      await gate.attempt("run_command", { workspace_id, argv }),
      await gate.attempt("run_command", { workspace_id, command: "named" }),
      await gate.result(task_id),
    ]) {
      expect(JSON.stringify(result)).toMatch(/bwrap was not found.*install.*bubblewrap.*container/i);
    }
    expect(existsSync(`${repo.outside}/ran`)).toBe(false);
  },
);

test("a verdict is reused for the same tree and settings, unless rerun is set", async () => {
  const { policy, count } = counted();
  const gate = await openGate(createRepo(), policy);
  const id = await gate.submit();
  expect(await gate.validate(id)).not.toHaveProperty("reused");
  expect(await gate.validate(await gate.submit())).toMatchObject({ status: "PASS", reused: true });
  expect(count()).toBe(1);
  expect(await gate.validate(id, { rerun: true, wait_seconds: 0.05 })).not.toHaveProperty("reused");
  expect(count()).toBe(2);

  gate.configure({ ...policy, sandbox_allow: { env: ["MODE=strict"] } });
  expect(await gate.open().validate(id)).not.toHaveProperty("reused");
});

test("a run outlives its server, and another joins it", async () => {
  const go = join(scratch(), "go");
  const { policy, count } = counted(
    `setInterval(() => fs.existsSync(${JSON.stringify(go)}) && process.exit(), 20)`,
  );
  const first = await openServer(createRepo(), policy);
  const id = await first.submit();
  const poll = (gate) => gate.call("validate_controlled_patch", { patch_task_id: id, wait_seconds: 0 });
  await poll(first);
  await until(() => count() === 1);
  process.kill(first.pid, "SIGKILL");

  const second = await first.connect();
  const running = await poll(second);
  expect(running).toMatchObject({ ready: false, current_step: "step 1" });
  expect(running).not.toHaveProperty("status");
  writeFileSync(go, "");
  expect([(await second.validate(id)).status, count()]).toEqual(["PASS", 1]);
});

test("an INCOMPLETE that comes between two calls is reported once, and never reused", async () => {
  const { policy, count } = counted("process.kill(process.pid, 'SIGKILL')");
  const gate = await openGate(createRepo(), policy);
  const id = await gate.submit();
  await gate.call("validate_controlled_patch", { patch_task_id: id, wait_seconds: 0 });
  await until(() => runs.all(gate.db, "").every(hasEnded));
  expect([(await gate.validate(id)).reason, count()]).toEqual(["signal", 1]);
  expect([(await gate.validate(id)).reason, count()]).toEqual(["signal", 2]);
});

test.each([
  ["assert.equal(fs.readFileSync('f.txt', 'utf8'), 'a\\nb\\nc\\n')", false],
  ["process.exit(1)", true],
])("a FAIL says whether the base fails too, which is tested once: %s", async (script, same_step_fails) => {
  const { policy, count } = counted(script);
  const gate = await openGate(createRepo(), policy);
  const id = await gate.submit();
  expect((await gate.validate(id)).status).toBe("FAIL");
  await until(async () => (await gate.result(id)).validation.base_check.state !== "running");
  const other = await gate.propose({ "f.txt": "other\n" });
  await gate.validate(other);
  // Each proposal runs twice, to tell whether its failure is flaky.
  expect([(await gate.validate(other)).base_check, count()]).toMatchObject([
    { state: "done", same_step_fails },
    5,
  ]);
});
