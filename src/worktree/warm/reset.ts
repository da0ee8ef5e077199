import { unlinkSync, utimesSync } from "node:fs";
import { join, posix } from "node:path";
import { runGit } from "../../base/git/run.ts";
import type { Move } from "../checkout/checkout.ts";
import { narrow } from "../checkout/sparse.ts";
import { fromRaw, onDisk, type RawPath } from "../checkout/staging.ts";
import { switchTree, writeTree } from "../checkout/write-files.ts";
import { hasPlainParents, inspect } from "../files.ts";

/** A file can be dated this much before the time at which it was written. */
const CLOCK_TICK_MS = 20;

/**
 * Resets the tracked files and removes untracked ones that are not ignored. A file that is right already keeps its
 * times, and one that is written gets the present time, which is what incremental builds go by. Gives the tracked
 * paths whose content may have changed.
 */
export async function resetCheckout({ git, source, held, tree, changed, signal }: Move): Promise<string[]> {
  const lookedAt = new Date(Date.now() - CLOCK_TICK_MS);
  // Together these two are the work of `git status`, and all that there is to do after most commands.
  const [differing, untracked] = await Promise.all([
    runGit(git, ["diff-files", "--name-only", "-z", "--ignore-submodules=all"], { signal }),
    runGit(git, ["clean", "-ffdn"], { signal }),
  ]);
  const dirty: RawPath[] = differing.stdout.toString("latin1").split("\0").slice(0, -1);
  const rewritten = [...changed, ...dirty.map(fromRaw)];
  const hasUntracked = untracked.stdout.length > 0;

  if (dirty.length > 0 || hasUntracked || source.isSparse) {
    await narrow(git, held.widened, signal);
    for (const path of dirty) {
      // Git would take a file for its own if it was changed within the second in which it was written.
      const isFile = hasPlainParents(git.workTree, fromRaw(path)) && inspect(onDisk(git, path))?.isFile();
      if (isFile) unlinkSync(onDisk(git, path));
    }
    await writeTree(git, tree, signal);
  } else if (changed.length > 0) {
    await switchTree(git, held.tree, tree, signal);
  } else {
    // Every file was right at that time, so git need not read again those that are as young as the index.
    utimesSync(join(git.gitDir, "index"), lookedAt, lookedAt);
  }
  // Only now do the commit's own ignore rules hold.
  if (hasUntracked || rewritten.some((path) => posix.basename(path) === ".gitignore")) {
    await runGit(git, ["clean", "-ffdq"], { signal });
  }
  return rewritten;
}
