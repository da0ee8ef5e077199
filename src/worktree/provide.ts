import { debug } from "../base/debug.ts";
import { messageOf } from "../base/errors.ts";
import type { WorktreeRequest } from "./lease.ts";
import { collectWorktrees } from "./pool/collect.ts";
import { abandonSlot, createSlot, type Slot } from "./pool/slots.ts";
import type { WorktreeSettings } from "./settings.ts";
import { WorktreeUnavailable } from "./unavailable.ts";

/**
 * Fills the used slot that `take` claims, or else a new one, within the time limit. `fill` gets the slot's record
 * if it was used. Throws `WorktreeUnavailable`, or the signal's reason once it fires.
 */
export async function provide<Kept, Provided>(
  request: WorktreeRequest,
  take: () => { slot: Slot; record: Kept } | undefined,
  fill: (slot: Slot, signal: AbortSignal, record?: Kept) => Promise<Provided>,
): Promise<Provided> {
  const { store, settings } = request;
  const deadline = AbortSignal.timeout(settings.creation_timeout_seconds * 1000);
  const signal = request.signal ? AbortSignal.any([request.signal, deadline]) : deadline;
  const attempt = (slot: Slot, record?: Kept): Promise<Provided> =>
    fill(slot, signal, record).catch((error: unknown) => {
      abandonSlot(slot);
      throw error;
    });
  try {
    signal.throwIfAborted();
    const used = take();
    // If anything goes wrong with a used worktree, a new one is made instead.
    const reused =
      used &&
      (await attempt(used.slot, used.record).catch((error: unknown) =>
        debug("A used worktree was passed over", error),
      ));
    return reused || (await attempt(createSlot(store.home)));
  } catch (error) {
    await collectWorktrees(store.home, { idle: false }).catch(() => undefined);
    request.signal?.throwIfAborted();
    throw deadline.aborted ? timedOut(settings) : explain(error);
  }
}

function timedOut(settings: WorktreeSettings): WorktreeUnavailable {
  return new WorktreeUnavailable(
    `The worktree was not ready after ${settings.creation_timeout_seconds} s. Look for a checkout filter that hangs, or raise \`worktrees.creation_timeout_seconds\`.`,
  );
}

const ADVICE: [RegExp, string][] = [
  [/no space left|ENOSPC|quota/i, "Free some disk space; `patchgate gc` removes what Patchgate can spare."],
  [/filter/, "Make sure that the filter's program is on PATH and works in your checkout."],
  [
    /(unable to|cannot) read|failed to unpack|not a (valid|tree) object|(bad|invalid) object/i,
    "Git lacks an object, and Patchgate never fetches. In a partial clone, check these files out once; otherwise run `git fsck`.",
  ],
];

function explain(cause: unknown): WorktreeUnavailable {
  if (cause instanceof WorktreeUnavailable) return cause;
  const message = messageOf(cause);
  const advice = ADVICE.find(([symptom]) => symptom.test(message))?.[1] ?? "Run `patchgate doctor`.";
  const start = message.split("\n", 3).join("; ").slice(0, 600);
  return new WorktreeUnavailable(`The worktree could not be created (${start}). ${advice}`, { cause });
}
