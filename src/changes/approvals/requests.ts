import { hash, randomUUID } from "node:crypto";
import { PatchgateError, toErrorBody } from "../../base/errors.ts";
import {
  approvals,
  type Approval,
  findRejection,
  keepNewestPending,
  liveApprovals,
  type Rejection,
  rejections,
} from "../../base/db/approvals.ts";
import type { Database } from "../../base/db/database.ts";
import { record } from "../../base/db/ledger.ts";
import { findOutline, workOf } from "../../base/db/proposals.ts";
import type { PolicyEntry } from "../../workspaces/config-schema.ts";
import type { Context } from "../../workspaces/context.ts";
import { deliverRejection, deliverSuccessor, stillPending } from "./refusals.ts";

export type ApprovalRequest = Pick<Approval, "action" | "root" | "task_id" | "content">;

export const PENDING_MS = 24 * 60 * 60 * 1000;
const MAX_PENDING = 100;
const MAX_CONTENT_CHARS = 50_000;

/**
 * The last gate. Returns the id of the request to spend when the action takes effect, if there is one.
 * Without an approval, the request is queued and the call refused. A person's own call approves only itself:
 * nothing is stored that a model could use if the call then fails.
 */
export function requireApproval(
  context: Context,
  policy: Pick<PolicyEntry, "approval">,
  request: ApprovalRequest,
): string | undefined {
  const { db, call } = context;
  const digest = digestOf(request);
  const asks = asksPerson(context, policy);
  if (!asks || call.person) {
    if (asks && call.person) {
      recordAnswer(db, request, "approved", call.person);
      call.approvedBy = call.person;
    }
    const asked = approvals.newest(db, { digest });
    return asked && isOpen(asked) ? asked.id : undefined;
  }
  const outcome = db.transaction((): Approval | PatchgateError => {
    const latest = approvals.newest(db, { digest, sign_in: call.signIn ?? null });
    if (latest?.state === "rejected") return deliverRejection(db, latest);
    const replaced = latest?.state === "overtaken" && deliverSuccessor(db, latest);
    if (replaced) return replaced;
    const open = latest && isOpen(latest) ? latest : enqueue(context, request, digest);
    if (open.state === "approved") return open;
    const { task_id, action } = request;
    const unheard = task_id === null ? undefined : rejectionOf(db, task_id);
    if (unheard?.action !== action || unheard.delivered || unheard.revised)
      return stillPending(context, open, latest);
    rejections.update(db, { delivered: true }, { task_id: unheard.task_id });
    return deliverRejection(db, { ...open, comment: unheard.comment, decided_by: unheard.decided_by });
  });
  if (outcome instanceof PatchgateError) throw outcome;
  call.approvedBy = outcome.decided_by ?? undefined;
  call.requestId = outcome.id;
  return outcome.id;
}

/** With `auto`, a person is asked wherever one can be: in the host's dialog, or through a public address's link. */
function asksPerson(
  { call, config }: Context,
  { approval = "auto" }: Pick<PolicyEntry, "approval">,
): boolean {
  if (approval !== "auto") return approval === "human";
  return call.hasDialog === true || config.publicOrigin !== undefined;
}

/** Call it in the transaction that makes the action take effect, so a write that rolls back keeps its approval. */
export function spendApproval(db: Database, id: string | undefined): void {
  if (id !== undefined) approvals.update(db, { state: "spent", expires_at: Date.now() }, { id });
}

/**
 * Keeps a refusal with the approval that the call would have used, so that the person learns that it did not happen.
 * A call that was refused before the gate has not shown which of its approvals for `action` it meant, so each gets it.
 */
export function keepFailedAttempt({ db, call }: Context, action: unknown, refusal: PatchgateError): void {
  if (call.person || refusal.code === "APPROVAL_REQUIRED") return;
  const isMeant = (approval: Approval): boolean =>
    call.requestId === undefined
      ? approval.action === action &&
        approval.root === call.root &&
        approval.task_id === (call.taskId ?? null) &&
        approval.sign_in === (call.signIn ?? null)
      : approval.id === call.requestId;
  const failed_attempt = { at: Date.now(), error: toErrorBody(refusal) };
  for (const { id } of liveApprovals(db).filter(isMeant)) approvals.update(db, { failed_attempt }, { id });
}

/** The rejection of a proposal's change. It is `revised` when the proposal is other work than was rejected, and no mere rebase. */
export function rejectionOf(
  db: Database,
  taskId: string,
): (Rejection & { revision: number; revised: boolean }) | undefined {
  const rejection = findRejection(db, taskId);
  const [rejected, own] = rejection ? [rejection.task_id, taskId].map((id) => findOutline(db, id)) : [];
  if (!rejection || !rejected || !own) return undefined;
  return { ...rejection, revision: rejected.revision, revised: workOf(rejected) !== workOf(own) };
}

export function findApproval(db: Database, id: string): Approval | undefined {
  return approvals.first(db, { id });
}

export const STATUSES = ["pending", "approved", "spent", "rejected", "expired"] as const;
export type RequestStatus = (typeof STATUSES)[number];

/** The state as a person would name it. */
export function statusOf({ state, expires_at }: Approval): RequestStatus {
  if (state === "rejection_delivered") return "rejected";
  if (state === "overtaken" || state === "successor_delivered" || state === "revoked") return "expired";
  return (state === "pending" || state === "approved") && expires_at <= Date.now() ? "expired" : state;
}

export function isOpen(approval: Approval): boolean {
  return ["pending", "approved"].includes(statusOf(approval));
}

export function recordAnswer(
  db: Database,
  { action, root, task_id }: Omit<ApprovalRequest, "content">,
  outcome: "approved" | "rejected" | "withdrawn",
  channel: string,
  message: string | null = null,
): void {
  record(db, { client: channel, action: `approve ${action}`, root, task_id, outcome, message });
}

function digestOf({ action, root, task_id, content }: ApprovalRequest): string {
  return hash("sha256", JSON.stringify([action, root, task_id, content]));
}

/** The queue keeps the newest requests. One that was dropped comes back when its call is repeated. */
function enqueue({ db, call, config }: Context, request: ApprovalRequest, digest: string): Approval {
  if (JSON.stringify(request.content).length > MAX_CONTENT_CHARS) {
    const message = `This ${request.action} holds more than ${MAX_CONTENT_CHARS} characters for a person to read.`;
    throw new PatchgateError("LIMIT_EXCEEDED", message, "Shorten it.");
  }
  const now = Date.now();
  const approval: Approval = {
    ...request,
    id: randomUUID(),
    digest,
    client: call.client,
    sign_in: call.signIn ?? null,
    state: "pending",
    decided_by: null,
    comment: null,
    valid_ms: Math.round(config.approval_minutes * 60_000),
    created_at: now,
    expires_at: now + PENDING_MS,
    awaited_until: 0,
    failed_attempt: null,
  };
  approvals.insert(db, approval);
  keepNewestPending(db, MAX_PENDING);
  return approval;
}
