import type { Database } from "../../base/db/database.ts";
import { startOf, type Proposal } from "../../base/db/proposals.ts";
import { mergeOnto } from "../../base/git/merge.ts";
import type { Objects } from "../../base/git/objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { patchError } from "../../patch/problems.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { uncommittedPaths } from "../writes/checks.ts";
import { isInHead } from "../writes/history.ts";
import { awayFromStart, pathsOf } from "../writes/targets.ts";
import { branchCommitAt } from "./base.ts";
import { inheritedFrom } from "./inherited.ts";
import { appliedAncestor, earlierChanges } from "./lineage.ts";
import { omissionsOf, readCheckout, saveSnapshot } from "./snapshot.ts";
import { ownersPart } from "./touch-ups.ts";

export interface RebaseSite {
  db: Database;
  workspace: Workspace;
  store: PrivateStore;
  objects: Objects;
}

/** What the rebased proposal is made of. */
export type RebasePlan = Pick<Proposal, "base" | "snapshot" | "tree" | "warnings">;

/**
 * The proposal's own change on HEAD or, while HEAD stays, on the branch that its ancestor was committed to. `named` is
 * the proposal, or the earlier version of it that the caller named. It decides where to go, so a repeat goes there too.
 */
export async function planOnHead(site: RebaseSite, proposal: Proposal, named: Proposal): Promise<RebasePlan> {
  const { db, store } = site;
  const { repository } = store;
  const onBranch = await branchAncestor(site, named);
  const base = onBranch?.commit ?? repository.head;
  const from = onBranch
    ? await inheritedFrom(db, store, proposal, onBranch.original)
    : await ownChangeStart(site, proposal);
  const tree = await merge(site, proposal, from, treeish(repository, base), onBranch ? "The branch" : "HEAD");
  return { base, snapshot: null, tree, warnings: [] };
}

/**
 * The proposal's change on the checkout. What is applied there, the proposal or an ancestor, is not the owner's work.
 * `rebaseAncestor` takes the owner's touch-ups into such an ancestor first.
 */
export async function planOnCheckout(
  site: RebaseSite,
  proposal: Proposal,
  edited: readonly string[],
  rebaseAncestor: (ancestor: Proposal, edited: string[]) => Promise<Proposal>,
): Promise<RebasePlan> {
  const { db, workspace, store, objects } = site;
  const { repository } = store;
  if (proposal.state === "applied" && (await awayFromStart(repository, proposal.files)).length > 0) {
    const { tree, warnings } = await readCheckout(workspace, store, { edited, applied: proposal });
    return {
      base: repository.head,
      snapshot: await ownersPart(store, objects, proposal, tree),
      tree,
      warnings,
    };
  }
  const paths = [...edited, ...pathsOf(proposal.files), ...uncommittedPaths(proposal)];
  const ancestor = appliedAncestor(db, proposal.task_id);
  if (ancestor) {
    const { base, snapshot, tree, warnings } = await rebaseAncestor(ancestor.current, paths);
    const from = await inheritedFrom(db, store, proposal, ancestor.original);
    return {
      base,
      snapshot,
      tree: await merge(site, proposal, from, tree, "The checkout"),
      warnings: omissionsOf(warnings),
    };
  }
  const { tree, warnings } = await readCheckout(workspace, store, { edited: paths });
  const merged = await merge(site, proposal, await ownChangeStart(site, proposal), tree, "The checkout");
  return { base: repository.head, snapshot: await saveSnapshot(store, { tree }), tree: merged, warnings };
}

/** Where the part that HEAD lacks begins: after the nearest ancestor that HEAD has, or else at the proposal's start. */
async function ownChangeStart(
  { db, store, objects }: RebaseSite,
  proposal: Proposal,
): Promise<string | null> {
  for (const { original, current } of earlierChanges(db, proposal.task_id)) {
    if (await isInHead(objects, store.repository, current))
      return inheritedFrom(db, store, proposal, original);
  }
  return startOf(proposal);
}

/** The nearest ancestor that was committed to another branch, if the proposal's diff still has its change. */
async function branchAncestor(
  { db, store, objects }: RebaseSite,
  proposal: Proposal,
): Promise<{ commit: string; original: Proposal } | undefined> {
  const { repository } = store;
  const { base } = proposal;
  if (base !== repository.head && !(base && (await branchCommitAt(db, repository, base)))) return undefined;
  for (const { original, current } of earlierChanges(db, proposal.task_id)) {
    if (await isInHead(objects, repository, current)) break;
    if (current.committed?.route !== "branch") continue;
    const isCarried = (await inheritedFrom(db, store, proposal, original)) !== startOf(proposal);
    return isCarried ? { commit: current.committed.commit_sha, original } : undefined;
  }
  return undefined;
}

async function merge(
  { store, objects }: RebaseSite,
  proposal: Proposal,
  from: string | null,
  onto: string,
  ontoName: string,
): Promise<string> {
  // The merge needs the old base. Reading it first turns one that git has pruned into a refusal that says so.
  await objects.tree(treeish(store.repository, proposal.base)).names("");
  const { tree, conflicts } = await mergeOnto(store, from, proposal.candidate, onto);
  if (conflicts.length === 0) return tree;
  const message = `${ontoName} and the proposal both changed this. Read it there, and submit the change again.`;
  throw patchError(conflicts.map((path) => ({ rule: "conflict", path, message })));
}
