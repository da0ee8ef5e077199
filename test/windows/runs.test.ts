import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runs, updateUnfinishedRun } from "../../src/base/db/runs.ts";
import { collectGroup } from "../../src/base/process/group.ts";
import { currentProcess, identify, isAlive, pidOf } from "../../src/base/process/identity.ts";
import { nodeProfile, until } from "../support/gate.ts";
import { scratch } from "../support/repo.ts";
import { createWindowsSite, launcher, profileOf } from "./support.ts";

const FILES = { "f.txt": "a\r\nb\r\nc\r\n" };
const HOUR_AGO = Date.now() - 3_600_000;

function bystander() {
  const child = spawn(process.execPath, ["-e", "process.stdin.resume()"]);
  onTestFinished(() => void child.kill());
  return child.pid;
}

/** A script that tells its pid and waits. */
function waiter() {
  const file = join(scratch(), "pid");
  const script = `require("fs").writeFileSync(${JSON.stringify(file)}, "" + process.pid); setTimeout(() => {}, 300000)`;
  const pid = async () => {
    await until(() => existsSync(file) && readFileSync(file, "utf8") !== "");
    return Number(readFileSync(file, "utf8"));
  };
  return { script, pid };
}

test("a process that has only the pid of an earlier one is neither taken for it nor killed", async () => {
  const pid = bystander();
  expect([isAlive(currentProcess()), isAlive(`${pid}@${HOUR_AGO}`)]).toEqual([true, false]);
  await collectGroup(`${pid}@${HOUR_AGO}`);
  await collectGroup(identify(pid));
  expect(identify(pid)).toBeDefined();
});

test("a killed runner takes its step with it, and whoever has their pids next is left alone", async () => {
  const step = waiter();
  const gate = createWindowsSite(FILES, { validation: nodeProfile(step.script) }).open();
  const id = await gate.submit();
  await gate.call("validate_controlled_patch", { patch_task_id: id, wait_seconds: 0 });
  const stepPid = await step.pid();
  const [run] = runs.all(gate.db, "");
  const heir = `${bystander()}@${HOUR_AGO}`;
  process.kill(pidOf(run.runner));
  await until(() => !isAlive(run.runner) && identify(stepPid) === undefined);

  updateUnfinishedRun(gate.db, run.id, { runner: heir, children: [heir] });
  await gate.result(id);
  expect(runs.all(gate.db, "")).toMatchObject([{ state: "lost" }]);
  expect(identify(pidOf(heir))).toBeDefined();
});

test.each(["first\nsecond", "%path%"])(
  "a batch file is not given %j, which cmd.exe would alter",
  async (argument) => {
    const files = { ...FILES, ...launcher("check", "") };
    const gate = createWindowsSite(files, { validation: profileOf("./check", argument) }).open();
    expect(await gate.validate(await gate.submit())).toMatchObject({
      reason: "spawn_error",
      detail: expect.stringContaining("line break"),
    });
  },
);

test("a missing program is no FAIL", async () => {
  const gate = createWindowsSite(FILES, { validation: profileOf("no-such-program") }).open();
  expect(await gate.validate(await gate.submit())).toMatchObject({
    status: "INCOMPLETE",
    reason: "spawn_error",
  });
});

test("a file whose path in the worktree passes 260 characters is validated and applied", async () => {
  const path = `${"a folder/".repeat(14)}f.txt`;
  const validation = nodeProfile(`require("fs").readFileSync("${path}")`);
  const gate = createWindowsSite(FILES, { validation }).open();
  const id = await gate.propose({ [path]: "x\n" });
  expect(await gate.validate(id)).toMatchObject({ status: "PASS", cleanup: "success" });
  await gate.apply(id);
  expect(gate.repo.read(path)).toBe("x\r\n");
});
