import { join } from "node:path";
import { runGitApart } from "../../../base/git/apart.ts";
import { repositoryHome } from "../../../base/git/private-store.ts";
import type { GitOptions, GitTarget } from "../../../base/git/run.ts";
import { journal, type Intent } from "../../../base/db/journal.ts";
import type { Context } from "../../../workspaces/context.ts";

/** One journalled write. It exists only while its process owns the repository's journal row. */
export interface Write {
  context: Context;
  root: string;
  /** A folder in the state directory that is removed with the write. */
  scratch: string;
  intent: Intent;
  /** The targets replaced so far. Undefined in recovery, where any may have been. */
  swapped?: Set<string>;
  /** Saves what is about to happen, before it does. `alongside` commits with it or not at all. */
  record(changes: Partial<Intent>, alongside?: () => void): void;
  /** Runs a git command that writes to the repository. Recovery waits for it. */
  git(target: GitTarget, args: readonly string[], options?: GitOptions): Promise<string>;
}

export function openWrite(context: Context, root: string, intent: Intent): Write {
  const { db, stateDir } = context;
  const write: Write = {
    context,
    root,
    scratch: join(repositoryHome(stateDir, root), "writes", intent.token),
    intent,
    record(changes, alongside) {
      const next = { ...write.intent, ...changes };
      db.transaction(() => {
        journal.update(db, { intent: next }, { root });
        alongside?.();
      });
      write.intent = next;
    },
    async git(target, args, options) {
      const onStart = (child: string): void => write.record({ child });
      return (await runGitApart(target, args, { ...options, onStart })).stdout;
    },
  };
  return write;
}
