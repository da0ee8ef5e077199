import { DEFAULT_WAIT_SECONDS } from "../base/limits.ts";
import { pollUntil } from "../base/poll.ts";
import { type Run, findRun, hasEnded } from "../base/db/runs.ts";
import type { Context } from "../workspaces/context.ts";
import { reapRuns } from "./reap.ts";

const REAP_EVERY_MS = 500;

/** How long a call waits that has asked for `seconds`, or for nothing. */
export function waitLimit({ call }: Context, seconds: number | undefined): number {
  return seconds ?? (call.waitsToEnd ? Infinity : DEFAULT_WAIT_SECONDS);
}

/** Waits for something that a run will bring about. A runner that dies meanwhile is noticed. */
export async function waitFor(
  context: Context,
  seconds: number | undefined,
  check: () => boolean,
): Promise<boolean> {
  let reapedAt = performance.now();
  return pollUntil(
    async () => {
      if (performance.now() - reapedAt > REAP_EVERY_MS) {
        await reapRuns(context);
        reapedAt = performance.now();
      }
      return check();
    },
    waitLimit(context, seconds) * 1000,
    context.call.signal,
  );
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
