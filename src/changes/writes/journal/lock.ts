import { randomBytes } from "node:crypto";
import { errnoOf, messageOf, PatchgateError, toErrorBody } from "../../../base/errors.ts";
import { LOCK_WAIT_MS } from "../../../base/limits.ts";
import { forOwner, wordHint } from "../../../base/next-step.ts";
import { pollUntil } from "../../../base/poll.ts";
import { lockIndex } from "../../../base/git/index-lock.ts";
import type { PrivateStore } from "../../../base/git/private-store.ts";
import type { Repository } from "../../../base/git/repository.ts";
import { holdOffTermination } from "../../../base/process/termination.ts";
import { journal, type Intent } from "../../../base/db/journal.ts";
import type { Context } from "../../../workspaces/context.ts";
import { storeOf } from "../../../workspaces/private-store.ts";
import type { Workspace } from "../../../workspaces/workspace.ts";
import { busy, claim, release } from "./claim.ts";
import { abandon, recover, settle } from "./settle.ts";
import { openWrite, type Write } from "./write.ts";

/** With the wait for the lock, a call stays within 50 s. */
const DEFAULT_TIMEOUT_SECONDS = 25;

export interface RepositoryLock {
  /** Fires at the write's deadline, or when the process is told to end. */
  signal: AbortSignal;
  /** The store and the repository as they are now. Git commands on the repository end with `signal`. */
  open(): Promise<PrivateStore>;
  /** Opens the journal and, for a write to the checkout, takes git's index lock. Nothing else starts a `Write`. */
  begin(
    repository: Repository,
    action: Intent["action"],
    taskId: string,
    inCheckout?: boolean,
  ): Promise<Write>;
}

/**
 * Runs `work` as the repository's only writer. An interrupted write is recovered first. If it is in conflict and
 * belongs to `giveUpTaskId`, it is given up. Whatever `work` begins is finished or undone before this returns.
 */
export async function withRepositoryLock<T>(
  context: Context,
  workspace: Workspace,
  work: (lock: RepositoryLock) => Promise<T>,
  giveUpTaskId?: string,
): Promise<T> {
  const { db } = context;
  const { root } = workspace;
  const waitUntil = performance.now() + LOCK_WAIT_MS;
  const timeLeft = (): number => waitUntil - performance.now();
  if (!(await pollUntil(() => claim(db, root), LOCK_WAIT_MS))) throw busy(db, root);

  const stop = new AbortController();
  const { signal } = stop;
  using _held = holdOffTermination(() => stop.abort(stopped("Patchgate was told to end")));
  const seconds = workspace.write_timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS;
  const startClock = (): NodeJS.Timeout =>
    setTimeout(
      () => stop.abort(stopped(`Git, its filters, hooks and signing took more than ${seconds} s`)),
      seconds * 1000,
    );
  let clock: NodeJS.Timeout | undefined;
  let write: Write | undefined;

  const lock: RepositoryLock = {
    signal,
    async open() {
      const store = await storeOf(context, workspace);
      return { ...store, repository: { ...store.repository, signal } };
    },
    async begin({ gitDir: git_dir, head }, action, task_id, inCheckout = true) {
      const token = randomBytes(6).toString("hex");
      const intent = {
        action,
        task_id,
        token,
        git_dir,
        head,
        swaps: [],
        folders: [],
        staged: false,
        done: false,
      };
      write = openWrite(context, root, intent);
      write.swapped = new Set();
      write.record({});
      clearTimeout(clock);
      if (inCheckout) await lockIndex(git_dir, token, timeLeft(), signal);
      clock = startClock();
      return write;
    },
  };

  try {
    try {
      await recoverEarlierWrite(leftover(context, root), timeLeft(), giveUpTaskId);
      clock = startClock();
      return await work(lock);
    } finally {
      clearTimeout(clock);
      if (write) await settle(write);
    }
  } catch (error) {
    throw explain(error);
  } finally {
    release(db, root);
  }
}

async function recoverEarlierWrite(
  write: Write | undefined,
  waitMs: number,
  giveUpTaskId?: string,
): Promise<void> {
  if (!write) return;
  try {
    await recover(write, waitMs);
  } catch (error) {
    if (write.intent.task_id !== giveUpTaskId || toErrorBody(error).code !== "APPLY_RECOVERY_CONFLICT")
      throw error;
    await abandon(write);
  }
}

const BRIEF_WAIT_MS = 500;

/** Recovers a write whose process has died. It never waits for a live writer, and never fails the call. */
export async function recoverIfAbandoned(context: Context, root: string): Promise<void> {
  const { db, call } = context;
  if (!journal.first(db, { root }) || !claim(db, root)) return;
  try {
    const write = leftover(context, root);
    if (write) await recover(write, BRIEF_WAIT_MS);
  } catch (error) {
    const refusal = toErrorBody(explain(error));
    call.recovered.push(`${refusal.code}: ${refusal.message} ${wordHint(refusal, forOwner)}`);
  } finally {
    release(db, root);
  }
}

function leftover(context: Context, root: string): Write | undefined {
  const intent = journal.first(context.db, { root })?.intent;
  return intent ? openWrite(context, root, intent) : undefined;
}

function stopped(cause: string): PatchgateError {
  return new PatchgateError(
    "WORKSPACE_PRECONDITION_FAILED",
    `${cause}, so the write was stopped.`,
    'Make sure that nothing waits for a prompt, or have the owner raise "write_timeout_seconds". Then try again.',
  );
}

/** A full disk or a missing permission is the user's to correct, wherever in a write it strikes. */
function explain(error: unknown): unknown {
  if (error instanceof PatchgateError || errnoOf(error) === undefined) return error;
  return new PatchgateError(
    "WORKSPACE_PRECONDITION_FAILED",
    `The file system stopped the write: ${messageOf(error)}`,
    "Free some space or correct the permissions, then try again. What was begun is undone, at once or by that call.",
    {},
    { cause: error },
  );
}
