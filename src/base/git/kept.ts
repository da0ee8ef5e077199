import type { Socket } from "node:net";
import { startGit, type GitProcess, type GitTarget } from "./run.ts";

// Starting git takes ten times as long as a small question does. So a process that answers questions from its input
// waits a while for the next ones. It ends with its input, and so with this process.

export interface BorrowedGit extends GitProcess {
  /** Call it once, having removed all listeners. `bytes` is how much it has printed, and Infinity ends it. */
  giveBack(bytes: number): void;
}

interface Kept {
  git: GitProcess;
  stamp: string | undefined;
  uses: number;
  bytes: number;
  timer?: NodeJS.Timeout;
}

const IDLE_MS = 60_000;
/** Git holds on to much of what it has read. */
const MOST = { uses: 200, bytes: 4 * 1024 * 1024 };

const idle = new Map<string, Kept>();

/** A process with these arguments that nobody else uses. Only a target with `packsStamp` gets one that was used before. */
export function borrowGit(
  target: GitTarget,
  args: readonly string[],
  config?: readonly string[],
): BorrowedGit {
  const key = JSON.stringify([target.gitDir, target.env, args, config]);
  // On Windows, the packs that git has open could not be removed meanwhile.
  const stamp = target.signal || process.platform === "win32" ? undefined : target.packsStamp?.();
  const found = stamp === undefined ? undefined : take(key);
  const isFit =
    found?.stamp === stamp && found?.git.process.exitCode === null && !found.git.process.signalCode;
  if (!isFit) found?.git.stdin.end();
  const kept = isFit ? found : { git: startGit(target, args, { config }), stamp, uses: 0, bytes: 0 };
  holdEventLoop(kept.git, "ref");
  return {
    ...kept.git,
    giveBack(bytes) {
      const isWorn = (kept.uses += 1) >= MOST.uses || (kept.bytes += bytes) >= MOST.bytes;
      if (stamp === undefined || isWorn || idle.has(key)) return void kept.git.stdin.end();
      holdEventLoop(kept.git, "unref");
      idle.set(key, { ...kept, timer: setTimeout(() => take(key)?.git.stdin.end(), IDLE_MS).unref() });
    },
  };
}

function take(key: string): Kept | undefined {
  const kept = idle.get(key);
  idle.delete(key);
  clearTimeout(kept?.timer);
  return kept;
}

function holdEventLoop({ process: git }: GitProcess, how: "ref" | "unref"): void {
  for (const handle of [git, ...([git.stdin, git.stdout, git.stderr] as Socket[])]) handle[how]();
}
