import { PatchgateError } from "../base/errors.ts";
import { DEFAULT_WAIT_SECONDS } from "../base/limits.ts";
import { pollUntil } from "../base/poll.ts";
import { type Run, findRun, hasEnded } from "../base/db/runs.ts";
import { pausesUntilWrite, watchWrites } from "../base/db/watch.ts";
import type { Context } from "../workspaces/context.ts";
import { reapRuns } from "./reap.ts";

const REAP_EVERY_MS = 500;
/** Logs and clocks change while the database does not. */
const LOOK_EVERY_MS = 100;

/** How long a call waits that has asked for `seconds`, or for nothing. */
export function waitLimit({ call }: Context, seconds: number | undefined): number {
  return seconds ?? (call.waitsToEnd ? Infinity : DEFAULT_WAIT_SECONDS);
}

/**
 * Waits for something that a run will bring about. A runner that dies meanwhile is noticed. A database that is locked
 * for a while, as when the disk stalls under a runner's write, only prolongs the wait.
 */
export async function waitFor(
  context: Context,
  seconds: number | undefined,
  check: () => boolean,
): Promise<boolean> {
  let reapedAt = performance.now();
  const isNew = watchWrites(context.db, LOOK_EVERY_MS);
  async function look(): Promise<boolean> {
    if (!isNew()) return false;
    if (performance.now() - reapedAt > REAP_EVERY_MS) {
      await reapRuns(context);
      reapedAt = performance.now();
    }
    return check();
  }
  const unlessBusy = (error: unknown): false => {
    if (error instanceof PatchgateError && error.code === "REPOSITORY_BUSY") return false;
    throw error;
  };
  const limitMs = waitLimit(context, seconds) * 1000;
  using pauses = pausesUntilWrite(context.db);
  return await pollUntil(() => look().catch(unlessBusy), limitMs, context.call.signal, pauses.pause);
}

/** The run as it is once it has ended, or when the wait does. `onPoll` sees it while it has not. */
export async function awaitRun(
  context: Context,
  run: Run,
  seconds?: number,
  onPoll?: (run: Run) => void,
): Promise<Run> {
  let current = run;
  await waitFor(context, seconds, () => {
    current = findRun(context.db, run.id) ?? current;
    if (!hasEnded(current)) onPoll?.(current);
    return hasEnded(current);
  });
  return current;
}
