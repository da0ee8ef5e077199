import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Checkout } from "./checkout.ts";
import { copyIndex, settleIndex, UNBORN_HEAD, writeGitDir } from "./git-dir.ts";
import { updateIndex } from "./staging.ts";
import { pathOf } from "./withhold.ts";

/** A commit made inside is thrown away, so it asks for no key and starts no daemon. */
const INNER_CONFIG = {
  "commit.gpgsign": "false",
  "tag.gpgsign": "false",
  "core.fsmonitor": "false",
  "gc.auto": "0",
  "maintenance.auto": "false",
  "lfs.storage": "lfs",
};

/** Git commits a tree that names a missing file only in a partial clone. */
const LACKS_FILES = { "extensions.partialclone": "withheld" };

/**
 * Gives a checkout the disposable `.git` folder that the programs in it use. We never read it. Withheld files are in
 * its index as a sparse checkout's absent ones are, so that they do not show as deleted.
 */
export async function writeInnerGit(
  { git, source, commit, history, record }: Checkout,
  folder = git.workTree,
): Promise<void> {
  const gitDir = join(folder, ".git");
  const index = join(gitDir, "index");
  const { entries } = record.withheld;
  const config = { ...INNER_CONFIG, ...(entries.length > 0 && LACKS_FILES) };
  writeGitDir(gitDir, source, { head: commit ?? UNBORN_HEAD, borrows: history.objects, config });
  writeFileSync(join(gitDir, "packed-refs"), history.refs.map((line) => `${line}\n`).join(""));
  copyIndex(git.gitDir, index);
  const onInnerIndex = { ...git, env: { ...git.env, GIT_INDEX_FILE: index } };
  await updateIndex(onInnerIndex, ["--index-info"], entries);
  await updateIndex(onInnerIndex, ["--skip-worktree", "--stdin"], entries.map(pathOf));
  // Inside, git-crypt has no keys, so git must not have to filter a file to compare it.
  if (existsSync(join(git.gitDir, "git-crypt"))) await settleIndex(index);
}
