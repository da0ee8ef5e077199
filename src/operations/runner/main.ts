import { createInterface } from "node:readline";
import { holdImage } from "../../sandbox/container/image.ts";
import { runCommand } from "../../commands/run.ts";
import { currentProcess } from "../../base/process/identity.ts";
import { runChecks, runValidation } from "../../changes/proposals/validation-run.ts";
import { closeInstances, IDLE_MS, keepHouse } from "../../commands/live/residence.ts";
import { reside } from "../../runs/residency.ts";
import { hostRun, type HostedRun } from "../../runs/host.ts";
import { dispatch } from "../../runs/queue.ts";
import { keepNoSpare } from "../../runs/runner.ts";
import type { RunnerInput } from "../../runs/input.ts";
import { openDatabase, type Database } from "../../base/db/database.ts";
import { findRun, hasEnded, type Run } from "../../base/db/runs.ts";
import { redact } from "../../base/secrets/scan.ts";

async function handle(hosted: HostedRun, run: Run): Promise<void> {
  if (run.kind !== "executor" && run.kind !== "command")
    await holdImage(hosted.context.stateDir, hosted.workspace);
  switch (run.kind) {
    case "validation":
      return runValidation(hosted, run.spec);
    case "checks":
      return runChecks(hosted, run.spec);
    case "executor":
      return (await import("../../agents/supervision/run.ts")).runAgentTask(hosted, run.spec);
    case "command":
      return runCommand(hosted, run.spec);
  }
}

/** False if the run was not there, or was lost. */
async function host(
  db: Database,
  { runId, stateDir, config, workspace, client }: RunnerInput,
): Promise<boolean> {
  // The transaction waits for the one that gave us the run. If that rolled back, there is none.
  const run = db.transaction(() => findRun(db, runId));
  if (run?.runner !== currentProcess() || hasEnded(run)) return false;
  const context = { config, db, stateDir, runnerPath: import.meta.filename, call: { client, recovered: [] } };
  keepNoSpare(context);
  return hostRun(context, workspace, run, (hosted) => handle(hosted, run));
}

function adoptVariables(env: NodeJS.ProcessEnv): void {
  for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
  Object.assign(process.env, env);
}

async function serveCommands(db: Database, root: string): Promise<void> {
  await reside(db, root, {
    async host(delivery) {
      // A server and a terminal have different variables. Nothing is awaited before the run has its copy of these.
      adoptVariables(delivery.env);
      await host(db, delivery);
    },
    keepHouse: () => keepHouse(db),
    idleMs: IDLE_MS,
  });
  await closeInstances();
}

/** Does the runs that its input names, one by one. After an agent's, a lost run or SIGTERM, it takes no other. */
async function serveRuns(): Promise<void> {
  // What starts a program and what redacts its output load while the input is awaited.
  void Promise.allSettled([
    import("../../sandbox/host.ts"),
    import("../../sandbox/container/open.ts"),
    redact("warm"),
  ]);
  // The process that started this one may have ended by the time that it is told.
  process.stdout.on("error", () => undefined);
  let db: Database | undefined;
  let isTold = false;
  const tell = (): void => void (isTold = true);
  for await (const line of createInterface({ input: process.stdin })) {
    const input = JSON.parse(line) as RunnerInput;
    db ??= openDatabase(input.stateDir);
    process.on("SIGTERM", tell);
    const isFinished = await host(db, input);
    process.off("SIGTERM", tell);
    if (!isFinished || isTold || input.kind === "executor") return;
    process.stdout.write("\n");
  }
}

const [role, stateDir = "", root = ""] = process.argv.slice(2);
if (role === "dispatch") {
  await dispatch({ db: openDatabase(stateDir), stateDir, runnerPath: import.meta.filename });
} else if (role === "resident") {
  await serveCommands(openDatabase(stateDir), root);
  process.exit();
} else {
  await serveRuns();
  process.exit();
}
