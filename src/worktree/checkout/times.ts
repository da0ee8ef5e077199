import { utimesSync } from "node:fs";
import { join } from "node:path";
import { hasPlainParents, inspect } from "../files.ts";
import type { Checkout } from "./checkout.ts";
import { nulTerminated, type OwnGit } from "./git-dir.ts";
import { writeFiles } from "./write-files.ts";

/** Makes files of a checkout no younger than the given times, in such a way that git still takes them as unchanged. */
export async function backdate(
  { git, record }: Checkout,
  times: Record<string, number>,
  signal: AbortSignal,
): Promise<void> {
  const submodules = Object.keys(record.gitlinks);
  const younger = Object.entries(times).filter(([path, ms]) => {
    const stats = inspect(join(git.workTree, path));
    const isOwn = !submodules.some((folder) => path.startsWith(`${folder}/`));
    return stats?.isFile() && stats.mtimeMs > ms + 1 && isOwn && hasPlainParents(git.workTree, path);
  });
  if (younger.length === 0) return;
  for (const [path, ms] of younger) utimesSync(join(git.workTree, path), ms / 1000, ms / 1000);
  const paths = younger.map(([path]) => path);
  await refreshIndex(git, paths, signal);
  const options = { config: {}, input: nulTerminated(paths), signal };
  // This writes only a file that its own attributes would convert, which git never finds equal to its blob.
  await writeFiles(
    git,
    ["checkout-index", "--force", "--index", "--ignore-skip-worktree-bits", "-z", "--stdin"],
    options,
  );
}

/** Makes git note the present times of files whose content it has. */
export function refreshIndex(git: OwnGit, paths: readonly string[], signal: AbortSignal): Promise<void> {
  const args = ["add", "--refresh", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"];
  return writeFiles(git, args, { config: {}, input: nulTerminated(paths), signal });
}

/**
 * Call it before files of `root` are replaced. Its result dates their replacements below `folder` to a later second,
 * where they are not so already, and gives those paths. Python's bytecode and some build tools count in whole seconds,
 * and would take a file that was replaced within one for unchanged.
 */
export function noteTimes(root: string, paths: readonly string[]): (folder: string) => string[] {
  const secondOf = (folder: string, path: string): number => {
    const stats = hasPlainParents(folder, path) ? inspect(join(folder, path)) : undefined;
    return stats?.isFile() ? Math.floor(stats.mtimeMs / 1000) : Number.NaN;
  };
  const before = paths.map((path) => ({ path, second: secondOf(root, path) }));
  return (folder) => {
    const alike = before.filter(({ path, second }) => secondOf(folder, path) <= second);
    for (const { path, second } of alike) utimesSync(join(folder, path), second + 1, second + 1);
    return alike.map(({ path }) => path);
  };
}
