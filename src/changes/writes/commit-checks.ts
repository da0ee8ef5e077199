import { operationStep } from "../../base/next-step.ts";
import type { Proposal } from "../../base/db/proposals.ts";
import { changedBetween } from "../../base/git/diff.ts";
import { alteredByFilter, filteredInTree } from "../../base/git/filters.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import { refusePaths } from "../proposals/gates.ts";
import { readCheckout } from "../proposals/snapshot.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { requireCleanCheckout, takeInStep, uncommittedPaths } from "./checks.ts";
import type { Write } from "./journal/write.ts";
import { committedEntries } from "./plan.ts";
import { changedModes, editedSinceApply, pathsOf, readProposalTargets } from "./targets.ts";

/** The owner's own changes go into a commit only when that is asked for. */
export function requireUncommittedMeant(proposal: Proposal, args: Record<string, unknown>): void {
  const repeated = { patch_task_id: proposal.task_id, ...args, include_uncommitted: true };
  refusePaths(
    "WORKTREE_DIRTY",
    uncommittedPaths(proposal),
    "The proposal builds on the owner's uncommitted changes, so its commit would hold these too",
    [
      operationStep("commit_controlled_patch", repeated, "commit both, if the owner wants that"),
      operationStep(
        "rebase_controlled_patch",
        { patch_task_id: proposal.task_id, at: "head" },
        "leave them out, once the owner has committed any that it needs",
      ),
    ],
  );
}

/** A commit in the checkout must record what is on disk. */
export async function requireCheckoutMatches(
  write: Write,
  workspace: Workspace,
  store: PrivateStore,
  proposal: Proposal,
): Promise<void> {
  const differing = proposal.snapshot
    ? await differFromTree(workspace, store, proposal)
    : await differFromFiles(write, workspace, store, proposal);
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
  const filtered = await filteredInTree(
    store,
    proposal.tree,
    await committedEntries(store, proposal),
    write.scratch,
  );
  refusePaths("COMMIT_FAILED", filtered, FILTERED, "APPLY the proposal, and commit it in the checkout.");
}

const FILTERED =
  "A git filter, such as LFS or git-crypt, must convert these files, so their commit would not be the reviewed tree";
const BY_HAND = "The applied files stay. Commit them by hand with `git add` and `git commit`.";

async function differFromFiles(
  write: Write,
  workspace: Workspace,
  { repository }: PrivateStore,
  proposal: Proposal,
): Promise<string[]> {
  const { task_id, files } = proposal;
  await requireCleanCheckout(repository, task_id, pathsOf(files), workspace.allow_unrelated_changes);
  const disk = readProposalTargets(repository, files);
  const edited = await editedSinceApply(write.context.db, repository, proposal, disk);
  return [...new Set([...edited, ...(await changedModes(repository, files, disk))])];
}

async function differFromTree(
  workspace: Workspace,
  store: PrivateStore,
  proposal: Proposal,
): Promise<string[]> {
  await requireCleanCheckout(store.repository, proposal.task_id, [], true);
  const { tree } = await readCheckout(workspace, store, { applied: proposal });
  const own = new Set([...pathsOf(proposal.files), ...uncommittedPaths(proposal)]);
  const differing = await changedBetween(store, proposal.tree, tree);
  return differing.filter((path) => !workspace.allow_unrelated_changes || own.has(path));
}
