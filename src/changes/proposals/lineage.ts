import type { Database } from "../../base/db/database.ts";
import { findProposal, startOf, type Proposal } from "../../base/db/proposals.ts";
import { findTask } from "../../base/db/tasks.ts";
import { openObjects } from "../../base/git/objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { allows, supersede } from "./transitions.ts";

interface Ancestor {
  /** The proposal that was built on. */
  original: Proposal;
  /** The same change as it stands now: the original, or its latest rebase. */
  current: Proposal;
}

/** Nearest first. A proposal is not its own ancestor, though it may be the rebase of one. */
export function* ancestorsOf(db: Database, taskId: string): Generator<Ancestor> {
  for (let id = findTask(db, taskId)?.parent_id; id; id = findTask(db, id)?.parent_id) {
    const original = findProposal(db, id);
    const current = original && latestRebase(db, original);
    if (original && current && current.task_id !== taskId) yield { original, current };
  }
}

/** The ancestors without those that are only an earlier version of the proposal, or of a nearer ancestor. */
export function* earlierChanges(db: Database, taskId: string): Generator<Ancestor> {
  const rebased = new Set<string>();
  for (let task = findTask(db, taskId); task?.parent_id; task = findTask(db, task.parent_id))
    if (task.kind === "rebase") rebased.add(task.parent_id);
  for (const ancestor of ancestorsOf(db, taskId)) if (!rebased.has(ancestor.original.task_id)) yield ancestor;
}

export function latestRebase(db: Database, proposal: Proposal): Proposal {
  const successor = proposal.superseded_by === null ? undefined : findTask(db, proposal.superseded_by);
  const isRebase = successor?.kind === "rebase" && successor.parent_id === proposal.task_id;
  const rebased = isRebase ? findProposal(db, successor.id) : undefined;
  return rebased ? latestRebase(db, rebased) : proposal;
}

export function appliedAncestor(db: Database, taskId: string): Ancestor | undefined {
  for (const ancestor of ancestorsOf(db, taskId)) if (ancestor.current.state === "applied") return ancestor;
  return undefined;
}

/**
 * The applied ancestor that an APPLY of `proposal` replaces. It lists only the files whose starting version is the same
 * in both proposals. Restoring any other would undo a change that the proposal builds on.
 */
export async function findReplaced(
  db: Database,
  store: PrivateStore,
  proposal: Proposal,
): Promise<Proposal | undefined> {
  const ancestor = appliedAncestor(db, proposal.task_id)?.current;
  if (!ancestor || startOf(ancestor) === startOf(proposal)) return ancestor;
  using objects = openObjects(store);
  const start = objects.tree(treeish(store.repository, startOf(proposal)));
  const entries = await Promise.all(ancestor.files.map(({ path }) => start.entry(path)));
  return {
    ...ancestor,
    files: ancestor.files.filter(({ before }, index) => before === (entries[index]?.oid ?? null)),
  };
}

/** Once a proposal is applied or committed, the drafts that led to it are no longer open. An applied one still is. */
export function supersedeAncestors(db: Database, taskId: string): void {
  for (const { current } of ancestorsOf(db, taskId)) {
    if (current.state !== "applied" && allows(current.state, "apply")) supersede(db, current, taskId);
  }
}
