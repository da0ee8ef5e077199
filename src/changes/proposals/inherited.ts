import { debug } from "../../base/debug.ts";
import type { Database } from "../../base/db/database.ts";
import { findProposal, startOf, type Proposal } from "../../base/db/proposals.ts";
import { findTask } from "../../base/db/tasks.ts";
import { listChanges } from "../../base/git/diff.ts";
import { mergeOnto } from "../../base/git/merge.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { writeStoreCommit } from "../../base/git/store-commit.ts";

/**
 * A commit of the proposal's start plus what it has from `ancestor`, so that the rest of its diff is later work.
 * It is the start itself if the diff has nothing from that ancestor, or if the two cannot be told apart. A merge from
 * there can meet a needless conflict, but never undoes the ancestor's change.
 */
export async function inheritedFrom(
  db: Database,
  store: PrivateStore,
  proposal: Proposal,
  ancestor: Proposal,
): Promise<string | null> {
  if (proposal.task_id === ancestor.task_id) return proposal.candidate;
  const start = startOf(proposal);
  const task = findTask(db, proposal.task_id);
  const parent = task?.parent_id ? findProposal(db, task.parent_id) : undefined;
  if (!task || !parent) return start;
  // A child with another start was built on its parent's commit.
  if (task.kind !== "rebase")
    return startOf(parent) === start ? inheritedFrom(db, store, parent, ancestor) : start;

  const inherited = await inheritedFrom(db, store, parent, ancestor);
  if (inherited === null || inherited === startOf(parent)) return start;
  try {
    // A rebase may have left the ancestor out. What remains without the later work shows whether it did.
    const { tree, conflicts } = await mergeOnto(store, parent.candidate, inherited, proposal.candidate);
    if (conflicts.length > 0) return start;
    const changes = await listChanges({ git: store, from: treeish(store.repository, start), to: tree });
    return changes.length === 0 ? start : (await writeStoreCommit(store, null, start, { tree })).commit;
  } catch (error) {
    debug("Git may have pruned what the proposal was rebased from", error);
    return start;
  }
}
