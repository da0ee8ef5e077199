import * as z from "zod";
import { commentsOn, openAmong } from "../../changes/comments/discussion.ts";
import { approvalsWithoutTask, liveApprovals } from "../../base/db/approvals.ts";
import type { Database } from "../../base/db/database.ts";
import { proposalSize, sizeSchema } from "../../base/db/proposals.ts";
import type { TaskFilter } from "../../base/db/task-search.ts";
import { findTask, isActive } from "../../base/db/tasks.ts";
import { openRepository } from "../../base/git/repository.ts";
import { noticeHandCommits } from "../../changes/proposals/hand-commits.ts";
import { titleOf } from "../../changes/proposals/titles.ts";
import { allows } from "../../changes/proposals/transitions.ts";
import { describeRun } from "../../validation/verdict.ts";
import type { Context } from "../../workspaces/context.ts";
import { listWorkspaces } from "../../workspaces/registry.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { commandFacts } from "./command.ts";
import {
  pendingRequestSchema,
  type PendingRequest,
  pendingRequests,
  reachesRequest,
  requestViewSchema,
  standingAnswer,
  viewRequest,
} from "./requests.ts";
import { taskSummarySchema, type TaskSummary, listTasks, summarizeTask } from "./summary.ts";
import { validationsOfTask } from "./task-validations.ts";
import { workspaceName } from "./task.ts";

const inboxTaskSchema = taskSummarySchema.extend({
  workspace_name: z.string(),
  group: z.enum(["waiting", "running", "done"]),
  /** The action for which a request is pending. */
  asks: pendingRequestSchema.shape.action.optional(),
  /** The action that a person has approved, and that has not happened yet. */
  approved: pendingRequestSchema.shape.action.optional(),
  /** The last attempt to carry that out did not succeed. */
  attempt_failed: z.boolean(),
  /** What an outdated verdict was. */
  outdated_verdict: z.string().optional(),
  rejected: z.boolean(),
  size: sizeSchema.optional(),
  /** Of a proposal that can still be rebased. */
  base_moved: z.boolean().optional(),
  /** Of a command that has ended. */
  exit_code: z.number().optional(),
  /** Of the open ones. */
  comment_count: z.number(),
  /** A later revision stands in its place. */
  revised: z.boolean(),
});

export const inboxSchema = z.object({
  /** The requests that are about no task: CONFIGURE, AUTHORIZE, BIND and CREATE. */
  requests: z.array(pendingRequestSchema),
  /** Those of them that are approved, or that ended within the last day. */
  settled_requests: z.array(requestViewSchema),
  tasks: z.array(inboxTaskSchema),
  /** Whether older tasks were left out. */
  more: z.boolean(),
});

export type InboxTask = z.infer<typeof inboxTaskSchema>;
export type Inbox = z.infer<typeof inboxSchema>;

const PAGE = 50;
const SETTLED_SHOWN_MS = 24 * 60 * 60 * 1000;

/** A page of each, so that a long history cannot push open work off the list. */
const STATE_FILTERS: TaskFilter["states"][] = [
  ["queued", "running"],
  ["waiting_for_supervisor_review", "proposed", "applied"],
  undefined,
];

/** Every open request is listed, whatever its age and whatever `query` is. */
export async function readInbox(context: Context, query: string | undefined): Promise<Inbox> {
  const { db } = context;
  const workspaces = listWorkspaces(context);
  await noticeHandCommits(db, workspaces);
  const requests = pendingRequests(db).filter((request) => reachesRequest(context, request));
  const pages = STATE_FILTERS.map((states) =>
    listTasks(db, workspaces, { states, query, byChange: true, limit: PAGE }),
  );
  const asking = [...requests, ...liveApprovals(db)].flatMap(({ task_id, root }) => {
    const task = task_id && findTask(db, task_id);
    const workspace = workspaces.find((candidate) => candidate.root === root);
    return task && workspace ? [summarizeTask(db, workspace, task)] : [];
  });
  const summaries = new Map(
    [...asking, ...pages.flatMap(({ tasks }) => tasks)].map((task) => [task.task_id, task]),
  );
  const heads = await headsOf(workspaces, [...summaries.values()]);
  const names = new Map(workspaces.map((workspace) => [workspace.id, workspaceName(workspace)]));
  const tasks = await Promise.all(
    [...summaries.values()].map(async (task): Promise<InboxTask> => {
      const head = isRebasable(task) ? heads.get(task.workspace_id) : undefined;
      return {
        ...task,
        ...place(db, task, requests),
        title: (task.change_id && titleOf(db, { change_id: task.change_id })) || task.title,
        workspace_name: names.get(task.workspace_id) ?? "",
        size: task.proposal_state && proposalSize(db, task.task_id),
        base_moved: head === undefined ? undefined : head !== task.base_head,
        outdated_verdict: outdatedVerdict(db, workspaces, task),
        exit_code: exitCodeOf(db, task),
        comment_count: isRebasable(task) ? openAmong(await commentsOn(context, task.task_id)).length : 0,
      };
    }),
  );
  const settled = approvalsWithoutTask(db, Date.now() - SETTLED_SHOWN_MS).filter(
    (approval) => reachesRequest(context, approval) && !requests.some(({ id }) => id === approval.id),
  );
  return {
    requests: requests.filter(({ task_id }) => task_id === null),
    settled_requests: settled.map((approval) => viewRequest(approval)),
    tasks: tasks.toSorted(
      (a, b) => Number(!a.asks) - Number(!b.asks) || b.created_at.localeCompare(a.created_at),
    ),
    more: pages.some(({ next_offset }) => next_offset !== undefined),
  };
}

function outdatedVerdict(
  db: Database,
  workspaces: readonly Workspace[],
  row: TaskSummary,
): string | undefined {
  const task = row.verdict === "outdated" ? findTask(db, row.task_id) : undefined;
  const workspace = workspaces.find(({ id }) => id === row.workspace_id);
  const run = task && workspace && validationsOfTask(db, { workspace, task })?.current;
  const validation = run && describeRun(db, run);
  return validation?.ready ? validation.status : undefined;
}

function exitCodeOf(db: Database, { kind, task_id }: TaskSummary): number | undefined {
  const task = kind === "job" ? findTask(db, task_id) : undefined;
  return task && commandFacts(db, task)?.exit_code;
}

function isRebasable({ proposal_state, superseded_by }: TaskSummary): boolean {
  return proposal_state !== undefined && allows(proposal_state, "rebase") && superseded_by === undefined;
}

/** HEAD by workspace, where a row needs it and the repository can be read. */
async function headsOf(
  workspaces: readonly Workspace[],
  rows: TaskSummary[],
): Promise<Map<string, string | null>> {
  const needed = new Set(rows.filter(isRebasable).map(({ workspace_id }) => workspace_id));
  const heads = new Map<string, string | null>();
  for (const { id, root } of workspaces.filter((workspace) => needed.has(workspace.id))) {
    const repository = await openRepository(root).catch(() => undefined);
    if (repository) heads.set(id, repository.head);
  }
  return heads;
}

function place(
  db: Database,
  task: TaskSummary,
  requests: PendingRequest[],
): Pick<InboxTask, "group" | "asks" | "approved" | "attempt_failed" | "rejected" | "revised"> {
  const asks = requests.find(({ task_id }) => task_id === task.task_id)?.action;
  const answer = standingAnswer(db, task.task_id);
  const approved = answer?.outcome === "approved" ? answer.action : undefined;
  const rejected = answer?.outcome === "rejected" && !answer.revised;
  const revised = task.superseded_by !== undefined;
  // A proposal that has a successor, or was rejected, is the model's to work on.
  const undecided = task.proposal_state === "proposed" && !revised && !rejected;
  const open =
    undecided ||
    task.proposal_state === "applied" ||
    (task.applied_task_id !== undefined && !revised && task.proposal_state === "proposed") ||
    task.state === "waiting_for_supervisor_review";
  const busy = isActive(task) || task.verdict === "running";
  const group = asks || approved || (open && !busy) ? "waiting" : busy ? "running" : "done";
  return { group, asks, approved, attempt_failed: answer?.failure !== undefined, rejected, revised };
}
