import { type ErrorBody, PatchgateError, toErrorBody } from "../../base/errors.ts";
import type { Approval } from "../../base/db/approvals.ts";
import { journal } from "../../base/db/journal.ts";
import { findProposal, type Proposal } from "../../base/db/proposals.ts";
import type { Context } from "../../workspaces/context.ts";
import { storeOf } from "../../workspaces/private-store.ts";
import { workspaceEvenUnlisted } from "../../workspaces/registry.ts";
import type { Site } from "../proposals/snapshot.ts";
import { requireApplicable, surveyCheckout } from "../writes/apply.ts";
import { requireOnHead } from "../writes/checks.ts";
import { requireCheckoutMatches, requireSnapshotCurrent } from "../writes/commit-checks.ts";
import { requireFreeBranch } from "../writes/free-branch.ts";
import { requireRevertible, requireUnstaged } from "../writes/revert.ts";
import { findApproval, isOpen } from "./requests.ts";

/**
 * The refusal that a requested write is sure to meet, because the repository has moved on since it was asked for.
 * The gates of a configuration do not count, since the server that asked may have another.
 */
export async function obstacleTo(context: Context, approval: Approval): Promise<PatchgateError | undefined> {
  const { db } = context;
  const { id, root, task_id } = approval;
  const proposal = task_id === null ? undefined : findProposal(db, task_id);
  const workspace = proposal && workspaceEvenUnlisted(context, root);
  if (!proposal || !workspace) return undefined;
  try {
    const store = await storeOf(context, workspace);
    await runChecks(
      { db, workspace: { ...workspace, allow_unrelated_changes: true }, store },
      proposal,
      approval,
    );
    return undefined;
  } catch (error) {
    // No lock is held, so the checks may have seen a write half done, perhaps this very one.
    if (journal.first(db, { root }) || findApproval(db, id)?.state === "spent") return undefined;
    if (error instanceof PatchgateError) return error;
    throw error;
  }
}

/** These are the functions that the writes call under their lock. */
async function runChecks(
  site: Omit<Site, "objects">,
  proposal: Proposal,
  { action, content: { branch } }: Approval,
): Promise<void> {
  const { db, store } = site;
  const { repository } = store;
  if (action === "APPLY") {
    requireApplicable(db, proposal, repository.head);
    await surveyCheckout(site, proposal);
  } else if (action === "REVERT") {
    await requireRevertible(db, repository, proposal);
    await requireUnstaged(repository, proposal);
  } else if (typeof branch === "string") {
    await requireFreeBranch(repository, branch, proposal.base);
    await requireSnapshotCurrent(site, proposal);
  } else {
    requireOnHead(proposal, repository.head);
    await requireCheckoutMatches(site, proposal);
  }
}

/** The obstacle of each open request that has one, by the request's id. */
export async function obstaclesTo(
  context: Context,
  requests: readonly Approval[],
): Promise<Map<string, ErrorBody>> {
  const obstacles = new Map<string, ErrorBody>();
  for (const request of requests.filter(isOpen)) {
    const obstacle = await obstacleTo(context, request);
    if (obstacle) obstacles.set(request.id, toErrorBody(obstacle));
  }
  return obstacles;
}
