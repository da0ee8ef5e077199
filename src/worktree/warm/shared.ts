import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { treeish } from "../../base/git/private-store.ts";
import { gitFields, gitText, runGit } from "../../base/git/run.ts";
import { pathRules } from "../../patch/path-rules.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { nulTerminated, withScratchIndex, type OwnGit } from "../checkout/git-dir.ts";
import { provideHistory } from "../checkout/history.ts";
import { writeInnerGit } from "../checkout/inner-git.ts";
import { fillLfsFiles } from "../checkout/lfs.ts";
import { asArguments, WITHOUT_LFS } from "../checkout/source.ts";
import { stage, toRaw, updateIndex } from "../checkout/staging.ts";
import { noteTimes } from "../checkout/times.ts";
import { changesSince } from "../checkout/tree-changes.ts";
import { withhold } from "../checkout/withhold.ts";
import { writeFiles } from "../checkout/write-files.ts";
import { removeTree } from "../files.ts";
import { carryIn, carryOut } from "../in-use.ts";
import type { Lease } from "../lease.ts";

// What is done to a worktree while programs run in it. Git reads and writes a private folder, for the reason given in
// `in-use.ts`. Submodules and copied files stay as they are.

async function withStaging<T>(lease: Lease, work: (git: OwnGit, bin: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(lease.slot.folder, "staging-"));
  const [workTree, bin] = [join(folder, "tree"), join(folder, "bin")];
  for (const each of [workTree, bin]) mkdirSync(each);
  try {
    return await work({ ...lease.top.git, cwd: workTree, workTree }, bin);
  } finally {
    await removeTree(folder).catch(() => undefined);
  }
}

/** Brings the tracked files to `commit`, each by one rename, and gives the paths that it replaced. Untracked files stay. */
export async function moveShared(
  lease: Lease,
  commit: string,
  signal: AbortSignal,
): Promise<{ top: Checkout; rewritten: string[] }> {
  const { top, store, settings, root } = lease;
  const { git, source, record } = top;
  const rules = pathRules({ protectedPaths: settings.protected_paths });
  const isWithheld = (path: string): boolean => rules.isWithheld(path);
  const { tree, withheld, differences } = await withhold(
    git,
    treeish(store.repository, commit),
    isWithheld,
    record,
  );
  const { changed, gitlinks } = changesSince(record, differences);
  const { objects } = top.history;
  const [dirty, history] = await Promise.all([
    gitFields(git, ["diff-files", "--name-only", "-z", "--ignore-submodules=all"]),
    commit === top.commit
      ? top.history
      : provideHistory({ store, git, source, commit, isWithheld, digest: record.digest, objects }),
  ]);
  if (!isDeepStrictEqual(gitlinks, record.gitlinks)) throw new Error("A submodule has changed.");
  const moved = { ...top, commit, history, changed, record: { ...record, tree, withheld } };
  const rewritten = [...new Set([...changed, ...dirty])];
  if (rewritten.length === 0 && commit === top.commit) return { top: moved, rewritten };

  await withStaging(lease, async (staging, bin) => {
    await runGit(staging, ["read-tree", "--reset", "--no-sparse-checkout", tree]);
    const tracked = new Set(await gitFields(staging, ["ls-files", "-z"]));
    const input = nulTerminated(rewritten.filter((path) => tracked.has(path)));
    const checkOut = ["checkout-index", "--ignore-skip-worktree-bits", "-z", "--stdin"];
    await writeFiles(staging, checkOut, { config: WITHOUT_LFS, input, signal });
    if (record.has_lfs) await fillLfsFiles(staging, source, store.home, signal);
    noteTimes(root, rewritten)(staging.workTree);
    carryIn(root, staging.workTree, bin, rewritten);
    // This compares hashes, so a link that it is led through shows nothing.
    await runGit(git, ["update-index", "-q", "--refresh", "--ignore-submodules"], { accept: [1], signal });
    await writeInnerGit(moved, staging.workTree);
    carryIn(root, staging.workTree, bin, [".git"]);
  });
  return { top: moved, rewritten };
}

/** Writes the commit's tree, with these paths as they are now, into the store. */
export function captureShared(lease: Lease, paths: readonly string[]): Promise<string> {
  return withStaging(lease, (staging) =>
    withScratchIndex(staging, async (scratch) => {
      carryOut(lease.root, staging.workTree, paths);
      await updateIndex(scratch, ["--index-info"], lease.top.record.withheld.entries);
      await stage(scratch, paths.map(toRaw), asArguments(WITHOUT_LFS));
      return gitText(scratch, ["write-tree", "--missing-ok"]);
    }),
  );
}

export function removeShared(lease: Lease, paths: readonly string[]): Promise<void> {
  const plain = paths.map((path) => path.replace(/\/$/, ""));
  return withStaging(lease, (empty, bin) => Promise.resolve(carryIn(lease.root, empty.workTree, bin, plain)));
}
