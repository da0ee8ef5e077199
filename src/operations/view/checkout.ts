import { debug } from "../../base/debug.ts";
import { type ErrorBody, toErrorBody } from "../../base/errors.ts";
import type { Database } from "../../base/db/database.ts";
import { findOutline, findProposal } from "../../base/db/proposals.ts";
import { openObjects } from "../../base/git/objects.ts";
import type { Repository } from "../../base/git/repository.ts";
import { canRevert } from "../../changes/proposals/discard.ts";
import type { EnteredTask } from "../../changes/proposals/enter.ts";
import type { Context } from "../../workspaces/context.ts";
import { targetsCommitted } from "../../changes/writes/history.ts";
import { isLeftOver, requireRevertible } from "../../changes/writes/revert.ts";
import { editedSinceApply } from "../../changes/writes/targets.ts";

/** What has become of an applied proposal's files. */
export interface AppliedFiles {
  /** Those that no longer hold what was applied. */
  edited: string[];
  /** REVERT can no longer take it out, so only a discard closes it. */
  isStranded: boolean;
  /** What REVERT would be refused with. Files that the owner has only restored strand it without one. */
  revertRefusal?: ErrorBody;
}

/** Undefined unless the proposal is applied and its files can be read. */
export async function inspectApplied(
  context: Context,
  { workspace, task }: EnteredTask,
  repository: Repository,
): Promise<AppliedFiles | undefined> {
  const { db } = context;
  const proposal = findOutline(db, task.id)?.state === "applied" ? findProposal(db, task.id) : undefined;
  if (!proposal) return undefined;
  try {
    const edited = await editedSinceApply(db, repository, proposal);
    const isUntouched = edited.length === 0 && repository.head === proposal.base && !proposal.snapshot;
    if (isUntouched || (await canRevert(context, workspace, proposal))) return { edited, isStranded: false };
    const revertRefusal = await requireRevertible(db, repository, proposal).then(
      () => undefined,
      toErrorBody,
    );
    return { edited, isStranded: true, revertRefusal };
  } catch (error) {
    debug("The applied files could not be read", error);
    return undefined;
  }
}

/** Whether the proposal is committed on another branch, and its applied files are still in the checkout. */
export async function isLeftInCheckout(
  db: Database,
  repository: Repository,
  taskId: string,
): Promise<boolean> {
  const proposal = findOutline(db, taskId)?.state === "committed" ? findProposal(db, taskId) : undefined;
  if (proposal?.committed?.route !== "branch") return false;
  using objects = openObjects(repository);
  try {
    return await isLeftOver(db, repository, proposal, await targetsCommitted(objects, repository, proposal));
  } catch (error) {
    debug("The applied files could not be read", error);
    return false;
  }
}
