import { openObjects } from "../../base/git/objects.ts";
import { writtenFiles, type Proposal } from "../../base/db/proposals.ts";
import { runs } from "../../base/db/runs.ts";
import { interruptRun } from "../../runs/mailbox.ts";
import type { Context } from "../../workspaces/context.ts";
import { storeOf } from "../../workspaces/private-store.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { requireProposal, type EnteredTask } from "./enter.ts";
import { targetsCommitted } from "../writes/history.ts";
import { editedSinceApply } from "../writes/targets.ts";
import { withRepositoryLock } from "../writes/journal/lock.ts";
import { requireAllowed, transition } from "./transitions.ts";

/**
 * Closes a proposal for good, and touches no file. An applied one can be discarded only once it cannot be
 * reverted, so that what REVERT needs is never thrown away.
 */
export async function discardProposal(context: Context, { workspace, task }: EnteredTask): Promise<void> {
  const { db } = context;
  const discard = async (): Promise<void> => {
    const proposal = requireProposal(context, task);
    const overtaken =
      proposal.committed?.route === "hand" ||
      (proposal.state === "applied" && !(await canRevert(context, workspace, proposal)));
    if (!overtaken) requireAllowed(proposal, "discard");
    db.transaction(() => {
      transition(db, task.id, "discard");
      for (const run of runs.all(db, { task_id: task.id })) interruptRun(db, run);
    });
  };
  await withRepositoryLock(context, workspace, discard, task.id);
}

export async function canRevert(
  context: Context,
  workspace: Workspace,
  proposal: Proposal,
): Promise<boolean> {
  if (writtenFiles(proposal).length === 0) return false;
  const store = await storeOf(context, workspace);
  using objects = openObjects(store);
  if (await targetsCommitted(objects, store.repository, proposal)) return false;
  return (await editedSinceApply(context.db, store.repository, proposal)).length === 0;
}
