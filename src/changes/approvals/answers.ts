import { PatchgateError } from "../../base/errors.ts";
import { clip } from "../../base/text.ts";
import {
  approvals,
  type Approval,
  clearRejection,
  openApprovals,
  rejections,
} from "../../base/db/approvals.ts";
import type { Database } from "../../base/db/database.ts";
import { journal } from "../../base/db/journal.ts";
import { record } from "../../base/db/ledger.ts";
import type { Proposal } from "../../base/db/proposals.ts";
import { isAlive } from "../../base/process/identity.ts";
import type { Context } from "../../workspaces/context.ts";
import { insertLongComment } from "../comments/comments.ts";
import {
  findApproval,
  PENDING_MS,
  recordAnswer,
  statusOf,
  type ApprovalRequest,
  type RequestStatus,
} from "./requests.ts";

/** How much of a reason a refusal repeats. A proposal's comments keep the whole of a longer one. */
const MAX_REASON_CHARS = 2000;
const MAX_KEPT_CHARS = 40_000;

/** The hint for a request that can no longer be answered, by its status. */
const TOO_LATE: Record<Exclude<RequestStatus, "pending"> | "unknown", string> = {
  approved: "It needs no second approval. Reject it to withdraw the first.",
  spent: "The action has been carried out, so your answer changed nothing.",
  rejected: "Nothing will happen, unless it is asked for and approved anew.",
  expired: "Nothing will happen, unless it is asked for and approved anew.",
  unknown: "Nothing will happen, unless it is asked for and approved anew.",
};

/**
 * A person's answer. Only the interfaces that a model cannot reach may approve. A rejection also withdraws every
 * approval about the same subject that has not been spent, this request's own included.
 */
export function answerApproval(
  { db }: Context,
  id: string,
  answer: "approved" | "rejected",
  channel: string,
  rawComment?: string,
): Approval {
  const decided = db.transaction(() => {
    const approval = findApproval(db, id);
    if (!approval) return refuseAnswer(db, id, channel, "unknown");
    const status = statusOf(approval);
    const isWithdrawal = status === "approved" && answer === "rejected";
    if (status !== "pending" && !isWithdrawal) return refuseAnswer(db, id, channel, status, approval);
    const { task_id } = approval;
    const comment = reasonOf(
      rawComment,
      answer === "rejected" && task_id !== null ? MAX_KEPT_CHARS : MAX_REASON_CHARS,
    );
    if (answer === "rejected") {
      requireNoWrite(db, approval);
      const live = openApprovals(db, approval).filter(
        (other) => other.id !== id && other.state === "approved",
      );
      for (const other of live) decide(db, other, answer, channel, comment);
      if (task_id !== null) keepRejection(db, { ...approval, task_id }, channel, comment, true);
    } else if (task_id !== null) clearRejection(db, task_id);
    return decide(db, approval, answer, channel, comment);
  });
  if (decided instanceof PatchgateError) throw decided;
  return decided;
}

/** Takes an approval back without saying no. The request then waits for an answer again. */
export function withdrawApproval({ db }: Context, id: string, channel: string): Approval {
  const withdrawn = db.transaction(() => {
    const approval = findApproval(db, id);
    if (!approval) return refuseAnswer(db, id, channel, "unknown");
    const status = statusOf(approval);
    if (status === "pending") return approval;
    if (status !== "approved") return refuseAnswer(db, id, channel, status, approval);
    requireNoWrite(db, approval);
    const waiting = {
      state: "pending",
      comment: null,
      failed_attempt: null,
      expires_at: Date.now() + PENDING_MS,
    } as const;
    approvals.update(db, waiting, { id });
    recordAnswer(db, approval, "withdrawn", channel);
    return { ...approval, ...waiting };
  });
  if (withdrawn instanceof PatchgateError) throw withdrawn;
  return withdrawn;
}

/** A person's "no" to a proposal, whether or not anything was asked of them. It answers all of its open requests. */
export function rejectProposal(
  { db }: Context,
  root: string,
  { task_id, state }: Proposal,
  channel: string,
  rawComment?: string,
): void {
  const comment = reasonOf(rawComment, MAX_KEPT_CHARS);
  const subject = { root, task_id, action: state === "applied" ? "COMMIT" : "APPLY" } as const;
  db.transaction(() => {
    requireNoWrite(db, subject);
    const open = openApprovals(db, subject);
    for (const approval of open) decide(db, approval, "rejected", channel, comment);
    if (open.length === 0) recordAnswer(db, subject, "rejected", channel, gistOf(comment));
    keepRejection(
      db,
      { task_id, action: open.at(-1)?.action ?? subject.action },
      channel,
      comment,
      open.length > 0,
    );
  });
}

export function recordRefusedAnswer(
  db: Database,
  client: string,
  message: string,
  approval?: Approval,
): void {
  const { root, task_id } = approval ?? {};
  record(db, { client, action: "approve", root, task_id, outcome: "INVALID_STATE_TRANSITION", message });
}

/** An approved write that is under way may have passed its last gate, and then a rejection would not stop it. */
function requireNoWrite(db: Database, subject: Omit<ApprovalRequest, "content">): void {
  const { root, task_id } = subject;
  const { owner, intent } = journal.first(db, { root }) ?? {};
  if (!owner || intent?.task_id !== task_id || !isAlive(owner)) return;
  if (
    !openApprovals(db, subject).some(({ state, action }) => state === "approved" && action === intent.action)
  )
    return;
  throw new PatchgateError(
    "INVALID_STATE_TRANSITION",
    `The ${intent.action} of proposal ${task_id} is under way, so a rejection cannot stop it.`,
    "Nothing was recorded. See how it ends, and reject the proposal then if you still want to.",
  );
}

function refuseAnswer(
  db: Database,
  id: string,
  channel: string,
  status: keyof typeof TOO_LATE,
  approval?: Approval,
): PatchgateError {
  const message = `The request ${id.slice(0, 40)} is ${status}, so it cannot be answered.`;
  recordRefusedAnswer(db, channel, message, approval);
  return new PatchgateError("INVALID_STATE_TRANSITION", message, TOO_LATE[status], { status });
}

/**
 * `wasAsked` means that a rejected request exists, through which the caller will hear of the rejection. Otherwise their
 * next request is refused with it.
 */
function keepRejection(
  db: Database,
  { task_id, action }: Pick<ApprovalRequest, "action"> & { task_id: string },
  channel: string,
  comment: string | null,
  wasAsked: boolean,
): void {
  clearRejection(db, task_id);
  rejections.put(db, { task_id, action, comment: gistOf(comment), decided_by: channel, delivered: wasAsked });
  if (comment !== null) insertLongComment(db, task_id, channel, comment);
}

function decide(
  db: Database,
  approval: Approval,
  state: "approved" | "rejected",
  channel: string,
  comment: string | null,
): Approval {
  const expires_at = Date.now() + (state === "approved" ? approval.valid_ms : 0);
  const decision = { state, decided_by: channel, comment: gistOf(comment), expires_at };
  approvals.update(db, decision, { id: approval.id });
  recordAnswer(db, approval, state, channel, decision.comment);
  return { ...approval, ...decision };
}

function reasonOf(comment: string | undefined, maxChars: number): string | null {
  const reason = comment?.trim() ?? "";
  if (reason.length <= maxChars) return reason || null;
  const message = `The comment has ${reason.length} characters, and the limit is ${maxChars}.`;
  throw new PatchgateError("LIMIT_EXCEEDED", message, "Shorten it. Your answer has not been recorded.");
}

function gistOf(reason: string | null): string | null {
  return reason && clip(reason, MAX_REASON_CHARS);
}
