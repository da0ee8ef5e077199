import { text } from "node:stream/consumers";
import { holdImage } from "../../sandbox/container/image.ts";
import { runCommandJob } from "../../commands/run.ts";
import { currentProcess } from "../../base/process/identity.ts";
import { runChecks, runValidation } from "../../changes/proposals/validation-run.ts";
import { hostRun, type HostedRun } from "../../runs/host.ts";
import { dispatch } from "../../runs/queue.ts";
import type { RunnerInput } from "../../runs/runner.ts";
import { openDatabase } from "../../base/db/database.ts";
import { findRun, type Run } from "../../base/db/runs.ts";
import { redact } from "../../base/secrets/scan.ts";
import { warmUp } from "./warm-up.ts";

async function handle(hosted: HostedRun, run: Run): Promise<void> {
  const holding = run.kind === "executor" ? undefined : holdImage(hosted.context.stateDir, hosted.workspace);
  // A command has no key, so its worktree is reset meanwhile. It meets any error when it opens its container.
  if (run.kind === "command") holding?.catch(() => undefined);
  else await holding;
  switch (run.kind) {
    case "validation":
      return runValidation(hosted, run.spec);
    case "checks":
      return runChecks(hosted, run.spec);
    case "executor":
      return (await import("../../agents/supervision/run.ts")).runAgentTask(hosted, run.spec);
    case "command":
      return runCommandJob(hosted, run.spec);
  }
}

async function serveOneRun(): Promise<void> {
  // What starts a program and what redacts its output load while the input is awaited.
  void Promise.allSettled([
    import("../../sandbox/host.ts"),
    import("../../sandbox/container/open.ts"),
    redact("warm"),
  ]);
  const input = await text(process.stdin);
  if (input === "") return;
  const { runId, stateDir, config, workspace, client } = JSON.parse(input) as RunnerInput;
  const db = openDatabase(stateDir);
  // The transaction waits for the one that gave us the run. If that rolled back, there is none.
  const run = db.transaction(() => findRun(db, runId));
  if (run?.runner !== currentProcess()) return;
  const context = { config, db, stateDir, runnerPath: import.meta.filename, call: { client, recovered: [] } };
  await hostRun(context, workspace, run, (hosted) => handle(hosted, run));
}

const [role, stateDir = ""] = process.argv.slice(2);
if (role === "dispatch") {
  await dispatch({ db: openDatabase(stateDir), stateDir, runnerPath: import.meta.filename });
} else {
  if (role === "spare") await warmUp(stateDir);
  await serveOneRun();
  process.exit();
}
