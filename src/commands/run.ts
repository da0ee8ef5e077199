import type { CommandSpec, JobData } from "../base/db/command-spec.ts";
import { appendRevision } from "../changes/proposals/save.ts";
import { findTask, updateTask } from "../base/db/tasks.ts";
import type { HostedRun } from "../runs/host.ts";
import { storeOf } from "../workspaces/private-store.ts";
import { executeCommand } from "./execute.ts";
import { proposeChanges } from "./propose.ts";
import { finishJob } from "./task.ts";

/** A command, inside its runner process. */
export async function runCommandJob(run: HostedRun, spec: CommandSpec): Promise<void> {
  const { db } = run.context;
  const store = await storeOf(run.context, run.workspace);
  const task = findTask(db, run.taskId);
  const data: JobData = task?.kind === "job" ? task.data : {};
  const save = (facts: JobData): void => updateTask(db, run.taskId, { data: Object.assign(data, facts) });
  const { report, tree } = await executeCommand(run, store, spec, save);
  try {
    const { judged, left_out } = tree === undefined ? {} : await proposeChanges(run, store, spec, tree);
    finishJob(run, report, undefined, () => {
      if (judged) appendRevision(db, judged);
      if (left_out?.length) save({ left_out });
    });
  } catch (error) {
    finishJob(run, report, error);
  }
}
