import { writtenFiles, type CommitRecord, type Proposal, type WrittenFile } from "../../base/db/proposals.ts";
import { changedBetween } from "../../base/git/diff.ts";
import { mergeOnto } from "../../base/git/merge.ts";
import type { Objects } from "../../base/git/objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { isInHistory, type Repository } from "../../base/git/repository.ts";
import { blobAt, type TreeView } from "../../base/tree.ts";

// What the repository's history says of a proposal now. The owner may have reset, amended or merged since it was recorded.

/** Whether a tree has the file as it is before or after its proposal. The mode counts where the proposal changes it. */
export async function hasSide(tree: TreeView, file: WrittenFile, side: "before" | "after"): Promise<boolean> {
  if ((await blobAt(tree, file.path)) !== file[side]) return false;
  return (
    file.old_mode === undefined ||
    (await tree.entry(file.path))?.mode === (side === "before" ? file.old_mode : file.mode)
  );
}

/** Whether a commit since the base has changed one of the proposal's files, to anything but its snapshot's version. */
export async function targetsCommitted(
  objects: Objects,
  repository: Repository,
  proposal: Pick<Proposal, "base" | "snapshot" | "files" | "steps">,
): Promise<boolean> {
  const { base, snapshot } = proposal;
  if (repository.head === base) return false;
  const [now, then] = [
    objects.tree(treeish(repository, repository.head)),
    objects.tree(treeish(repository, base)),
  ];
  const changed = await Promise.all(
    writtenFiles(proposal).map(async (file) => {
      if (await hasSide(now, file, "before")) return false;
      return !snapshot || (await blobAt(now, file.path)) !== (await blobAt(then, file.path));
    }),
  );
  return changed.includes(true);
}

/**
 * Whether a committed proposal is in `tip`: its commit is an ancestor, or merging it changes nothing, as after a
 * squash, an amend or a cherry-pick.
 */
export async function hasLanded(
  store: PrivateStore,
  { committed, base, tree }: Proposal,
  tip = store.repository.head,
): Promise<boolean> {
  if (!committed || tip === null || tip === base) return false;
  if (await isInHistory(store, committed.commit_sha, tip)) return true;
  // Git may have pruned the base.
  const merged = await mergeOnto(store, base, tree, tip).catch(() => undefined);
  return merged?.conflicts.length === 0 && (await changedBetween(store, tip, merged.tree)).length === 0;
}

/** Whether the commit is still in the history of HEAD, or of the branch that it was made on. */
export async function isStanding(
  repository: Repository,
  { commit_sha, branch }: CommitRecord,
): Promise<boolean> {
  if (await isInHistory(repository, commit_sha, repository.head)) return true;
  return branch !== null && isInHistory(repository, commit_sha, `refs/heads/${branch}`);
}
