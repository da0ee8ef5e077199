import { gitText, runGit } from "../base/git/run.ts";
import { unsafePathReason } from "../patch/path-rules.ts";
import { nulTerminated } from "../worktree/checkout/git-dir.ts";
import { inspectInside } from "./disk.ts";
import { MAX_FILE_BYTES } from "./limits.ts";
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
  const { files, root, rules, commit, signal } = source;
  const git = (args: string[], paths: string[] = []): Promise<unknown> =>
    runGit(files.git, args, { input: nulTerminated(paths), signal });
  const differences = await source.differences([folder]);
  const visible = differences.filter(({ path }) => !rules.isProtected(path));
  const [present, absent, skipped]: [string[], string[], string[]] = [[], [], []];
  let untracked = 0;
  for (const { path, state } of visible) {
    const isExcess = state === "untracked" && ++untracked > MAX_UNTRACKED_FILES;
    const isReadable = !isExcess && unsafePathReason(path) === undefined;
    const stats = isReadable ? await inspectInside(root, path) : undefined;
    if (state === "deleted" || (state === "conflicted" && !stats)) absent.push(path);
    else if (!stats || stats.size > MAX_FILE_BYTES) skipped.push(path);
    else present.push(path);
  }
  await git(["read-tree", "--no-sparse-checkout", commit ?? "--empty"]);
  await git(["update-index", "--force-remove", "-z", "--stdin"], absent);
  await git(["update-index", "--add", "--replace", "-z", "--stdin"], present);
  const tree = await gitText(files.git, ["write-tree", "--missing-ok"], { signal });
  return { tree, skipped, protectedFiles: differences.length - visible.length };
}
