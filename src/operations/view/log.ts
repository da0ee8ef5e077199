import { DEFAULT_WAIT_SECONDS } from "../../base/limits.ts";
import { logSince } from "../../base/log-position.ts";
import { drivingRun } from "../../base/db/runs.ts";
import { type Task, findTask, isActive } from "../../base/db/tasks.ts";
import { readLog } from "../../base/process/log.ts";
import { type EnteredTask, enterTask } from "../../changes/proposals/enter.ts";
import { logFile } from "../../runs/start.ts";
import { waitFor } from "../../runs/wait.ts";
import type { Context } from "../../workspaces/context.ts";
import { validationsOfTask } from "./task-validations.ts";

const PROGRESS_CHARS = 200;

/** Enters a task and waits for its own work to end. The caller is told of its progress and output meanwhile. */
export async function awaitTask(
  context: Context,
  taskId: string,
  seconds: number | undefined,
): Promise<EnteredTask> {
  const { db, call } = context;
  const { workspace, task: entered } = await enterTask(context, taskId);
  let task = entered;
  let told = 0;
  await waitFor(context, seconds, () => {
    task = findTask(db, taskId) ?? task;
    if (isActive(task)) call.onProgress?.(progressOf(context, task));
    if (call.onOutput) {
      const gained = logSince(ownLog(context, task), told);
      if (gained.text) call.onOutput(gained.text);
      told = gained.end;
    }
    return !isActive(task);
  });
  return { workspace, task };
}

/** How long a program that takes input may be silent before it is taken to wait for more: after it has printed, and before. */
const PAUSE_MS = { answered: 300, silent: 1500 };

/** Waits until a program that takes input has had its say. `from` is the length that its log had when it was spoken to. */
export async function awaitAnswer(context: Context, taskId: string, from: number): Promise<void> {
  let [length, changedAt] = [from, performance.now()];
  await waitFor(context, DEFAULT_WAIT_SECONDS, () => {
    const task = findTask(context.db, taskId);
    if (task?.kind !== "job" || !isActive(task)) return true;
    const { worktree: hasStarted, output_from = 0 } = task.data;
    const now = ownLog(context, task).length;
    if (now !== length || !hasStarted) [length, changedAt] = [now, performance.now()];
    return (
      performance.now() - changedAt > PAUSE_MS[length > Math.max(from, output_from) ? "answered" : "silent"]
    );
  });
}

/** The last line of the run's log. */
export function progressOf(context: Context, task: Task): string {
  const log = ownLog(context, task).trimEnd();
  return (
    log
      .slice(log.lastIndexOf("\n") + 1)
      .slice(0, PROGRESS_CHARS)
      .toWellFormed() || task.state
  );
}

export function ownLog({ db, stateDir }: Context, task: Task): string {
  const run = drivingRun(db, task.id);
  return run ? readLog(logFile(stateDir, run.id)) : "";
}

/** The log of the task's own run, then that of its newest validation. */
export function logOf(context: Context, { workspace, task }: EnteredTask): string {
  const { db, stateDir } = context;
  const validation = validationsOfTask(db, { workspace, task })?.latest;
  return ownLog(context, task) + (validation ? readLog(logFile(stateDir, validation.id)) : "");
}
