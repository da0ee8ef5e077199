import { toErrorBody } from "../base/errors.ts";
import type { CommandSpec, JobData } from "../base/db/command-spec.ts";
import { record } from "../base/db/ledger.ts";
import { findTask, updateTask } from "../base/db/tasks.ts";
import type { Report } from "../base/schemas/report.ts";
import { appendRevision } from "../changes/proposals/save.ts";
import type { HostedRun } from "../runs/host.ts";
import { storeOf } from "../workspaces/private-store.ts";
import { executeCommand } from "./execute.ts";
import { proposeChanges } from "./propose.ts";

/** A command, inside the resident runner. */
export async function runCommand(run: HostedRun, spec: CommandSpec): Promise<void> {
  const { db } = run.context;
  const store = await storeOf(run.context, run.workspace);
  const task = findTask(db, run.taskId);
  const data: JobData = task?.kind === "job" ? task.data : {};
  const save = (facts: JobData): void => updateTask(db, run.taskId, { data: Object.assign(data, facts) });
  const { report, aftermath } = await executeCommand(run, store, spec, save);
  const { tree, changed } = aftermath;
  const orNone = <T>(list: T[] = []): T[] | undefined => (list.length > 0 ? list : undefined);
  const facts = {
    notes: orNone([...(aftermath.notes ?? []), ...(data.notes ?? [])]),
    images: orNone(aftermath.images),
  };
  try {
    // A formatter may exit with 1 because it changed something.
    const proposes = spec.propose && tree !== undefined && report.steps.at(-1)?.exit_code !== undefined;
    const { judged, left_out = [] } = proposes ? await proposeChanges(run, store, spec, tree) : {};
    finish(run, report, undefined, () => {
      if (judged) appendRevision(db, judged, { title: data.title });
      save({
        ...facts,
        tree,
        changed: proposes ? undefined : changed,
        left_out: orNone([...left_out, ...(aftermath.left_out ?? [])]),
      });
    });
  } catch (error) {
    finish(run, report, error, () => save(facts));
  }
}

/** Ends a command's run and its task together. `alongside` saves what else it has made. */
function finish(run: HostedRun, report: Report, failure: unknown, alongside: () => void): void {
  const { context, workspace, taskId, signal } = run;
  const { db, call } = context;
  const thrown = report.reason === "aborted" && signal.aborted ? (signal.reason as unknown) : failure;
  const error = thrown === undefined ? null : toErrorBody(thrown);
  run.finish(report, () => {
    alongside();
    updateTask(db, taskId, { state: error ? "failed" : "completed", error });
    const outcome = error?.code ?? report.status;
    record(db, { client: call.client, action: "job", root: workspace.root, task_id: taskId, outcome });
  });
}
