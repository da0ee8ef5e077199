import { changeOf } from "../../base/db/changes.ts";
import type { Database } from "../../base/db/database.ts";
import {
  appliedRevision,
  committedRevisions,
  contains,
  findProposal,
  revisionsOf,
  startOf,
  stepsIn,
  workOf,
  writtenFiles,
  type Proposal,
} from "../../base/db/proposals.ts";
import { changedBetween } from "../../base/git/diff.ts";
import { mergeAround, mergeOnto, withPathsOf } from "../../base/git/merge.ts";
import { treeish } from "../../base/git/private-store.ts";
import { gitText } from "../../base/git/run.ts";
import type { OwnerStep } from "../../base/schemas/owner-step.ts";
import { patchError } from "../../patch/problems.ts";
import { stepsAfter } from "../../patch/steps/rearrangement.ts";
import { isWithin } from "../../reading/paths.ts";
import { uncommittedPaths } from "../writes/checks.ts";
import { hasLanded } from "../writes/history.ts";
import { pathsOf } from "../writes/targets.ts";
import { branchCommitAt } from "./base.ts";
import {
  tangledMoves,
  readLayers,
  requireChosenExist,
  saveSnapshot,
  type Choice,
  type Site,
} from "./snapshot.ts";

// Carries a revision's patch to another start. Nothing is recorded here, so a command or a refused call leaves no trace.

export interface Carried extends Pick<Proposal, "base" | "snapshot" | "tree" | "includes" | "warnings"> {
  /** The revision's steps, less those that the new start has. */
  steps: OwnerStep[];
}

/** Onto HEAD or, while HEAD stays, onto the branch to which earlier work of the same change was committed. */
export async function carryToHead(site: Site, proposal: Proposal): Promise<Carried> {
  const { repository } = site.store;
  const branchTip = await branchBelow(site, proposal);
  const base = branchTip ?? repository.head;
  const landed = await landedWork(site, proposal, base);
  const lacking = await missingBelow(site, proposal, base);
  const problem =
    base === proposal.base
      ? "The proposal builds on uncommitted lines here. Keep it at the work tree, or rebase it once those are committed."
      : conflictWith(branchTip ? "The branch" : "HEAD", lacking);
  const from = await startWith(site, proposal, landed);
  const tree = await merge(site, from, proposal.tree, treeish(repository, base), problem);
  return { base, snapshot: null, tree, ...remainder(site, proposal, landed, lacking) };
}

/** Onto the owner's layer. If the revision was built on the applied one, it follows their edits to that. */
export async function carryToCheckout(
  site: Site,
  proposal: Proposal,
  { only, also = [] }: Pick<Choice, "only" | "also">,
): Promise<Carried> {
  const { db, store } = site;
  const { head } = store.repository;
  const applied = appliedRevision(db, proposal);
  const choice = only
    ? { only }
    : {
        only: proposal.snapshot?.only,
        also: [...also, ...pathsOf(writtenFiles(proposal)), ...uncommittedPaths(proposal)],
      };
  const { tree: checkout, layer, tangled, warnings } = await readLayers(site, { ...choice, applied });
  await requireChosenExist(site, checkout, only);
  const landed = await landedWork(site, proposal, head);
  const lacking = await missingBelow(site, proposal, head);

  async function carry(): Promise<string> {
    const problem = conflictWith("The checkout", lacking);
    const from = await startWith(site, proposal, landed);
    if (!applied || !contains(proposal, applied)) return merge(site, from, proposal.tree, layer, problem);
    // With nothing left of the applied patch, the owner has either undone it or edited all of it. Only then do they conflict.
    const mayBeUndone = layer === checkout && (await tangledMoves(site, applied, from, layer)).length === 0;
    const anew = mayBeUndone ? await mergeOnto(store, from, proposal.tree, layer) : undefined;
    if (anew?.conflicts.length === 0) return anew.tree;
    // A merge would carry a further move of such a file as an edit, with the owner's lines in the patch.
    const movedOn = stepsAfter(stepsIn(proposal), stepsIn(applied)).filter(
      ({ path, to }) => to && tangled.includes(path),
    );
    if (movedOn.length > 0) throw conflictsAt(pathsOf(movedOn), problem);
    const onDisk = await startWith(site, proposal, [...landed, ...applied.includes]);
    return merge(site, onDisk, proposal.tree, checkout, problem);
  }

  const whole = { layer, tree: await carry() };
  const chosen = only && applied ? await narrow(site, whole, only) : whole;
  const rest = remainder(site, proposal, landed, lacking);
  return {
    base: head,
    snapshot: await saveSnapshot(store, chosen.layer, choice.only),
    tree: chosen.tree,
    includes: rest.includes,
    steps: rest.steps,
    warnings: [...rest.warnings, ...warnings],
  };
}

/** Takes out the owner's edits to applied files that were not chosen. */
async function narrow(
  site: Site,
  { layer, tree }: { layer: string; tree: string },
  only: readonly string[],
): Promise<{ layer: string; tree: string }> {
  const { store } = site;
  const head = treeish(store.repository, store.repository.head);
  const changed = await changedBetween(store, head, layer);
  const others = changed.filter((path) => !only.some((folder) => isWithin(folder, path)));
  if (others.length === 0) return { layer, tree };
  const narrowed = await withPathsOf(store, layer, head, others);
  const problem = "The proposal builds on uncommitted lines here. Name the file in uncommitted_paths.";
  return { layer: narrowed, tree: await merge(site, layer, tree, narrowed, problem) };
}

/** The committed revisions of its change that the proposal was built on, newest first. */
function committedBelow({ db }: Site, proposal: Proposal): Proposal[] {
  return committedRevisions(db, proposal)
    .filter((earlier) => contains(proposal, earlier) && workOf(earlier) !== workOf(proposal))
    .toSorted((a, b) => workOf(b) - workOf(a));
}

/** The earlier work in the proposal's diff that `tip` has already. */
async function landedWork(site: Site, proposal: Proposal, tip: string | null): Promise<number[]> {
  const landed: number[] = [];
  for (const earlier of committedBelow(site, proposal)) {
    if (await hasLanded(site.store, earlier, tip)) landed.push(...earlier.includes);
  }
  return landed;
}

async function branchBelow(site: Site, proposal: Proposal): Promise<string | undefined> {
  const { db, store } = site;
  const { repository } = store;
  const { base } = proposal;
  const [nearest] = committedBelow(site, proposal);
  if (nearest?.committed?.route !== "branch") return undefined;
  if (base !== repository.head && !(base && (await branchCommitAt(db, repository, base)))) return undefined;
  return (await hasLanded(store, nearest)) ? undefined : nearest.committed.commit_sha;
}

/**
 * The proposal's start plus as much of `work` as its diff contains, so that a merge from there carries only the rest.
 * Without a revision that holds just that work, it is the start: a merge may then conflict, but undoes nothing.
 */
async function startWith(
  { db, store, objects }: Site,
  proposal: Proposal,
  work: readonly number[],
): Promise<string> {
  const start = treeish(store.repository, startOf(proposal));
  // Reading the base first turns one that git has pruned into a refusal that says so.
  await objects.tree(treeish(store.repository, proposal.base)).names("");
  if (work.includes(workOf(proposal))) return proposal.tree;
  const below = revisionWith(db, proposal, work);
  if (!below) return start;
  if (startOf(below) === startOf(proposal)) return below.tree;
  return mergeAround(store, treeish(store.repository, startOf(below)), below.tree, start);
}

/** The revision that holds the most of the proposal's share of `work` and nothing else, on the same start if possible. */
function revisionWith(db: Database, proposal: Proposal, work: readonly number[]): Proposal | undefined {
  const wanted = new Set(proposal.includes.filter((number) => work.includes(number)));
  const fitting = revisionsOf(db, proposal).filter(({ includes }) =>
    includes.every((number) => wanted.has(number)),
  );
  const most = Math.max(...fitting.map(({ includes }) => includes.length));
  const versions = fitting.flatMap(({ task_id, includes }) =>
    includes.length === most ? (findProposal(db, task_id) ?? []) : [],
  );
  return versions.find((version) => startOf(version) === startOf(proposal)) ?? versions[0];
}

/** Names the commit of the change that this one was begun on, if `base` lacks it. */
async function missingBelow(
  { db, store }: Site,
  proposal: Proposal,
  base: string | null,
): Promise<string | undefined> {
  const { stacked_on } = changeOf(db, proposal);
  const [below] = stacked_on === null ? [] : committedRevisions(db, { change_id: stacked_on });
  if (!below?.committed || (await hasLanded(store, below, base))) return undefined;
  const { commit_sha, branch } = below.committed;
  return `commit ${commit_sha.slice(0, 12)}${branch ? ` of ${branch}` : ""}`;
}

function remainder(
  { db }: Site,
  proposal: Proposal,
  landed: readonly number[],
  lacking?: string,
): Pick<Carried, "includes" | "steps" | "warnings"> {
  const message = `It was begun on ${lacking}, which the new base lacks. Only its own change was carried over.`;
  return {
    includes: proposal.includes.filter((number) => !landed.includes(number)),
    steps: stepsAfter(stepsIn(proposal), stepsIn(revisionWith(db, proposal, landed))),
    warnings: lacking ? [{ rule: "parent_left_out", path: "", line: 0, message }] : [],
  };
}

function conflictWith(place: string, lacking?: string): string {
  return lacking
    ? `The proposal builds on ${lacking}, which is not merged here. Merge that first, or commit the proposal after it.`
    : `${place} and the proposal both changed this. Read it there, and submit the change again.`;
}

async function merge(
  { store }: Site,
  from: string,
  to: string,
  onto: string,
  message: string,
): Promise<string> {
  if (from === to) return gitText(store, ["rev-parse", `${onto}^{tree}`]);
  const { tree, conflicts } = await mergeOnto(store, from, to, onto);
  if (conflicts.length === 0) return tree;
  throw conflictsAt(conflicts, message);
}

function conflictsAt(paths: readonly string[], message: string): Error {
  return patchError(paths.map((path) => ({ rule: "conflict", path, message })));
}
