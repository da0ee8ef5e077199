import { setTimeout as sleep } from "node:timers/promises";

const LONGEST_PAUSE_MS = 100;

/** Checks at once, then ever less often. False when the time ran out or the signal fired first. */
export async function pollUntil(
  check: () => boolean | Promise<boolean>,
  timeoutMs: number,
  signal?: AbortSignal,
  pause: (ms: number) => Promise<unknown> = sleep,
): Promise<boolean> {
  const start = performance.now();
  while (!(await check())) {
    const elapsed = performance.now() - start;
    if (elapsed >= timeoutMs || signal?.aborted) return false;
    await pause(Math.min(4 + elapsed / 200, LONGEST_PAUSE_MS));
  }
  return true;
}
