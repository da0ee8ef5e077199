import { unlinkSync } from "node:fs";
import { posix } from "node:path";
import { runGit } from "../../base/git/run.ts";
import type { Move } from "../checkout/checkout.ts";
import { narrow } from "../checkout/sparse.ts";
import { fromRaw, onDisk, type RawPath } from "../checkout/staging.ts";
import { noteTimes, refreshIndex } from "../checkout/times.ts";
import { switchTree, writeTree } from "../checkout/write-files.ts";
import { hasPlainParents, inspect } from "../files.ts";

/**
 * Resets the tracked files and removes untracked ones that are not ignored, unless the checkout `isClean`. A file that
 * is right already keeps its times, and one that is written gets a later time, which is what incremental builds go by.
 * Gives the tracked paths whose content may have changed.
 */
export async function resetCheckout(
  { git, source, held, tree, changed, signal }: Move,
  isClean: boolean,
): Promise<string[]> {
  const [differing, untracked] = isClean
    ? []
    : await Promise.all([
        runGit(git, ["diff-files", "--name-only", "-z", "--ignore-submodules=all"], { signal }),
        runGit(git, ["clean", "-ffdn"], { signal }),
      ]);
  const dirty: RawPath[] = differing?.stdout.toString("latin1").split("\0").slice(0, -1) ?? [];
  const rewritten = [...new Set([...changed, ...dirty.map(fromRaw)])];
  const hasUntracked = Boolean(untracked?.stdout.length);
  const postdate = noteTimes(git.workTree, rewritten);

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
  }
  const postdated = postdate(git.workTree);
  if (postdated.length > 0) await refreshIndex(git, postdated, signal);
  // Only now do the commit's own ignore rules hold.
  if (hasUntracked || rewritten.some((path) => posix.basename(path) === ".gitignore")) {
    await runGit(git, ["clean", "-ffdq"], { signal });
  }
  return rewritten;
}
