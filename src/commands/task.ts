import { randomUUID } from "node:crypto";
import { toErrorBody } from "../base/errors.ts";
import type { CommandSpec, JobData } from "../base/db/command-spec.ts";
import { record } from "../base/db/ledger.ts";
import { insertTask, updateTask } from "../base/db/tasks.ts";
import type { HostedRun } from "../runs/host.ts";
import { startRun } from "../runs/start.ts";
import type { Report } from "../base/schemas/report.ts";
import type { Context } from "../workspaces/context.ts";
import type { Workspace } from "../workspaces/workspace.ts";

/** Records a job's task together with the run that drives it. */
export function startJobTask(
  context: Context,
  workspace: Workspace,
  task: { title: string; parent_id?: string | null; data: JobData },
  spec: CommandSpec,
): string {
  const { db, call } = context;
  const id = randomUUID();
  db.transaction(() => {
    insertTask(db, { ...task, id, root: workspace.root, kind: "job", state: "queued" });
    startRun(context, workspace, { kind: "command", spec, task_id: id });
  });
  call.taskId = id;
  return id;
}

/** Ends a job's run and its task together. `alongside` saves what else it has made. */
export function finishJob(run: HostedRun, report: Report, failure?: unknown, alongside?: () => void): void {
  const { context, workspace, taskId, signal } = run;
  const { db, call } = context;
  const thrown = report.reason === "aborted" && signal.aborted ? (signal.reason as unknown) : failure;
  const error = thrown === undefined ? null : toErrorBody(thrown);
  run.finish(report, () => {
    alongside?.();
    updateTask(db, taskId, { state: error ? "failed" : "completed", error });
    const outcome = error?.code ?? report.status;
    record(db, { client: call.client, action: "job", root: workspace.root, task_id: taskId, outcome });
  });
}
