import type { Context } from "hono";

const WINDOW_MS = 60_000;

/** Gives a function that counts an event under a key, and tells how many the current minute has seen. */
export function minuteCounter(): (key: string) => number {
  const counts = new Map<string, number>();
  let start = -Infinity;
  return (key) => {
    if (performance.now() - start >= WINDOW_MS) {
      start = performance.now();
      counts.clear();
    }
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    return count;
  };
}

export interface RateLimit {
  /** Requests a minute from one address. */
  each: number;
  /** Requests a minute from all addresses together. */
  total: number;
}

/**
 * Gives a function that counts a request, and tells whether it is within the limit.
 *
 * Every connection comes from the tunnel, so a caller's address is the last in X-Forwarded-For. Behind a tunnel
 * that does not set the header, a caller can forge it. The total holds even then.
 */
export function rateLimiter({ each, total }: RateLimit): (c: Context) => boolean {
  const count = minuteCounter();
  return (c) => {
    const address = c.req.header("x-forwarded-for")?.split(",").at(-1)?.trim().slice(0, 45) ?? "";
    return count(`from ${address}`) <= each && count("total") <= total;
  };
}
