import type { CommandSpec, JobData } from "../base/db/command-spec.ts";
import { appendRevision } from "../changes/proposals/save.ts";
import { findTask, updateTask } from "../base/db/tasks.ts";
import type { HostedRun } from "../runs/host.ts";
import { storeOf } from "../workspaces/private-store.ts";
import { executeCommand } from "./execute.ts";
import { proposeChanges } from "./propose.ts";
import { finishJob } from "./task.ts";

/** A command, inside the resident runner. */
export async function runCommandJob(run: HostedRun, spec: CommandSpec): Promise<void> {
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
    finishJob(run, report, undefined, () => {
      if (judged) appendRevision(db, judged, { title: data.title });
      save({
        ...facts,
        tree,
        changed: proposes ? undefined : changed,
        left_out: orNone([...left_out, ...(aftermath.left_out ?? [])]),
      });
    });
  } catch (error) {
    finishJob(run, report, error, () => save(facts));
  }
}
