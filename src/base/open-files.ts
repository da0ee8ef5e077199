import { renameSync } from "node:fs";
import { errnoOf } from "./errors.ts";

const PAUSES_MS = [10, 20, 50, 100, 200, 400, 800, 1500];

/**
 * On Windows, a file cannot be replaced or removed while a virus scanner or an indexer has it open, which lasts a
 * moment. So `attempt` is repeated for about three seconds. It must check again whatever the wait could outdate.
 */
export function retryWhileOpen<Result>(attempt: () => Result): Result {
  for (const pause of process.platform === "win32" ? PAUSES_MS : []) {
    try {
      return attempt();
    } catch (error) {
      if (!["EPERM", "EACCES", "EBUSY"].includes(errnoOf(error) ?? "")) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
  return attempt();
}

/** For a file or folder of our own, of which nothing need be checked again. */
export function renameWhenFree(from: string, to: string): void {
  retryWhileOpen(() => renameSync(from, to));
}
