import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { identify, pidOf } from "../../src/base/process/identity.ts";
import { runs } from "../../src/base/db/runs.ts";
import { openGate, openServer, until } from "../support/gate.ts";
import { createRepo, scratch } from "../support/repo.ts";

/** A gate whose one step leaves `<pid>` in `marks` with its folder, and waits for `marks/../go`. */
async function waitingGate(open = openGate) {
  const [marks, control] = [scratch(), scratch()];
  const script = `pwd > "$0/$$.part"; mv "$0/$$.part" "$0/$$"; until [ -e "$1/go" ]; do sleep 0.1; done`;
  const validation = { validation: [{ name: "wait", argv: ["sh", "-c", script, marks, control] }] };
  const gate = await open(createRepo(), { validation, sandbox: "off" });
  const poll = (id) => gate.call("validate_controlled_patch", { patch_task_id: id, wait_seconds: 0 });
  const started = () => readdirSync(marks).filter((name) => !name.endsWith(".part"));
  return { gate, marks, poll, started, go: () => writeFileSync(join(control, "go"), "") };
}

test("runs past the eighth wait as rows, and the queue drains after the server has gone", async () => {
  const { gate, poll, started, go } = await waitingGate(openServer);
  const ids = [];
  for (let n = 0; n < 11; n++) ids.push(await gate.propose({ n: `${n}` }));
  for (const id of ids) await poll(id);
  await until(() => started().length === 8);
  expect(await poll(ids[8])).toMatchObject({ ready: false, state: "queued" });
  const queued = runs.all(gate.db, { state: "queued" });
  expect([queued.length, new Set(queued.map(({ runner }) => runner)).size]).toEqual([3, 1]);

  process.kill(gate.pid, "SIGKILL");
  go();
  await until(() => started().length === 11);
  const later = gate.open();
  for (const id of ids) expect((await later.validate(id)).status).toBe("PASS");
  await until(() => identify(pidOf(queued[0].runner)) === undefined);
});

test("a run whose runner dies is INCOMPLETE, and its step and worktree are collected", async () => {
  const { gate, marks, poll, started } = await waitingGate();
  const id = await gate.submit();
  await poll(id);
  await until(() => started().length === 1 && runs.all(gate.db, "")[0].children.length > 0);
  const worktree = readFileSync(join(marks, started()[0]), "utf8").trim();
  process.kill(pidOf(runs.all(gate.db, "")[0].runner), "SIGKILL");

  expect(await gate.validate(id)).toMatchObject({ status: "INCOMPLETE", reason: "infrastructure_failed" });
  expect([identify(Number(started()[0])), existsSync(worktree)]).toEqual([undefined, false]);
});

test("discarding a proposal stops its validation", async () => {
  const { gate, poll, started } = await waitingGate();
  const id = await gate.submit();
  await poll(id);
  await until(() => started().length === 1);
  await gate.call("control_task", { task_id: id, action: "discard" });
  await until(async () => (await gate.result(id)).validation.reason === "aborted");
  expect(identify(Number(started()[0]))).toBeUndefined();
});
