import { PatchgateError } from "../base/errors.ts";
import { operationStep } from "../base/next-step.ts";
import { changes } from "../base/db/changes.ts";
import { findProposal, type Proposal } from "../base/db/proposals.ts";
import { drivingRun } from "../base/db/runs.ts";
import { updateTask } from "../base/db/tasks.ts";
import { runGit } from "../base/git/run.ts";
import type { EnteredTask } from "../changes/proposals/enter.ts";
import { appendRevision } from "../changes/proposals/save.ts";
import type { Context } from "../workspaces/context.ts";
import { storeOf } from "../workspaces/private-store.ts";
import { proposeChanges } from "./propose.ts";

/** Makes a proposal of what a command changed without `propose`. A repeated call gives the same one. */
export async function proposeLater(
  context: Context,
  { workspace, task }: EnteredTask,
): Promise<Proposal | undefined> {
  const { db } = context;
  const run = drivingRun(db, task.id);
  const made = findProposal(db, task.id);
  if (made) return made;
  const refusal = (reason: string): PatchgateError =>
    new PatchgateError(
      "INVALID_STATE_TRANSITION",
      `Task ${task.id} ${reason}.`,
      operationStep(
        "run_command",
        { propose: true },
        "run it on the newest files, and propose what it changes",
      ),
    );
  if (task.kind !== "job" || run?.kind !== "command" || !task.data.changed || !task.data.tree)
    throw refusal("is no command that has ended with changed files");
  const { spec } = run;
  const { tree, title } = task.data;
  const requireNewest = (): void => {
    const { change } = spec;
    const isNewest =
      spec.origin && (!change || changes.first(db, { id: change })?.current_id === task.parent_id);
    if (!isNewest) throw refusal("ran on a proposal that has been revised or closed");
  };
  requireNewest();
  const store = await storeOf(context, workspace);
  if ((await runGit(store, ["cat-file", "-e", tree], { accept: [1, 128] })).exitCode !== 0)
    throw refusal("left its files too long ago");
  const { judged, left_out } = await proposeChanges(
    { context, workspace, taskId: task.id },
    store,
    spec,
    tree,
  );
  return db.transaction(() => {
    const meanwhile = findProposal(db, task.id);
    if (meanwhile) return meanwhile;
    requireNewest();
    updateTask(db, task.id, {
      data: { ...task.data, changed: undefined, left_out: left_out?.length ? left_out : undefined },
    });
    return judged && appendRevision(db, judged, { title });
  });
}
