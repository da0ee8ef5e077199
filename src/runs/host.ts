import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { debugEntry } from "../base/debug.ts";
import { toErrorBody } from "../base/errors.ts";
import { isAlive, type ProcessId } from "../base/process/identity.ts";
import { drivesTask, runMessages, runs, type Run } from "../base/db/runs.ts";
import { findTask, updateTask } from "../base/db/tasks.ts";
import { watchWrites } from "../base/db/watch.ts";
import type { Checks } from "../base/schemas/checks.ts";
import type { Report } from "../base/schemas/report.ts";
import type { Context } from "../workspaces/context.ts";
import type { Workspace } from "../workspaces/workspace.ts";
import { interrupted } from "./mailbox.ts";
import { markLost } from "./reap.ts";
import { logFile } from "./start.ts";

/** A run, as its handler sees it inside the runner process. */
export interface HostedRun {
  context: Context;
  workspace: Workspace;
  id: string;
  taskId: string;
  /** Its caller's. A resident runner's own are those of whoever called last. */
  variables: NodeJS.ProcessEnv;
  logFile: string;
  /** Fires on `interrupt` or SIGTERM, with TASK_INTERRUPTED as its reason. It may have fired before the handler starts. */
  signal: AbortSignal;
  /** Steering messages wait in the mailbox while there is no listener. */
  onSteer(listener: ((text: string) => void) | undefined): void;
  progress(progress: Run["progress"]): void;
  /** Records a process group, so that it is ended even if this runner is killed. */
  adopt(child: ProcessId): void;
  /** Ends the run. Whatever `alongside` writes becomes visible in the same instant. */
  finish(result: Report | Checks | null, alongside?: () => void): void;
}

/** Does a run's work and calls `finish`. If it throws, a task that it drives fails with that error. */
type RunHandler = (run: HostedRun) => Promise<void>;

const MAILBOX_POLL_MS = 100;
const MAILBOX_QUIET_MS = 1000;

/** False if the handler threw, and so may have left something behind in this process. */
export async function hostRun(
  context: Context,
  workspace: Workspace,
  run: Run,
  handler: RunHandler,
): Promise<boolean> {
  const { db } = context;
  const stop = new AbortController();
  const interrupt = (): void => stop.abort(interrupted());
  const update = (changes: Partial<Run>): void => void runs.update(db, changes, { id: run.id });
  let steer: ((text: string) => void) | undefined;
  let children: ProcessId[] = [];
  let delivered = 0;

  const isNew = watchWrites(db, MAILBOX_QUIET_MS);
  let messages: ReturnType<typeof runMessages.all> = [];
  const mailbox = setInterval(() => {
    // Waiting for another process's lock would block the run, and giving up would end this process.
    if (isNew()) messages = runMessages.all(db, { run_id: run.id });
    if (messages.some(({ action }) => action === "interrupt")) return interrupt();
    for (; steer && delivered < messages.length; delivered++) steer(messages[delivered]?.text ?? "");
  }, MAILBOX_POLL_MS);
  process.on("SIGTERM", interrupt);

  const hosted: HostedRun = {
    context,
    workspace,
    id: run.id,
    taskId: run.task_id,
    variables: { ...process.env },
    logFile: logFile(context.stateDir, run.id),
    signal: stop.signal,
    onSteer: (listener) => void (steer = listener),
    progress: (progress) => update({ progress }),
    adopt(child) {
      if (children.includes(child)) return;
      children = [...children.filter(isAlive), child];
      update({ children });
    },
    finish: (result, alongside) =>
      db.transaction(() => {
        update({ state: "finished", result } as Partial<Run>);
        alongside?.();
      }),
  };

  try {
    mkdirSync(dirname(hosted.logFile), { recursive: true, mode: 0o700 });
    if (drivesTask(run) && findTask(db, run.task_id)?.state !== "running")
      updateTask(db, run.task_id, { state: "running" });
    await handler(hosted);
    return true;
  } catch (error) {
    process.stderr.write(debugEntry(`The ${run.kind} run ${run.id} failed`, error));
    markLost(db, run, toErrorBody(error));
    return false;
  } finally {
    clearInterval(mailbox);
    process.off("SIGTERM", interrupt);
  }
}
