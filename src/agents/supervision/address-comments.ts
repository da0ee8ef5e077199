import { commentsOn, openAmong, type OpenComment } from "../../changes/comments/discussion.ts";
import { placeOf } from "../../base/comment-place.ts";
import { PatchgateError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { overtakeApprovals } from "../../base/db/approvals.ts";
import type { Database } from "../../base/db/database.ts";
import { findTask, isActive, isAgentTask, type Task, tasks } from "../../base/db/tasks.ts";
import type { ExecutorOptions } from "../executors/choose.ts";
import { AUTO } from "../../workspaces/executor-settings.ts";
import { enterProposal, waitStep } from "../../changes/proposals/enter.ts";
import { requireAllowed } from "../../changes/proposals/transitions.ts";
import type { Context } from "../../workspaces/context.ts";
import { type ChangeRequest, refineProposal, type StartedTask } from "./start.ts";

/** Has an agent refine a proposal by its open comments: the agent that made it, unless another is named. */
export async function addressComments(
  context: Context,
  taskId: string,
  { change_request = "", ...options }: Partial<ChangeRequest>,
): Promise<StartedTask> {
  const { db } = context;
  const { task, proposal } = await enterProposal(context, taskId);
  requireAllowed(proposal, "comment");
  const open = openAmong(await commentsOn(context, taskId));
  if (open.length === 0) {
    const message = `Proposal ${taskId} has no open comment to send.`;
    throw new PatchgateError("INVALID_STATE_TRANSITION", message, "Comment on it first.");
  }
  const running = refinementOf(db, taskId);
  if (running) {
    const message = `An agent is refining proposal ${taskId} already, in task ${running.id}.`;
    throw new PatchgateError("INVALID_STATE_TRANSITION", message, waitStep(running.id));
  }
  const agent = options.executor === undefined ? authorOf(db, task) : {};
  const started = await refineProposal(context, taskId, {
    ...options,
    executor: options.executor ?? agent.executor,
    model: options.model ?? agent.model,
    reasoning_effort: options.reasoning_effort ?? agent.reasoning_effort,
    change_request: instructionFrom(open, change_request),
  });
  overtakeApprovals(db, { task_id: taskId });
  return started;
}

/** The agent's task that is changing the proposal now. */
export function refinementOf(db: Database, parent_id: string): Task | undefined {
  return tasks.all(db, { parent_id, kind: "refine" }).find(isActive);
}

function authorOf(db: Database, task: Task | undefined): ExecutorOptions {
  if (!task) return { executor: AUTO };
  return isAgentTask(task)
    ? task.data
    : authorOf(db, task.parent_id ? findTask(db, task.parent_id) : undefined);
}

function instructionFrom(open: readonly OpenComment[], more: string): string {
  const items = open.map((comment) => `- On ${placeOf(comment)}:\n${comment.body.replace(/^/gm, "  ")}`);
  return [`Address ${plural(open.length, "review comment")}.`, ...items, more.trim()].join("\n\n").trim();
}
