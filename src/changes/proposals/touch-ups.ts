import { MODE, type FileContent } from "../../base/tree.ts";
import { startOf, type Proposal, type Snapshot } from "../../base/db/proposals.ts";
import { touchUpOf } from "../../base/db/snapshot.ts";
import { countChanges } from "../../base/git/diff.ts";
import { isRegularFile } from "../../base/git/filters.ts";
import { mergeOnto } from "../../base/git/merge.ts";
import type { Objects } from "../../base/git/objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { saveSnapshot } from "./snapshot.ts";

/**
 * The owner's part of a checkout in which `applied` is applied: the tree with that proposal's change merged out.
 * Where the owner edited the same lines, the two cannot be told apart, and the file is marked as mixed.
 */
export async function ownersPart(
  store: PrivateStore,
  objects: Objects,
  applied: Proposal,
  checkout: string,
): Promise<Snapshot | null> {
  const { repository } = store;
  const head = treeish(repository, repository.head);
  const merge = await mergeOnto(store, applied.candidate, treeish(repository, startOf(applied)), checkout);
  const trees = [checkout, merge.tree, head, treeish(repository, applied.base)].map((tree) =>
    objects.tree(tree),
  );
  const conflicts = new Set(merge.conflicts);
  const [files, removed, mixed]: [FileContent[], string[], Map<string, string>] = [[], [], new Map()];

  for (const { path, before, after } of applied.files) {
    const [onDisk, merged, inHead, inBase] = await Promise.all(trees.map((tree) => tree.entry(path)));
    const wasCommitted = inHead?.oid !== inBase?.oid;
    // A file that the owner has deleted, made a link or committed holds nothing of the proposal's to take out.
    if (!onDisk || !isRegularFile(onDisk.mode) || (wasCommitted && onDisk.oid === inHead?.oid)) continue;
    const without = conflicts.has(path) ? (wasCommitted ? inHead?.oid : before) : merged?.oid;
    const earlier = touchUpOf(applied.snapshot, path);
    if (without !== onDisk.oid && (conflicts.has(path) || earlier))
      mixed.set(path, earlier && onDisk.oid === after ? earlier : onDisk.oid);
    // Only the owner can make a file executable, so an added one that they did that to is theirs, though empty.
    if (!without && onDisk.mode === MODE.file) removed.push(path);
    else
      files.push({
        path,
        mode: onDisk.mode,
        content: without ? await objects.blob(without) : Buffer.alloc(0),
      });
  }
  const counted = mixed.size > 0 ? await countChanges(store, head, checkout) : [];
  return saveSnapshot(
    store,
    { tree: checkout, files, removed },
    [...mixed].map(([path, oid]) => ({ path, oid })),
    counted.filter(({ path }) => mixed.has(path)),
  );
}
