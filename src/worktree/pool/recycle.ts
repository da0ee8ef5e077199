import { readdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { required } from "../../base/errors.ts";
import { parentFolders } from "../../base/paths.ts";
import { gitFields, runGit } from "../../base/git/run.ts";
import type { CheckoutPlan, Move } from "../checkout/checkout.ts";
import { smudgeFilters } from "../checkout/filters.ts";
import { postdateIndex, type OwnGit } from "../checkout/git-dir.ts";
import { narrow } from "../checkout/sparse.ts";
import { switchTree, writePaths, writeTree } from "../checkout/write-files.ts";
import { hasPlainParents, inspect, removeTree } from "../files.ts";
import { layoutOf } from "../lease.ts";
import { areFew, PATHSPEC_MAGIC } from "../pathspecs.ts";
import { recordedAt, type SlotRecord } from "./record.ts";
import type { Slot } from "./slots.ts";
import { sweep } from "./sweep.ts";

/** Starts to sweep a slot from the pool, and says how its checkouts become equal to new ones once that has ended. */
export function recycle(slot: Slot, record: SlotRecord): CheckoutPlan["used"] {
  const top = required(record.checkouts[""], "The record of the top level");
  const hasSubmodules = Object.keys(top.gitlinks).length > 0;
  const sweeping = sweep(layoutOf(slot), record.names, recordedAt(slot));
  // If the slot is passed over before `update`, nobody waits for the sweep.
  sweeping.catch(() => undefined);
  async function update(move: Move): Promise<void> {
    const disturbed = await sweeping;
    const { git, source, held, tree, changed, signal } = move;
    const filtered = await filteredFiles(move);
    const isPlain = !source.isSparse && filtered.length === 0;
    if (!isPlain || hasSubmodules || !(await updateFewPaths(move, disturbed))) {
      if (!isPlain || disturbed.length > 0) await updateAllPaths(move, filtered);
      else if (changed.length > 0) await switchTree(git, held.tree, tree, signal);
    }
    removeEmptyParents(git.workTree, changed);
  }
  return { checkouts: record.checkouts, update };
}

/** Looks only where the sweep or the new tree calls for it. False if that would be no quicker than a look at all. */
async function updateFewPaths({ git, tree, changed, signal }: Move, disturbed: string[]): Promise<boolean> {
  if (!areFew(changed) || !areFew(disturbed)) return false;
  const paths = new Set([...changed, ...(await clearDisturbed(git, disturbed, signal))]);
  const swapsFileAndFolder = [...paths].flatMap(parentFolders).some((folder) => paths.has(folder));
  if (!areFew([...paths]) || swapsFileAndFolder) return false;
  await removeFiles(git, [...paths]);
  if (paths.size > 0) await writePaths(git, tree, [...paths], signal);
  return true;
}

/** Removes the untracked files there, and gives the tracked ones that are missing or are not the ones that git wrote. */
async function clearDisturbed(git: OwnGit, disturbed: string[], signal: AbortSignal): Promise<string[]> {
  if (disturbed.length === 0) return [];
  postdateIndex(join(git.gitDir, "index"));
  const [differing] = await Promise.all([
    gitFields(git, ["diff-files", "--name-only", "-z", "--", ...disturbed], { signal }),
    runGit(git, ["clean", "-ffdxq", "--", ...disturbed], { signal }),
  ]);
  return differing;
}

async function updateAllPaths({ git, held, tree, changed, signal }: Move, filtered: string[]): Promise<void> {
  await narrow(git, held.widened, signal);
  // The rename of a folder does not touch the files in it. `clean` removes those that are now untracked, and
  // `read-tree` tells the others by their inode numbers.
  await runGit(git, ["clean", "-ffdxq"], { signal });
  // Neither removes a folder that was moved to the place of a file which the new tree lacks.
  await removeFiles(git, [...filtered, ...changed.filter((path) => !Object.hasOwn(held.gitlinks, path))]);
  await writeTree(git, tree, signal);
}

async function removeFiles({ workTree }: OwnGit, paths: string[]): Promise<void> {
  for (const path of paths) if (hasPlainParents(workTree, path)) await removeTree(join(workTree, path));
}

/** Git removes the emptied folders of a deleted file only if the innermost is still there. */
function removeEmptyParents(root: string, changed: string[]): void {
  for (const folder of [...new Set(changed.flatMap(parentFolders))].reverse()) {
    const path = join(root, folder);
    const isFolder = hasPlainParents(root, folder) && inspect(path)?.isDirectory();
    if (isFolder && readdirSync(path).length === 0) rmdirSync(path);
  }
}

/** What a filter's program makes of a file can depend on anything, so these are written again for every run. */
async function filteredFiles({ git, source, signal }: Move): Promise<string[]> {
  const pathspecs = smudgeFilters(source).map(
    ({ name }) => `:(attr:filter=${name.replace(/[,\\]/g, "\\$&")})`,
  );
  if (pathspecs.length === 0) return [];
  return gitFields(git, ["ls-files", "-z", ...pathspecs], { env: PATHSPEC_MAGIC, signal });
}
