import * as z from "zod";
import { errorBodySchema } from "../errors.ts";
import type { Database } from "./database.ts";
import { defineTable } from "./table.ts";

export const approvalSchema = z.object({
  id: z.string(),
  action: z.enum(["APPLY", "COMMIT", "REVERT", "CONFIGURE", "AUTHORIZE", "BIND", "CREATE"]),
  root: z.string(),
  task_id: z.string().nullable(),
  /** Exactly what is approved, such as the base, the tree and the message. */
  content: z.record(z.string(), z.unknown()),
  /** Covers the action, the root, the task and the content. */
  digest: z.string(),
  /** Who asked. */
  client: z.string(),
  /** The sign-in that asked, at a public address. No other caller can use the approval. */
  sign_in: z.string().nullable(),
  /**
   * A rejection becomes `rejection_delivered` once the caller has been told of it. A request is `overtaken` when its
   * subject changed while it was open, and `successor_delivered` once the caller has been told what took its place.
   * It is `revoked` with the sign-in that made it, or with the browser that approved it.
   */
  state: z.enum([
    "pending",
    "approved",
    "spent",
    "rejected",
    "rejection_delivered",
    "overtaken",
    "successor_delivered",
    "revoked",
  ]),
  /** The channel through which a person answered: elicitation, the terminal or the review page. A pending request has one if its approval was withdrawn. */
  decided_by: z.string().nullable(),
  comment: z.string().nullable(),
  /** How long an approval will hold. It is the asking server's setting, whatever the answering interface's may be. */
  valid_ms: z.number(),
  created_at: z.number(),
  /** When it will end, or did. */
  expires_at: z.number(),
  /** Until then a call waits for the answer, and will act on it at once. */
  awaited_until: z.number(),
  /** The last attempt to carry it out, if that was refused or failed. */
  failed_attempt: z.object({ at: z.number(), error: errorBodySchema }).nullable(),
});

export type Approval = z.infer<typeof approvalSchema>;

export const approvals = defineTable("approvals", approvalSchema, ["content", "failed_attempt"]);

/** A person's "no" to a revision. It stays with the change until that or a later one is approved or written. */
const rejectionSchema = approvalSchema.pick({ action: true, comment: true }).extend({
  task_id: z.string(),
  decided_by: z.string(),
  /** False until a caller has been told of it. The next request is then refused with it. */
  delivered: z.boolean(),
});

export const rejections = defineTable("rejections", rejectionSchema, ["delivered"]);

export type Rejection = z.infer<typeof rejectionSchema>;

/** Rejections of the revision `?`, of its rebases, and of earlier work in its change. Later work answers for itself. */
const UP_TO_REVISION = `WHERE task_id IN (
  SELECT other.task_id FROM proposals own JOIN proposals other USING (change_id)
  WHERE own.task_id = ? AND other.includes ->> '$[#-1]' <= own.includes ->> '$[#-1]')`;

/** The rejection of the latest work up to this revision. */
export function findRejection(db: Database, taskId: string): Rejection | undefined {
  const work = "(SELECT includes ->> '$[#-1]' FROM proposals WHERE proposals.task_id = rejections.task_id)";
  return rejections.first(db, `${UP_TO_REVISION} ORDER BY ${work} DESC`, taskId);
}

export function clearRejection(db: Database, taskId: string): void {
  rejections.remove(db, UP_TO_REVISION, taskId);
}

/** What a request is about: a task or, if it has none, an action on a repository. */
type Subject = Pick<Approval, "root" | "task_id" | "action">;

const OPEN = "state IN ('pending', 'approved') AND expires_at > ?";
const ABOUT = "task_id IS ? AND (task_id IS NOT NULL OR (root = ? AND action = ?))";

/** Oldest first. */
export function pendingApprovals(db: Database): Approval[] {
  return approvals.all(db, "WHERE state = 'pending' AND expires_at > ? ORDER BY seq", Date.now());
}

/** The approvals that were given and can still be used, oldest first. */
export function liveApprovals(db: Database): Approval[] {
  return approvals.all(db, "WHERE state = 'approved' AND expires_at > ? ORDER BY seq", Date.now());
}

/** Pending or approved, oldest first. */
export function openApprovals(db: Database, { root, task_id, action }: Subject): Approval[] {
  return approvals.all(db, `WHERE ${OPEN} AND ${ABOUT} ORDER BY seq`, Date.now(), task_id, root, action);
}

/** The requests about no task that are open, or have ended since `time`. Oldest first. */
export function approvalsWithoutTask(db: Database, time: number): Approval[] {
  return approvals.all(db, "WHERE task_id IS NULL AND expires_at > ? ORDER BY seq", time);
}

export function approvalsStartingWith(db: Database, start: string): Approval[] {
  return approvals.all(db, "WHERE instr(id, ?) = 1 LIMIT 6", start);
}

/** Ends the open requests about a subject that has changed: they were made, or answered, before that. */
export function overtakeApprovals(db: Database, subject: Subject | { task_id: string }): void {
  const { root = "", action = "" } = "root" in subject ? subject : {};
  const now = Date.now();
  const ending = { state: "overtaken", expires_at: now } as const;
  approvals.update(db, ending, `WHERE ${OPEN} AND ${ABOUT}`, now, subject.task_id, root, action);
}

/** Ends the open requests of a sign-in, or the unspent approvals of a browser. */
export function revokeApprovals(db: Database, whose: { sign_in: string } | { decided_by: string }): void {
  const now = Date.now();
  const [name, value] = "sign_in" in whose ? ["sign_in", whose.sign_in] : ["decided_by", whose.decided_by];
  approvals.update(db, { state: "revoked", expires_at: now }, `WHERE ${OPEN} AND ${name} = ?`, now, value);
}

/** A proposal has changed state, so nothing that was asked or answered about it before still holds. */
export function forgetAnswers(db: Database, task_id: string): void {
  overtakeApprovals(db, { task_id });
  approvals.update(db, { state: "rejection_delivered" }, { task_id, state: "rejected" });
  clearRejection(db, task_id);
}

export function keepNewestPending(db: Database, count: number): void {
  const older = "SELECT seq FROM approvals WHERE state = 'pending' ORDER BY seq DESC LIMIT -1 OFFSET ?";
  approvals.remove(db, `WHERE seq IN (${older})`, count);
}
