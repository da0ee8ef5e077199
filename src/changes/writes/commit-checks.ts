import { operationStep } from "../../base/next-step.ts";
import { appliedRevision, writtenFiles, type Proposal } from "../../base/db/proposals.ts";
import { changedBetween } from "../../base/git/diff.ts";
import { alteredByFilter, filteredInTree } from "../../base/git/filters.ts";
import { openObjects } from "../../base/git/objects.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import { readStatus, type Status } from "../../base/git/status.ts";
import { refusePaths } from "../proposals/gates.ts";
import { readCheckout, readLayers, type Site } from "../proposals/snapshot.ts";
import {
  readStableStatus,
  requireCleanCheckout,
  stagedByOwner,
  takeInStep,
  uncommittedPaths,
} from "./checks.ts";
import type { Write } from "./journal/write.ts";
import { committedEntries } from "./plan.ts";
import { changedModes, editedSinceApply, pathsOf, readProposalTargets } from "./targets.ts";

/** The owner's own changes go into a commit only when that is asked for. */
export function requireUncommittedMeant(proposal: Proposal, args: Record<string, unknown>): void {
  const subject = { patch_task_id: proposal.task_id };
  const [owners, own] = [uncommittedPaths(proposal), new Set(pathsOf(writtenFiles(proposal)))];
  // A commit in the checkout records whole files, so it cannot leave out the owner's edits to the proposal's own.
  const shared = "branch" in args ? [] : owners.filter((path) => own.has(path));
  const leaveOut =
    shared.length === 0
      ? operationStep(
          "rebase_controlled_patch",
          { ...subject, at: "head" },
          "leave them out, once the owner has committed any that it needs",
        )
      : operationStep(
          "rebase_controlled_patch",
          { ...subject, uncommitted_paths: shared },
          "leave out those that it does not edit",
        );
  refusePaths(
    "WORKTREE_DIRTY",
    owners,
    "The proposal builds on uncommitted changes, so its commit would hold these too",
    [
      operationStep(
        "commit_controlled_patch",
        { ...subject, ...args, include_uncommitted: true },
        "commit both, if the owner wants that",
      ),
      ...(own.size > 0 && shared.length < owners.length ? [leaveOut] : []),
    ],
  );
}

/** A commit to a branch records the owner's layer only while the checkout still has it. */
export async function requireSnapshotCurrent(
  { db, workspace, store }: Omit<Site, "objects">,
  proposal: Proposal,
): Promise<void> {
  const { snapshot, task_id } = proposal;
  if (!snapshot) return;
  const only = uncommittedPaths(proposal);
  refuseUnmerged(await readStatus(store.repository), only);
  using objects = openObjects(store);
  const choice = {
    only: [],
    also: [...only, ...pathsOf(writtenFiles(proposal))],
    applied: appliedRevision(db, proposal),
  };
  const { layer, tree } = await readLayers({ db, workspace, store, objects }, choice);
  const [sinceSnapshot, fromTree] = [
    new Set(await changedBetween(store, snapshot.tree, layer)),
    new Set(await changedBetween(store, proposal.tree, tree)),
  ];
  refusePaths(
    "WORKTREE_DIRTY",
    only.filter((path) => sinceSnapshot.has(path) && fromTree.has(path)),
    "These files have changed in the checkout since the proposal took them in, so its commit would hold an old version",
    takeInStep(task_id),
  );
}

function refuseUnmerged({ unmerged }: Status, paths: readonly string[]): void {
  refusePaths(
    "INDEX_DIRTY",
    unmerged.filter((path) => paths.includes(path)),
    "Git left these files unmerged, so they may hold conflict markers",
    "Resolve the conflicts, mark that with `git add`, then try again.",
  );
}

/** A commit in the checkout must record what is on disk. */
export async function requireCheckoutMatches(site: Omit<Site, "objects">, proposal: Proposal): Promise<void> {
  const { store } = site;
  const differing = await (proposal.snapshot ? differFromTree : differFromFiles)(site, proposal);
  refuseEdited(proposal, differing);
  // The index is updated by name, and such a name does not survive as text.
  const unspellable = uncommittedPaths(proposal).filter((path) => path.includes("\uFFFD"));
  refusePaths("COMMIT_FAILED", unspellable, "These names are not UTF-8", BY_HAND);
  const altered = await alteredByFilter(store.repository, await committedEntries(store, proposal));
  refusePaths("COMMIT_FAILED", altered, FILTERED, BY_HAND);
}

export function refuseEdited({ task_id, snapshot }: Proposal, paths: readonly string[]): void {
  refusePaths(
    "WORKTREE_DIRTY",
    paths,
    `These files no longer hold what was ${snapshot ? "proposed" : "applied"}`,
    ["Commit them by hand, or restore them and APPLY again.", takeInStep(task_id)],
  );
}

/** What a filter would make of a file can be told only once it is on disk. */
export async function requireUnfiltered(
  write: Write,
  store: PrivateStore,
  proposal: Proposal,
): Promise<void> {
  // A file that only moves or changes its mode keeps the blob that the filter made.
  const [patched, owners] = [new Set(pathsOf(proposal.files)), new Set(uncommittedPaths(proposal))];
  const entries = (await committedEntries(store, proposal)).filter(
    ({ path }) => patched.has(path) || owners.has(path),
  );
  const filtered = await filteredInTree(store, proposal.tree, entries, write.scratch);
  refusePaths("COMMIT_FAILED", filtered, FILTERED, "APPLY the proposal, and commit it in the checkout.");
}

const FILTERED =
  "A git filter, such as LFS or git-crypt, must convert these files, so their commit would not be the reviewed tree";
const BY_HAND = "The applied files stay. Commit them by hand with `git add` and `git commit`.";

async function differFromFiles(site: Omit<Site, "objects">, proposal: Proposal): Promise<string[]> {
  const { repository } = site.store;
  const files = writtenFiles(proposal);
  await requireCleanCheckout(site, proposal, pathsOf(files));
  const disk = readProposalTargets(repository, files);
  const edited = await editedSinceApply(site.db, repository, proposal, disk);
  return [...new Set([...edited, ...(await changedModes(repository, files, disk))])];
}

async function differFromTree(
  { db, workspace, store }: Omit<Site, "objects">,
  proposal: Proposal,
): Promise<string[]> {
  const status = await readStableStatus(store.repository);
  const own = new Set([...pathsOf(writtenFiles(proposal)), ...uncommittedPaths(proposal)]);
  refuseUnmerged(status, [...own]);
  using objects = openObjects(store);
  const trees = [proposal.tree, proposal.snapshot?.tree ?? proposal.tree].map((tree) => objects.tree(tree));
  // The commit takes the place of these index entries.
  const onlyStaged: string[] = [];
  for (const path of stagedByOwner(db, proposal, status).filter((staged) => own.has(staged))) {
    const oid = status.staged.get(path);
    const entries = await Promise.all(trees.map((tree) => tree.entry(path)));
    if (oid && entries.every((entry) => entry?.oid !== oid)) onlyStaged.push(path);
  }
  refusePaths(
    "INDEX_DIRTY",
    onlyStaged,
    "Another version of these files is staged than is on disk, and the commit would lose it",
    "To give the staged version up, `git add` the files, then try again. To keep it, commit it first.",
  );
  const othersMayStay = workspace.allow_unrelated_changes || proposal.snapshot?.only;
  const choice = othersMayStay ? { only: [], also: [...own] } : {};
  const { tree } = await readCheckout(workspace, store, { ...choice, applied: proposal });
  return await changedBetween(store, proposal.tree, tree);
}
