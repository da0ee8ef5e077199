import type { CommitRecord, Proposal } from "../../base/db/proposals.ts";
import { changedBetween } from "../../base/git/diff.ts";
import { mergeOnto } from "../../base/git/merge.ts";
import type { Objects } from "../../base/git/objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { isInHistory, type Repository } from "../../base/git/repository.ts";

// What the repository's history says of a proposal now. The owner may have reset, amended or merged since it was recorded.

/** Whether a commit since the base has changed one of the proposal's files, to anything but its snapshot's version. */
export async function targetsCommitted(
  objects: Objects,
  repository: Repository,
  { base, snapshot, files }: Pick<Proposal, "base" | "snapshot" | "files">,
): Promise<boolean> {
  if (repository.head === base) return false;
  const [now, then] = [
    objects.tree(treeish(repository, repository.head)),
    objects.tree(treeish(repository, base)),
  ];
  const changed = await Promise.all(
    files.map(async ({ path, before }) => {
      const oid = (await now.entry(path))?.oid;
      return (oid ?? null) !== before && (!snapshot || oid !== (await then.entry(path))?.oid);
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
