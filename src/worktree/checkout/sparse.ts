import { readdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { parentFolders } from "../../base/paths.ts";
import { gitFields } from "../../base/git/run.ts";
import { hasPlainParents, inspect, removeTree } from "../files.ts";
import { nulTerminated, type OwnGit } from "./git-dir.ts";
import { WITHOUT_LFS } from "./source.ts";
import { writeFiles } from "./write-files.ts";

/** Checks out the files that the commit changes but the sparse patterns leave out, and gives their paths. */
export async function widen(
  git: OwnGit,
  head: string | null,
  commit: string | null,
  signal: AbortSignal,
  isWithheld: (path: string) => boolean,
): Promise<string[]> {
  if (head === null || commit === null || head === commit) return [];
  const diff = ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", "--merge-base", head, commit];
  // 128: the two have no common history.
  const changed = await gitFields(git, diff, { accept: [128], signal });
  const absent = changed.filter((path) => !isWithheld(path) && !inspect(join(git.workTree, path)));
  if (absent.length === 0) return [];
  const args = ["checkout-index", "--index", "--ignore-skip-worktree-bits", "-z", "--stdin"];
  await writeFiles(git, args, { config: WITHOUT_LFS, input: nulTerminated(absent), signal });
  return absent;
}

/** Undoes `widen`, which git's next checkout would refuse to do. */
export async function narrow(git: OwnGit, widened: readonly string[], signal: AbortSignal): Promise<void> {
  if (widened.length === 0) return;
  const input = nulTerminated(widened);
  await writeFiles(git, ["update-index", "--force-remove", "-z", "--stdin"], { config: {}, input, signal });
  for (const path of widened.filter((path) => hasPlainParents(git.workTree, path))) {
    await removeTree(join(git.workTree, path));
    for (const parent of parentFolders(path).reverse()) {
      const folder = join(git.workTree, parent);
      if (inspect(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
    }
  }
}
