import { rmSync } from "node:fs";
import { join } from "node:path";
import { required } from "../base/errors.ts";
import { treeish } from "../base/git/private-store.ts";
import { unsafePathReason } from "../patch/path-rules.ts";
import { copyIndex } from "../worktree/checkout/git-dir.ts";
import { snapshotTree } from "../worktree/checkout/snapshot.ts";
import { inspectInside } from "./disk.ts";
import { MAX_FILE_BYTES } from "./limits.ts";
import { pathspecOf } from "./paths.ts";
import type { ReadSource } from "./source.ts";

/** More than this is a folder that someone forgot to ignore. */
const MAX_UNTRACKED_FILES = 500;

interface Uncommitted {
  /** In the throwaway git dir. */
  tree: string;
  /** Changed files that the tree leaves as HEAD has them. */
  skipped: string[];
  protectedFiles: number;
}

/** HEAD with the work tree's changes below `folder`, staged or not, and its new files. Protected ones are never read. */
export async function writeUncommittedTree(source: ReadSource, folder: string): Promise<Uncommitted> {
  const { files, root, rules, commit, signal, store } = source;
  const differences = await source.differences([folder]);
  const visible = differences.filter(({ path }) => !rules.isProtected(path));
  const [taken, skipped]: [Set<string>, string[]] = [new Set(), []];
  let untracked = 0;
  for (const { path, state } of visible) {
    const isExcess = state === "untracked" && ++untracked > MAX_UNTRACKED_FILES;
    const isReadable = !isExcess && unsafePathReason(path) === undefined;
    const stats = isReadable ? await inspectInside(root, path) : undefined;
    const isGone = state === "deleted" || (state === "conflicted" && !stats);
    if (isGone || (stats && stats.size <= MAX_FILE_BYTES)) taken.add(path);
    else skipped.push(path);
  }
  for (const path of skipped) taken.delete(path);
  const git = { ...files.git, gitDir: required(files.git.gitDir, "The git dir"), workTree: root, signal };
  // Listing the files has left entries without content in the throwaway index.
  rmSync(join(git.gitDir, "index"), { force: true });
  copyIndex(store.repository.gitDir, join(git.gitDir, "index"));
  const { tree } = await snapshotTree(git, treeish(store.repository, commit), {
    takes: (path) => taken.has(path),
    pathspec: pathspecOf(folder),
  });
  return { tree, skipped, protectedFiles: differences.length - visible.length };
}
