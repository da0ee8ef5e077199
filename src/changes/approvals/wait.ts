import { ANSWER_WAIT_MS } from "../../base/limits.ts";
import { pendingRequestOf } from "../../base/pending-request.ts";
import { pollUntil } from "../../base/poll.ts";
import { approvals } from "../../base/db/approvals.ts";
import type { Context } from "../../workspaces/context.ts";
import { deliverRejection } from "./refusals.ts";
import { findApproval, statusOf } from "./requests.ts";

/**
 * Tries a write and, while it only lacks a person's answer, waits for that. No lock is held meanwhile, so after an
 * approval the write is tried from its first gate.
 */
export async function onceAnswered<T>(
  context: Context,
  seconds: number,
  write: () => Promise<T>,
): Promise<T> {
  const { db, call } = context;
  const deadline = Math.min(
    performance.now() + Math.min(seconds * 1000, ANSWER_WAIT_MS),
    call.answerBy ?? Infinity,
  );
  for (;;) {
    try {
      return await write();
    } catch (error) {
      const id = pendingRequestOf(error);
      if (id === undefined || !(await awaitAnswer(context, id, deadline - performance.now()))) throw error;
      // The answer is told even if an earlier gate would refuse the write by now.
      const request = findApproval(db, id);
      if (request && statusOf(request) === "rejected") throw deliverRejection(db, request);
    }
  }
}

/** False if the time ran out or the caller left. The request is marked meanwhile, so that the person can be told. */
async function awaitAnswer({ db, call }: Context, id: string, timeoutMs: number): Promise<boolean> {
  if (timeoutMs <= 0) return false;
  const awaited_until = Math.ceil(Date.now() + timeoutMs);
  approvals.update(db, { awaited_until }, { id });
  const isSettled = (): boolean => {
    call.onProgress?.("waiting for a person's approval");
    const request = findApproval(db, id);
    return !request || statusOf(request) !== "pending";
  };
  const wasSettled = await pollUntil(isSettled, timeoutMs, call.signal);
  approvals.update(db, { awaited_until: 0 }, { id, awaited_until });
  return wasSettled && !call.signal?.aborted;
}
