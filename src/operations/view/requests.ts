import * as z from "zod";
import { isOpen, rejectionOf, STATUSES, statusOf } from "../../changes/approvals/requests.ts";
import { type ErrorBody, errorBodySchema, PatchgateError } from "../../base/errors.ts";
import { ownerStep } from "../../base/next-step.ts";
import { nameSome } from "../../base/page.ts";
import { shortId } from "../../base/text.ts";
import {
  type Approval,
  approvalSchema,
  approvals,
  approvalsStartingWith,
  liveApprovals,
  pendingApprovals,
} from "../../base/db/approvals.ts";
import type { Database } from "../../base/db/database.ts";
import type { Context } from "../../workspaces/context.ts";
import { workspaceAt } from "../../workspaces/registry.ts";
import { projectRootOf } from "../../workspaces/workspace.ts";

export const requestViewSchema = approvalSchema
  .pick({
    action: true,
    root: true,
    task_id: true,
    content: true,
    client: true,
    comment: true,
    decided_by: true,
  })
  .extend({
    request_id: z.string(),
    status: z.enum(STATUSES),
    /** Why it expired: nobody answered, the approval was not used in time, its subject changed, or its asker or approver was revoked. */
    lapse: z.enum(["unanswered", "unused", "overtaken", "revoked"]).optional(),
    /** A call waits for the answer now, and will act on it at once. */
    awaited: z.boolean(),
    /** Of an open request, and not in lists: the refusal that its action is sure to meet. */
    obstacle: errorBodySchema.optional(),
    /** It waits again, because the person took their approval back. */
    withdrawn: z.literal(true).optional(),
    /** The last attempt to carry out the approved action, which did not succeed. */
    failed_attempt: z.object({ at: z.string(), error: errorBodySchema }).optional(),
    created_at: z.string(),
    expires_at: z.string(),
  });

export const pendingRequestSchema = approvalSchema.pick({
  id: true,
  action: true,
  root: true,
  task_id: true,
  content: true,
  client: true,
  created_at: true,
});

export const answerSchema = approvalSchema.pick({ action: true, comment: true }).extend({
  outcome: z.enum(["approved", "rejected"]),
  /** Of an approval: why the last attempt to use it did not succeed. */
  failure: z.string().optional(),
  /** Of a rejection: the revision that it was given on. */
  revision: z.number().optional(),
  /** The proposal is other work than was rejected, so it waits for an answer of its own. */
  revised: z.literal(true).optional(),
});

export type RequestView = z.infer<typeof requestViewSchema>;
export type PendingRequest = z.infer<typeof pendingRequestSchema>;

const LAPSES: Partial<Record<Approval["state"], RequestView["lapse"]>> = {
  pending: "unanswered",
  approved: "unused",
  overtaken: "overtaken",
  successor_delivered: "overtaken",
  revoked: "revoked",
};

export function viewRequest(approval: Approval, obstacles?: ReadonlyMap<string, ErrorBody>): RequestView {
  const { id, action, root, task_id, content, client, comment, decided_by, state } = approval;
  const status = statusOf(approval);
  const failed = state === "approved" ? approval.failed_attempt : null;
  return {
    request_id: id,
    status,
    lapse: status === "expired" ? LAPSES[state] : undefined,
    awaited: approval.awaited_until > Date.now(),
    obstacle: isOpen(approval) ? obstacles?.get(id) : undefined,
    withdrawn: (status === "pending" && decided_by !== null) || undefined,
    failed_attempt: failed ? { ...failed, at: new Date(failed.at).toISOString() } : undefined,
    action,
    root,
    task_id,
    content,
    client,
    comment,
    decided_by,
    created_at: new Date(approval.created_at).toISOString(),
    expires_at: new Date(approval.expires_at).toISOString(),
  };
}

const ENDED_SHOWN = 10;

/** Every open request about a task, and the last few that have ended. Oldest first. */
export function requestHistory(db: Database, task_id: string): Approval[] {
  const all = approvals.all(db, { task_id });
  const ended = new Set(all.filter((approval) => !isOpen(approval)).slice(-ENDED_SHOWN));
  return all.filter((approval) => isOpen(approval) || ended.has(approval));
}

/**
 * All servers share the queue. The owner at this machine may answer any of its requests, but a public address
 * reaches only those about what its own server serves.
 */
export function reachesRequest(
  context: Context,
  { action, root }: Pick<Approval, "action" | "root">,
): boolean {
  const { config } = context;
  if (config.publicOrigin === undefined) return true;
  const addsWorkspace = action === "BIND" || action === "CREATE";
  return (addsWorkspace ? projectRootOf(config, root) : workspaceAt(context, root)) !== undefined;
}

export function pendingRequests(db: Database): PendingRequest[] {
  return pendingApprovals(db).map((approval) => pendingRequestSchema.parse(approval));
}

/** A person's live approval of a revision, or else the rejection of its change. */
export function standingAnswer(db: Database, task_id: string): z.infer<typeof answerSchema> | undefined {
  const rejection = rejectionOf(db, task_id);
  const approval = approvals.all(db, { task_id, state: "approved" }).findLast(isOpen);
  if (approval)
    return {
      action: approval.action,
      comment: approval.comment,
      outcome: "approved",
      failure: approval.failed_attempt?.error.message,
    };
  if (!rejection) return undefined;
  const { action, comment, revision, revised } = rejection;
  return { action, comment, outcome: "rejected", revision, ...(revised && { revised }) };
}

/** An open request can also be named by its proposal's id. */
export function findRequest(db: Database, prefix: string): Approval {
  const start = prefix.trim().toLowerCase();
  const isNamed = ({ id, task_id }: Approval): boolean =>
    id.startsWith(start) || Boolean(task_id?.startsWith(start));
  const matches =
    [pendingApprovals(db).filter(isNamed), liveApprovals(db).filter(isNamed)].find(
      ({ length }) => length > 0,
    ) ?? approvalsStartingWith(db, start);
  const [only, ...others] = start === "" ? [] : matches;
  if (only && others.length === 0) return only;
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    only
      ? `${prefix} could be ${nameSome(matches.map(({ id, action }) => `${shortId(id)} (${action})`))}.`
      : `No request has the id ${JSON.stringify(prefix)}.`,
    ownerStep("patchgate approve", "list the requests that wait"),
  );
}
