import type { CommitRecord, Proposal } from "../../base/db/proposals.ts";
import type { Objects } from "../../base/git/objects.ts";
import { treeish } from "../../base/git/private-store.ts";
import { isInHistory, type Repository } from "../../base/git/repository.ts";

// What the repository's history says of a proposal now. The owner may have reset, amended or merged since it was recorded.

/** Whether a commit since the base has changed one of the proposal's files, to anything but its snapshot's version. */
export async function targetsCommitted(
  objects: Objects,
  repository: Repository,
  { base, snapshot, files }: Proposal,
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

/** Whether HEAD has a committed proposal's change. In the checkout, an amended or rebased commit counts too. */
export async function isInHead(
  objects: Objects,
  repository: Repository,
  proposal: Proposal,
): Promise<boolean> {
  const { state, committed } = proposal;
  if (state !== "committed" || !committed) return false;
  if (committed.route === "branch") return isInHistory(repository, committed.commit_sha, repository.head);
  return targetsCommitted(objects, repository, proposal);
}

/** Whether the commit is still in the history of HEAD, or of the branch that it was made on. */
export async function isStanding(
  repository: Repository,
  { commit_sha, branch }: CommitRecord,
): Promise<boolean> {
  if (await isInHistory(repository, commit_sha, repository.head)) return true;
  return branch !== null && isInHistory(repository, commit_sha, `refs/heads/${branch}`);
}
