import * as z from "zod";
import { required } from "../../base/errors.ts";
import { clip } from "../../base/text.ts";
import type { Database } from "../../base/db/database.ts";
import {
  PROPOSAL_STATES,
  appliedInstead,
  findOutline,
  findProposal,
  revisionsOf,
} from "../../base/db/proposals.ts";
import { hasEnded, type Run } from "../../base/db/runs.ts";
import { type TaskFilter, searchTasks } from "../../base/db/task-search.ts";
import { TASK_KINDS, TASK_STATES, type Task, childrenOf, findTask } from "../../base/db/tasks.ts";
import type { EnteredTask } from "../../changes/proposals/enter.ts";
import { revisionFields, revisionSchema } from "../../changes/proposals/summary.ts";
import { titleOf } from "../../changes/proposals/titles.ts";
import { assess } from "../../validation/assessment.ts";
import { type Validations, verdictOf, verdictSchema } from "../../validation/verdict.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { validationsOfTask } from "./task-validations.ts";

export const taskSummarySchema = z.object({
  task_id: z.string(),
  workspace_id: z.string(),
  kind: z.enum(TASK_KINDS),
  state: z.enum(TASK_STATES),
  proposal_state: z.enum(PROPOSAL_STATES).optional(),
  ...revisionSchema.partial().shape,
  superseded_by: z.string().optional(),
  /** Another revision of its change, which is in the checkout. */
  applied_task_id: z.string().optional(),
  /** Under the current profile. */
  verdict: verdictSchema.optional(),
  /** The verdict with its evidence, in one line. */
  verdict_summary: z.string().optional(),
  /** Present when a later validation than the verdict's decided nothing. */
  latest_attempt: verdictSchema.optional(),
  error_code: z.string().optional(),
  title: z.string(),
  base_head: z.string().nullable().optional(),
  parent_task_id: z.string().optional(),
  child_task_ids: z.array(z.string()).optional(),
  created_at: z.string(),
});

export type TaskSummary = z.infer<typeof taskSummarySchema>;

const TITLE_CHARS = 200;
const LISTED_CHILDREN = 20;
const LINEAGE_REACH = 12;

/** A task as a row of a list. It does not read the repository. */
export function summarizeTask(db: Database, workspace: Workspace, task: Task): TaskSummary {
  const proposal = findOutline(db, task.id);
  const validations = validationsOfTask(db, { workspace, task });
  const attempt = laterAttempt(validations);
  const children = childrenOf(db, task.id, LISTED_CHILDREN).map(({ id }) => id);
  return {
    task_id: task.id,
    workspace_id: workspace.id,
    kind: task.kind,
    state: task.state,
    proposal_state: proposal?.state,
    ...(proposal && revisionFields(proposal)),
    superseded_by: proposal?.superseded_by ?? undefined,
    applied_task_id: proposal && appliedInstead(db, proposal),
    verdict: validations && verdictOf(validations.current),
    verdict_summary:
      validations && hasEnded(validations.current)
        ? assess(db, validations.current, findProposal(db, task.id)).summary
        : undefined,
    latest_attempt: attempt && verdictOf(attempt),
    error_code: task.error?.code,
    title: clip(titleOfTask(db, task), TITLE_CHARS),
    base_head: proposal?.base,
    parent_task_id: task.parent_id ?? undefined,
    child_task_ids: children.length > 0 ? children : undefined,
    created_at: new Date(task.created_at).toISOString(),
  };
}

/** A submission goes by its change's title. An agent's or a command's task goes by what was asked for. */
export function titleOfTask(db: Database, task: Task): string {
  const proposal = task.kind === "submit" || task.kind === "rebase" ? findOutline(db, task.id) : undefined;
  return (proposal && titleOf(db, proposal)) ?? task.title;
}

export function laterAttempt(validations: Validations | undefined): Run | undefined {
  return validations?.latest.id === validations?.current.id ? undefined : validations?.latest;
}

/** Newest first. */
export function listTasks(
  db: Database,
  workspaces: readonly Workspace[],
  filter: TaskFilter,
): { tasks: TaskSummary[]; next_offset?: number } {
  const { limit, offset = 0 } = filter;
  const byRoot = new Map(workspaces.map((workspace) => [workspace.root, workspace]));
  const rows = searchTasks(db, [...byRoot.keys()], { ...filter, limit: limit + 1 });
  return {
    tasks: rows
      .slice(0, limit)
      .map((task) => summarizeTask(db, required(byRoot.get(task.root), "A workspace"), task)),
    next_offset: rows.length > limit ? offset + limit : undefined,
  };
}

/** The revisions of the task's change, the task itself and what runs on it, after the proposal that they were begun on. */
export function lineageOf(db: Database, { workspace, task }: EnteredTask): TaskSummary[] {
  const proposal = findOutline(db, task.id);
  const revisions = proposal ? revisionsOf(db, proposal).map(({ task_id }) => task_id) : [task.id];
  const from = Math.max(revisions.indexOf(task.id) - LINEAGE_REACH, 0);
  const near = revisions.slice(from, from + 2 * LINEAGE_REACH).flatMap((id) => findTask(db, id) ?? []);
  const parent = findTask(db, near[0]?.parent_id ?? "");
  const members = [
    ...(parent ? [parent] : []),
    ...near,
    ...childrenOf(db, task.id, LINEAGE_REACH).toReversed(),
  ];
  return [...new Map(members.map((member) => [member.id, member])).values()].map((member) =>
    summarizeTask(db, workspace, member),
  );
}
