import { text } from "node:stream/consumers";
import { killGroup } from "../process/group.ts";
import { identify, type ProcessId } from "../process/identity.ts";
import { startGit, type GitOptions, type GitTarget } from "./run.ts";

export interface ApartOptions extends GitOptions {
  /** Called before git is given its input. */
  onStart?: (child: ProcessId) => void;
}

const GRACE_MS = 3000;

/**
 * Runs git in a process group of its own, so a kill of our group cannot strand git's lock files.
 * Only `options.signal` ends it, and then its filters, hooks and signing program too.
 */
export async function runGitApart(
  target: GitTarget,
  args: readonly string[],
  { signal, onStart, ...options }: ApartOptions,
): Promise<{ stdout: string; stderr: string }> {
  signal?.throwIfAborted();
  const git = startGit({ ...target, signal: undefined }, args, { ...options, detached: true });
  const { pid } = git.process;
  const output = text(git.stdout).catch(() => "");
  let grace: NodeJS.Timeout | undefined;
  // A daemon that a hook or signing program started may keep the pipes open for good.
  const stopWaitingSoon = (): void => {
    grace ??= setTimeout(() => {
      if (signal?.aborted) killGroup(git.process);
      for (const pipe of [git.stdout, git.process.stderr]) pipe.destroy();
    }, GRACE_MS);
  };
  // As Ctrl-C would: on SIGINT, hook runners bring back the unstaged edits that they have set aside.
  const interrupt = (): void => {
    killGroup(git.process, "SIGINT");
    stopWaitingSoon();
  };
  git.process.once("exit", stopWaitingSoon);
  signal?.addEventListener("abort", interrupt);
  try {
    const child = pid && identify(pid);
    if (child) onStart?.(child);
    git.stdin.end(options.input);
    const { stderr } = await git.ended.finally(() => signal?.throwIfAborted());
    return { stdout: (await output).trim(), stderr };
  } finally {
    clearTimeout(grace);
    signal?.removeEventListener("abort", interrupt);
    if (signal?.aborted) killGroup(git.process);
    git.stdin.destroy();
  }
}
