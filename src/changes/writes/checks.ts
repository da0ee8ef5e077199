import { operationStep, type OperationStep } from "../../base/next-step.ts";
import type { Proposal } from "../../base/db/proposals.ts";
import type { Repository } from "../../base/git/repository.ts";
import { readStatus, type Status } from "../../base/git/status.ts";
import { patchError } from "../../patch/problems.ts";
import { baseMoved, refusePaths, requireNoOperation } from "../proposals/gates.ts";
import { rulesOf, type Workspace } from "../../workspaces/workspace.ts";
import { pathsOf } from "./targets.ts";

export function takeInStep(taskId: string): OperationStep {
  const args = { patch_task_id: taskId, at: "work_tree" };
  return operationStep("rebase_controlled_patch", args, "build the proposal on the uncommitted changes");
}

/**
 * Re-checks HEAD, the index, then the tracked files other than `targets`. With `targetsOnly`, only their index
 * entries must be clean.
 */
export async function requireCleanCheckout(
  repository: Repository,
  taskId: string,
  targets: readonly string[],
  targetsOnly = false,
): Promise<Status> {
  const status = await readStatus(repository);
  if (status.head !== repository.head) throw baseMoved(repository.head, status.head);
  // The git command that held the index lock before us may have begun one.
  requireNoOperation(repository);
  const own = new Set(targets);
  const alternatives = [
    ...(targetsOnly ? [] : ['The owner can set "allow_unrelated_changes" to let other edits stay.']),
    takeInStep(taskId),
  ];
  refusePaths(
    "INDEX_DIRTY",
    status.staged.filter((path) => !targetsOnly || own.has(path)),
    "Changes are staged",
    ["Commit them, or unstage them with `git restore --staged`, then try again.", ...alternatives],
  );
  refusePaths(
    "WORKTREE_DIRTY",
    status.modified.filter((path) => !targetsOnly && !own.has(path)),
    "Tracked files have uncommitted changes",
    ["Commit or stash them, then try again.", ...alternatives],
  );
  return status;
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
