import { PatchgateError } from "../../base/errors.ts";
import { ANSWER_WAIT_MS } from "../../base/limits.ts";
import { operationStep, ownerStep } from "../../base/next-step.ts";
import { reviewLink } from "../../base/review-link.ts";
import { shortId } from "../../base/text.ts";
import { approvals, type Approval } from "../../base/db/approvals.ts";
import type { Database } from "../../base/db/database.ts";
import { findProposal } from "../../base/db/proposals.ts";
import { newestWorkOn } from "../../base/db/tasks.ts";
import type { Context } from "../../workspaces/context.ts";

// What a caller is told whose request is not approved.

/** The refusal that tells the caller of a rejection. It is told once, so a further call asks anew. */
export function deliverRejection(
  db: Database,
  { id, action, comment, decided_by }: Approval,
): PatchgateError {
  approvals.update(db, { state: "rejection_delivered", comment, decided_by }, { id });
  return new PatchgateError(
    "APPROVAL_REQUIRED",
    `A person rejected this ${action}${comment ? `: ${comment}` : "."}`,
    "Act on their answer. Try again only if they ask for it.",
    { request_id: id, status: "rejected", comment },
  );
}

/**
 * The refusal for an overtaken request whose proposal has got a successor: the person kept a part, rebased it or sent
 * it to an agent. Or they committed it to a branch. Asking them again would ignore that, so the caller is told once first.
 */
export function deliverSuccessor(
  db: Database,
  { id, action, task_id, created_at }: Approval,
): PatchgateError | undefined {
  const committed = action === "APPLY" && task_id !== null ? findProposal(db, task_id)?.committed : undefined;
  if (committed?.route === "branch") {
    const { branch, commit_sha } = committed;
    approvals.update(db, { state: "successor_delivered" }, { id });
    return new PatchgateError(
      "APPROVAL_REQUIRED",
      `This APPLY was not carried out. The proposal was committed to the branch ${branch} instead, as ${commit_sha.slice(0, 12)}.`,
      "Tell the user so. Ask for the APPLY again only if they also want it in their files.",
      { request_id: id, status: "expired", branch, commit_sha },
    );
  }
  const successor = task_id === null ? undefined : newestWorkOn(db, task_id);
  if (!successor || successor.created_at < created_at) return undefined;
  approvals.update(db, { state: "successor_delivered" }, { id });
  return new PatchgateError(
    "APPROVAL_REQUIRED",
    `This ${action} was not carried out. The work goes on in ${successor.id}, which was made from the proposal meanwhile.`,
    operationStep("task_result", { task_id: successor.id }, "see it"),
    { request_id: id, status: "expired", successor: successor.id },
  );
}

/** Why an earlier approval of the very same request does not count. */
const LAPSES: Partial<Record<Approval["state"], string>> = {
  approved: "The earlier approval has expired. ",
  spent: "The earlier approval is spent. ",
  revoked: "The earlier approval was revoked with the browser that gave it. ",
  overtaken: "The earlier request was overtaken by a later change. ",
};

/** The request's id names it for a person. It grants nothing. */
export function stillPending(
  { config }: Context,
  { id, action, task_id, content, decided_by }: Approval,
  earlier?: Approval,
): PatchgateError {
  const lapse = decided_by ? "They withdrew their approval. " : earlier && LAPSES[earlier.state];
  const url = reviewLink(config.publicOrigin, task_id ? { task: task_id } : { request: id });
  return new PatchgateError(
    "APPROVAL_REQUIRED",
    `A person must approve this ${action}${content["owner_steps"] ? ", because it has owner steps" : ""}. ${lapse ?? ""}The request is waiting.`,
    [
      ...(url ? [`Show them the link ${url} so that they can answer there.`] : []),
      ...(task_id
        ? [
            "Tell them so, and keep the rest of the call exactly the same.",
            operationStep(
              `${action.toLowerCase()}_controlled_patch`,
              { patch_task_id: task_id, wait_seconds: ANSWER_WAIT_MS / 1000 },
              "wait for their answer, and then have it done or get their comments",
            ),
          ]
        : ["Try exactly the same again once they have."]),
      ownerStep(`patchgate approve ${shortId(id)}`, "answer it (`patchgate review` shows it too)"),
    ],
    { request_id: id, status: "pending", ...(url && { url }) },
  );
}
