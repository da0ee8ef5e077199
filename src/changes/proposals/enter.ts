import { PatchgateError } from "../../base/errors.ts";
import { operationStep, type OperationStep } from "../../base/next-step.ts";
import { nameSome } from "../../base/page.ts";
import { changesStartingWith } from "../../base/db/changes.ts";
import { findProposal, type Proposal } from "../../base/db/proposals.ts";
import { findTask, isActive, type Task, taskIdsStartingWith } from "../../base/db/tasks.ts";
import type { Context } from "../../workspaces/context.ts";
import { withDetection } from "../../workspaces/detection.ts";
import { requireWorkspace, workspaceAt, listWorkspaces } from "../../workspaces/registry.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { noticeHandCommits } from "./hand-commits.ts";
import { recoverIfAbandoned } from "../writes/journal/lock.ts";

// Every workflow reaches its subject through these, so any call on a repository first recovers from an interrupted write
// and notices what the owner has committed, which may change the detected profile.

export async function enterWorkspace(context: Context, workspaceId: string): Promise<Workspace> {
  const workspace = requireWorkspace(context, workspaceId);
  context.call.root = workspace.root;
  return catchUp(context, workspace);
}

async function catchUp(context: Context, workspace: Workspace): Promise<Workspace> {
  await recoverIfAbandoned(context, workspace.root);
  await noticeHandCommits(context.db, [workspace]);
  return withDetection(context.db, workspace);
}

export interface EnteredTask {
  workspace: Workspace;
  task: Task;
}

/** A task of a repository that is no workspace here is unknown. */
export async function enterTask(context: Context, taskId: string): Promise<EnteredTask> {
  const task = findTask(context.db, taskId);
  const workspace = task && workspaceAt(context, task.root);
  if (!task || !workspace) throw unknownTask(taskId);
  Object.assign(context.call, { root: task.root, taskId });
  return { workspace: await catchUp(context, workspace), task };
}

export interface EnteredProposal extends EnteredTask {
  proposal: Proposal;
}

export async function enterProposal(context: Context, taskId: string): Promise<EnteredProposal> {
  const entered = await enterTask(context, taskId);
  return { ...entered, proposal: requireProposal(context, entered.task) };
}

export function requireProposal({ db }: Context, task: Task): Proposal {
  const proposal = findProposal(db, task.id);
  if (proposal) return proposal;
  throw new PatchgateError(
    "INVALID_STATE_TRANSITION",
    `Task ${task.id} is ${task.state} and holds no proposal.`,
    isActive(task) ? waitStep(task.id) : operationStep("list_tasks", {}, "find a task that made one"),
    { state: task.state },
  );
}

export function waitStep(taskId: string): OperationStep {
  return operationStep("task_result", { task_id: taskId }, "wait for it");
}

/**
 * The whole id of the one task, in any workspace, whose id begins with `start`. A change's id stands for its current
 * revision, unless the call is to write: the person has seen one tree. Any other text is returned as it is.
 */
export function expandTaskId(context: Context, start: string, isWrite = false): string {
  const roots = listWorkspaces(context).map(({ root }) => root);
  const typed = start.trim().toLowerCase();
  const tasks = taskIdsStartingWith(context.db, typed, roots);
  const changes = tasks.length > 0 ? [] : changesStartingWith(context.db, typed, roots);
  const ids = [...tasks, ...changes.map(({ id }) => id)];
  if (ids.length > 1)
    throw new PatchgateError(
      "INVALID_ARGUMENT",
      `${start} could be ${nameSome(ids)}.`,
      "Give more of the id.",
    );
  const [change] = changes;
  if (!change || !isWrite) return change?.current_id ?? ids[0] ?? start;
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `${start} is a change's id, and a write takes the task id of one revision.`,
    operationStep("task_result", { task_id: change.current_id }, "see the newest revision"),
  );
}

function unknownTask(taskId: string): PatchgateError {
  return new PatchgateError("UNKNOWN_TASK", `No task has the id ${JSON.stringify(taskId.slice(0, 100))}.`, [
    "Finished tasks are pruned after the retention period.",
    operationStep("list_tasks", {}, "see the ids"),
  ]);
}

export function requireCommit(workspace: Workspace, commit: string | null): string {
  if (commit !== null) return commit;
  const message = `${workspace.id} has no commit to run anything on.`;
  throw new PatchgateError(
    "WORKSPACE_PRECONDITION_FAILED",
    message,
    "Name a proposal, or make the first commit.",
  );
}
