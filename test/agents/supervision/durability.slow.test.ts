import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { pidOf } from "../../../src/base/process/identity.ts";
import { drivingRun } from "../../../src/base/db/runs.ts";
import { until } from "../../support/gate.ts";
import { scratch, writeFiles } from "../../support/repo.ts";
import { connectAgent, FOREVER, scripted, withAgent } from "./support.ts";

const NO_POOL = { worktrees: { recycle: false } };

/** An agent that says something, leaves a file in `folder`, and goes on once the test puts `go` there. */
function waiting(folder) {
  const agent = scripted(`say("Halfway."); write("marker.txt", "x"); write("${folder}/started", "");
    setInterval(() => fs.existsSync("${folder}/go") && process.exit(), 10);`);
  return { ...agent, state_paths: [folder] };
}

const started = (folder) => until(() => readdirSync(folder).includes("started"));
const leftovers = (gate) =>
  readdirSync(gate.stateDir, { recursive: true }).filter((path) => String(path).endsWith("marker.txt"));

test("a run outlives its server, and another has the result", async () => {
  const folder = scratch();
  const first = await withAgent(waiting(folder), { policy: NO_POOL, asServer: true });
  const id = await first.generate();
  await started(folder);
  process.kill(first.pid, "SIGKILL");

  const second = await connectAgent(first);
  await second.logged(id, "Halfway.");
  expect(await second.call("task_result", { task_id: id, wait_seconds: 0 })).toMatchObject({
    progress: "Halfway.",
    state: "running",
    ready: false,
  });
  writeFiles(folder, { go: "" });
  expect(await second.result(id)).toMatchObject({ state: "completed", files: [{ path: "marker.txt" }] });
  await second.settled();
  expect(leftovers(second)).toEqual([]);
});

test("another server can interrupt it, and gets what the agent had said", async () => {
  const folder = scratch();
  const first = await withAgent(waiting(folder), { policy: NO_POOL, asServer: true });
  const id = await first.generate();
  await started(folder);

  const second = await connectAgent(first);
  const steer = { task_id: id, action: "steer", instruction: "Faster." };
  expect((await second.refusal("control_task", steer)).code).toBe("UNSUPPORTED_ACTION");
  await second.control(id, "interrupt");
  expect(await second.result(id)).toMatchObject({
    state: "failed",
    error: { code: "TASK_INTERRUPTED" },
    partial_output: "Halfway.",
  });
  await second.settled();
  expect(leftovers(second)).toEqual([]);
});

test("when the runner is killed, the task fails and its agent and worktree are collected", async () => {
  const folder = scratch();
  const gate = await withAgent(waiting(folder), { policy: { ...NO_POOL, sandbox: "off" } });
  const id = await gate.generate();
  await started(folder);
  await until(() => drivingRun(gate.db, id)!.children.length > 0);
  process.kill(pidOf(drivingRun(gate.db, id)!.runner), "SIGKILL");

  expect(await gate.result(id)).toMatchObject({ state: "failed", error: { code: "EXECUTOR_FAILED" } });
  await gate.settled();
  expect(leftovers(gate)).toEqual([]);
});

test("an agent that said nothing has no partial output", async () => {
  const gate = await withAgent({ ...scripted(FOREVER), timeout_seconds: 0.3 });
  const result = await gate.result(await gate.generate());
  expect(result.error.code).toBe("EXECUTOR_TIMEOUT");
  expect(result).not.toHaveProperty("partial_output");
});
