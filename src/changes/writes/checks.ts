import { operationStep, type OperationStep } from "../../base/next-step.ts";
import type { Database } from "../../base/db/database.ts";
import { filesOnHead, startOf, writtenFiles, type Proposal } from "../../base/db/proposals.ts";
import { changedBetween } from "../../base/git/diff.ts";
import { treeish } from "../../base/git/private-store.ts";
import type { Repository } from "../../base/git/repository.ts";
import { readStatus, type Status } from "../../base/git/status.ts";
import { patchError } from "../../patch/problems.ts";
import { baseMoved, rebaseStep, refusePaths, requireNoOperation } from "../proposals/gates.ts";
import { readCheckout, type Site } from "../proposals/snapshot.ts";
import { rulesOf, type Workspace } from "../../workspaces/workspace.ts";
import { pathsOf } from "./targets.ts";
import { requireApproval, type ApprovalRequest } from "../approvals/requests.ts";
import { type Context } from "../../workspaces/context.ts";

export function takeInStep(taskId: string): OperationStep {
  const args = { patch_task_id: taskId, at: "work_tree" };
  return operationStep("rebase_controlled_patch", args, "build the proposal on the uncommitted changes");
}

export function requireOnHead({ base, task_id }: Proposal, head: string | null): void {
  if (head !== base) throw baseMoved(base, head, rebaseStep(task_id));
}

/** The checkout's status, once it is sure that HEAD is still where it was, and that no merge or the like has begun. */
export async function readStableStatus(repository: Repository): Promise<Status> {
  const status = await readStatus(repository);
  if (status.head !== repository.head) throw baseMoved(repository.head, status.head);
  // The git command that held the index lock before us may have begun one.
  requireNoOperation(repository);
  return status;
}

/** The staged paths, other than those that hold just what a revision of the change wrote, as after `git add -A`. */
export function stagedByOwner(db: Database, proposal: Proposal, { staged }: Status): string[] {
  if (staged.size === 0) return [];
  const files = [...writtenFiles(proposal), ...filesOnHead(db, proposal)];
  const written = new Set(files.map(({ path, after }) => `${after} ${path}`));
  return [...staged].filter(([path, oid]) => !written.has(`${oid} ${path}`)).map(([path]) => path);
}

export const UNSTAGE = "Commit them, or unstage them with `git restore --staged`, then try again.";

/** For a proposal without a snapshot. The content of `targets` on disk is the caller's to check. */
export async function requireCleanCheckout(
  site: Omit<Site, "objects">,
  proposal: Proposal,
  targets: readonly string[],
): Promise<void> {
  const { db, workspace, store } = site;
  const status = await readStableStatus(store.repository);
  const [own, rules] = [new Set(targets), rulesOf(workspace)];
  const mayStay = workspace.allow_unrelated_changes;
  const staged = stagedByOwner(db, proposal, status).filter((path) => !mayStay || own.has(path));
  const modified = status.modified.filter((path) => !mayStay && !own.has(path));
  const changed = await changedOnDisk(site, proposal, staged.length > 0 ? staged : modified);
  const alternatives = [
    ...(mayStay ? [] : ['The owner can set "allow_unrelated_changes" to let other edits stay.']),
    ...(changed.size > 0 ? [takeInStep(proposal.task_id)] : []),
  ];
  refusePaths("INDEX_DIRTY", staged, "Changes are staged", [UNSTAGE, ...alternatives]);
  // Git calls a file modified once its size has changed, even if only by line endings or lines that a filter removes.
  const edited = modified.filter((path) => changed.has(path) || rules.isProtected(path));
  refusePaths("WORKTREE_DIRTY", edited, "Tracked files have uncommitted changes", [
    "Commit or stash them, then try again.",
    ...alternatives,
  ]);
}

/** The paths at which a new snapshot would differ from the proposal's start. Only then does taking edits in help. */
export async function changedOnDisk(
  { workspace, store }: Pick<Site, "workspace" | "store">,
  proposal: Proposal,
  paths: readonly string[],
): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  const { tree } = await readCheckout(workspace, store, { only: [], also: paths });
  const changed = new Set(await changedBetween(store, treeish(store.repository, startOf(proposal)), tree));
  return new Set(paths.filter((path) => changed.has(path)));
}

/** The owner may have protected a path since the proposal was judged, or it was judged under another configuration. */
export function requireUnprotected(workspace: Workspace, paths: readonly string[]): void {
  const rules = rulesOf(workspace);
  const message = "This workspace protects the path.";
  const problems = paths
    .filter((path) => rules.isProtected(path))
    .map((path) => ({ rule: "protected_path" as const, path, message }));
  if (problems.length > 0) throw patchError(problems);
}

export function uncommittedPaths({ snapshot }: Proposal): string[] {
  return pathsOf(snapshot?.files ?? []);
}

/** The approval gate of a write that makes `count` owner steps. Only a person carries those out, whatever the setting. */
export function requireApprovalOfSteps(
  context: Context,
  workspace: Workspace,
  count: number,
  request: ApprovalRequest,
): string | undefined {
  if (count === 0) return requireApproval(context, workspace, request);
  return requireApproval(
    context,
    { approval: "human" },
    { ...request, content: { ...request.content, owner_steps: count } },
  );
}

const APPROVED_PATHS = 100;

/** What a person approves of a proposal. The tree stands for the uncommitted paths that are past the list's end. */
export function approvalContent(proposal: Proposal): Record<string, unknown> {
  const { base, tree, snapshot } = proposal;
  return {
    base,
    tree,
    ...(snapshot && { uncommitted: uncommittedPaths(proposal).slice(0, APPROVED_PATHS) }),
  };
}
