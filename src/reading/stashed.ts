import { PatchgateError } from "../base/errors.ts";
import { ownerStep } from "../base/next-step.ts";
import type { Repository } from "../base/git/repository.ts";
import { gitFields, gitText } from "../base/git/run.ts";
import { firstIgnored } from "./ignored.ts";

/** Git's own subject for a stash's third parent. That commit may hold the very `.gitignore` that covers its files. */
const UNTRACKED_FILES = /^\w+ untracked files on /m;

/**
 * Ignored files are never read from disk, so they must not be read from a stash or an editor's checkpoint either.
 * Those are commits that no branch or tag holds. Such a commit is refused, by any name, when it or one of its first
 * parents took in an ignored file. Other parents are never compared with it, and are judged when they are named.
 */
export async function refuseStashedFiles(repository: Repository, commit: string, at: string): Promise<void> {
  const history = ["--branches", "--tags", "--remotes", ...(repository.head ? [repository.head] : [])];
  const format = ["--first-parent", "--no-commit-header", "--format=%H %s"];
  const outside = await gitText(repository, ["rev-list", ...format, commit, "--not", ...history, "--"]);
  if (outside === "") return;
  if (!UNTRACKED_FILES.test(outside)) {
    const added = await addedPaths(repository, `${outside.replace(/ .*/g, "")}\n`);
    if ((await firstIgnored(repository, added)) === undefined) return;
  }
  throw new PatchgateError(
    "WORKSPACE_BOUNDARY_VIOLATION",
    `${at} is on no branch or tag, and holds files that were never committed and may be ignored.`,
    [
      "Ignored files are not read, since local credentials tend to live there.",
      ownerStep(`git tag readable-${commit.slice(0, 8)} ${commit}`, "make all of it readable"),
    ],
    { rule: "ignored_file" },
  );
}

function addedPaths(repository: Repository, commits: string): Promise<string[]> {
  const against = ["--root", "--diff-merges=first-parent", "--no-renames", "--diff-filter=A"];
  const args = ["diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-commit-id", ...against];
  return gitFields(repository, args, { input: commits });
}
