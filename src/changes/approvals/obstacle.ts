import { type ErrorBody, PatchgateError, toErrorBody } from "../../base/errors.ts";
import type { Approval } from "../../base/db/approvals.ts";
import type { Database } from "../../base/db/database.ts";
import { findProposal } from "../../base/db/proposals.ts";
import { openRepository } from "../../base/git/repository.ts";
import { baseMoved, rebaseStep } from "../proposals/gates.ts";
import { requireReplaceable } from "../proposals/transitions.ts";
import { refuseEdited } from "../writes/commit-checks.ts";
import { requireFreeBranch } from "../writes/free-branch.ts";
import { requireRevertible } from "../writes/revert.ts";
import { editedSinceApply } from "../writes/targets.ts";
import { isOpen } from "./requests.ts";

/**
 * The refusal that a requested write is sure to meet, because the repository has moved on since it was asked for.
 * The gates of a configuration do not count, since the server that asked may have another.
 */
export async function obstacleTo(
  db: Database,
  { action, root, task_id, content: { branch } }: Approval,
): Promise<PatchgateError | undefined> {
  const proposal = task_id === null ? undefined : findProposal(db, task_id);
  if (!proposal) return undefined;
  try {
    if (action === "APPLY") requireReplaceable(db, proposal);
    const repository = await openRepository(root);
    if (action === "REVERT") await requireRevertible(db, repository, proposal);
    else if (typeof branch === "string") await requireFreeBranch(repository, branch, proposal.base);
    else if (repository.head !== proposal.base)
      return baseMoved(proposal.base, repository.head, rebaseStep(proposal.task_id));
    else if (action === "COMMIT") refuseEdited(proposal, await editedSinceApply(db, repository, proposal));
    return undefined;
  } catch (error) {
    if (error instanceof PatchgateError) return error;
    throw error;
  }
}

/** The obstacle of each open request that has one, by the request's id. */
export async function obstaclesTo(
  db: Database,
  requests: readonly Approval[],
): Promise<Map<string, ErrorBody>> {
  const obstacles = new Map<string, ErrorBody>();
  for (const request of requests.filter(isOpen)) {
    const obstacle = await obstacleTo(db, request);
    if (obstacle) obstacles.set(request.id, toErrorBody(obstacle));
  }
  return obstacles;
}
