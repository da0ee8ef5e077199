import { setTimeout as sleep } from "node:timers/promises";
import Libsql from "libsql";
import { expect, test } from "vitest";
import { databaseFile, openDatabase } from "../../src/base/db/database.ts";
import { findRun, runs } from "../../src/base/db/runs.ts";
import { insertTask } from "../../src/base/db/tasks.ts";
import { hostRun } from "../../src/runs/host.ts";
import { steerRun } from "../../src/runs/mailbox.ts";
import { waitFor } from "../../src/runs/wait.ts";
import { scratch } from "../support/repo.ts";

test("a run goes on while another process has the database locked, and then reads its mailbox", async () => {
  const stateDir = scratch();
  const db = openDatabase(stateDir);
  insertTask(db, {
    id: "task",
    root: "/app",
    kind: "run_task",
    state: "queued",
    title: "",
    data: { executor: "codex" },
  });
  const run: any = {
    id: "run",
    kind: "executor",
    root: "/app",
    task_id: "task",
    key: null,
    state: "running",
    runner: "",
    children: [],
    spec: { instruction: "" },
    progress: null,
    result: null,
    reported: false,
    created_at: 0,
  };
  runs.insert(db, run);
  steerRun(db, run, "go left");

  const other = new Libsql(databaseFile(stateDir));
  let steering;
  await hostRun({ db, stateDir } as any, {} as any, run, async (hosted) => {
    other.exec("BEGIN EXCLUSIVE");
    // Timers fire in order, so the mailbox's has met the lock by the end of this one.
    await sleep(150);
    other.exec("ROLLBACK");
    steering = await new Promise((resolve) => hosted.onSteer(resolve));
    hosted.finish(null);
  });
  expect([steering, findRun(db, "run")?.state]).toEqual(["go left", "finished"]);
});

test("a call that waits for a run goes on waiting while the database is locked", async () => {
  const stateDir = scratch();
  const db = openDatabase(stateDir);
  await db.whenFree("write");
  const other = new Libsql(databaseFile(stateDir));
  other.exec("BEGIN EXCLUSIVE");
  const waiting = waitFor({ db, stateDir, call: {} } as any, 60, () => !findRun(db, "run"));
  await sleep(50);
  other.exec("COMMIT");
  expect(await waiting).toBe(true);
});
