import { errorLogFile } from "../base/debug.ts";
import type { ErrorBody } from "../base/errors.ts";
import { repositoryHome } from "../base/git/private-store.ts";
import { collectGroup } from "../base/process/group.ts";
import { isAlive } from "../base/process/identity.ts";
import type { Database } from "../base/db/database.ts";
import {
  drivesTask,
  findRun,
  hasEnded,
  type Run,
  unfinishedRuns,
  updateUnfinishedRun,
} from "../base/db/runs.ts";
import { findTask, isActive, updateTask } from "../base/db/tasks.ts";
import type { Context } from "../workspaces/context.ts";
import { collectWorktrees } from "../worktree/pool/collect.ts";

function runnerDied(stateDir: string): ErrorBody {
  return {
    code: "EXECUTOR_FAILED",
    message: "The runner process died before the work was done.",
    hint: `The repository is untouched. Start again. If the runner printed why, that is in ${errorLogFile(stateDir)}.`,
    details: {},
  };
}

/** Ends every run whose runner has died, and collects its processes and worktree. */
export async function reapRuns({ db, stateDir }: Pick<Context, "db" | "stateDir">): Promise<void> {
  for (const { id, runner } of unfinishedRuns(db)) {
    if (isAlive(runner)) continue;
    // Read again: the runner may have finished or started a child, and a dispatcher may have started the run.
    const run = findRun(db, id);
    if (!run || hasEnded(run) || run.runner !== runner) continue;
    await Promise.all(run.children.map(collectGroup));
    // What cannot be removed now stays for `patchgate gc`, and must not keep the run open.
    await collectWorktrees(repositoryHome(stateDir, run.root), { idle: false }).catch(() => undefined);
    markLost(db, run, runnerDied(stateDir));
  }
}

/** Ends a run that has no result of its own. A task that it drives fails with the same error. */
export function markLost(db: Database, run: Run, error: ErrorBody): void {
  db.transaction(() => {
    const marked = updateUnfinishedRun(db, run.id, { state: "lost", result: error });
    const task = findTask(db, run.task_id);
    if (marked && drivesTask(run) && task && isActive(task)) {
      updateTask(db, task.id, { state: "failed", error });
    }
  });
}
