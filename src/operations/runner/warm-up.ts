import { existsSync } from "node:fs";
import { debug } from "../../base/debug.ts";
import { databaseFile, openDatabase } from "../../base/db/database.ts";
import { runs } from "../../base/db/runs.ts";
import { findTask } from "../../base/db/tasks.ts";
import { chooseSandbox } from "../../sandbox/sandbox.ts";
import { allowedEnvironment } from "../../sandbox/variables.ts";
import { runGit } from "../../base/git/run.ts";
import { pathRules } from "../../patch/path-rules.ts";

/**
 * Code is several times slower the first time that it runs, so a spare runner goes through what every run begins with.
 * It changes nothing, and keeps only what holds for the life of a process: git's version, and whether a sandbox starts.
 */
export async function warmUp(stateDir: string): Promise<void> {
  try {
    await runGit({ cwd: stateDir }, ["version"]);
    await planSandbox(stateDir);
    readNewestRun(stateDir);
    pathRules().isProtected("src/index.ts");
  } catch (error) {
    // The run meets the same obstacle, and reports it.
    debug("A spare runner did not warm up", error);
  }
}

async function planSandbox(cwd: string): Promise<void> {
  const sandbox = await chooseSandbox({});
  if ("reason" in sandbox) return;
  const confinement = { writable: [], readOnly: [], hidden: [], network: "loopback" as const };
  sandbox.confine({ argv: [], cwd, env: allowedEnvironment({}, cwd) }, confinement);
}

function readNewestRun(stateDir: string): void {
  if (!existsSync(databaseFile(stateDir))) return;
  const db = openDatabase(stateDir);
  try {
    const run = db.isFree("read") ? runs.newest(db, {}) : undefined;
    if (run) findTask(db, run.task_id);
  } finally {
    db.close();
  }
}
