import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../base/git/repository.ts";
import { runGit } from "../../base/git/run.ts";
import type { Checkout } from "./checkout.ts";
import { copyTree } from "../files.ts";
import { copyIndex, settleIndex, UNBORN_HEAD, writeGitDir, type OwnGit } from "./git-dir.ts";

/** A commit made inside is thrown away, so it asks for no key and starts no daemon. */
export const INNER_CONFIG = {
  "commit.gpgsign": "false",
  "tag.gpgsign": "false",
  "core.fsmonitor": "false",
  "gc.auto": "0",
  "maintenance.auto": "false",
  "lfs.storage": "lfs",
};

/** Gives a checkout the disposable `.git` folder that the programs in it use. We never read it. */
export async function writeInnerGit({ git, source, commit, objects }: Checkout): Promise<void> {
  const gitDir = join(git.workTree, ".git");
  writeGitDir(gitDir, source, { head: commit ?? UNBORN_HEAD, borrows: objects, config: INNER_CONFIG });
  const [refs] = await Promise.all([commit !== null && listRefs(source.repository), lendIndex(git, gitDir)]);
  if (refs) writeFileSync(join(gitDir, "packed-refs"), refs);
  if (existsSync(join(git.gitDir, "lfs"))) await copyTree(join(git.gitDir, "lfs"), join(gitDir, "lfs"));
}

export async function lendIndex(git: OwnGit, innerGitDir: string): Promise<void> {
  copyIndex(git.gitDir, join(innerGitDir, "index"));
  // Inside, git-crypt has no keys, so git must not have to filter a file to compare it.
  if (existsSync(join(git.gitDir, "git-crypt"))) await settleIndex(join(innerGitDir, "index"));
}

/** Tags for `git describe`, and branches for tools that compare with `origin/main`. */
async function listRefs(repository: Repository): Promise<Buffer> {
  const format = "--format=%(objectname) %(refname)";
  return (await runGit(repository, ["for-each-ref", format, "refs/heads", "refs/remotes", "refs/tags"]))
    .stdout;
}
