import { join } from "node:path";
import { runGitApart } from "../../base/git/apart.ts";
import { GitError } from "../../base/git/run.ts";
import { postdateIndex, type OwnGit } from "./git-dir.ts";
import { asArguments, WITHOUT_LFS, type GitConfig } from "./source.ts";

/** Runs a git command that checks files out and rewrites the index. A filter that hangs is stopped with it. */
export async function writeFiles(
  git: OwnGit,
  args: readonly string[],
  { config, input, signal }: { config: GitConfig; input?: string; signal: AbortSignal },
): Promise<void> {
  // The files are known to be as git wrote them. Reading the newest again would cost time, and misjudge LFS files.
  postdateIndex(join(git.gitDir, "index"));
  const settings = [...asArguments(config), "checkout.workers=0"];
  const { stderr } = await runGitApart(git, args, { config: settings, input, signal });
  // Git goes on, and exits 0, when a filter that is not marked as required fails.
  if (/^error: /m.test(stderr)) throw new GitError(git, args, stderr);
}

/** Writes each file of the tree that is missing or is not the one that git wrote. It looks at every file. */
export function writeTree(git: OwnGit, tree: string, signal: AbortSignal): Promise<void> {
  return writeFiles(git, ["read-tree", "--reset", "-u", tree], { config: WITHOUT_LFS, signal });
}

/** Writes only what differs between two trees, in a checkout that holds exactly the first. */
export function switchTree(git: OwnGit, from: string, to: string, signal: AbortSignal): Promise<void> {
  return writeFiles(git, ["read-tree", "-m", "-u", from, to], { config: WITHOUT_LFS, signal });
}

/** Makes these paths as the tree has them, in the index and on disk. No file may be at any of them. */
export function writePaths(
  git: OwnGit,
  tree: string,
  paths: readonly string[],
  signal: AbortSignal,
): Promise<void> {
  const args = ["restore", `--source=${tree}`, "--staged", "--worktree", "--", ...paths];
  return writeFiles(git, args, { config: WITHOUT_LFS, signal });
}
