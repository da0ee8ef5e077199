import * as z from "zod";
import { commentsOn, openAmong, openCommentSchema } from "../../changes/comments/discussion.ts";
import { bounded, fit, jsonLength } from "../../base/page.ts";
import { clip } from "../../base/text.ts";
import type { TaskFilter } from "../../base/db/task-search.ts";
import { operationUnderWay, readBranch } from "../../base/git/repository.ts";
import { GitError } from "../../base/git/run.ts";
import { redact } from "../../base/secrets/scan.ts";
import { type Context, roomOf } from "../../workspaces/context.ts";
import { describeWorkspace, workspaceOverviewSchema } from "../../workspaces/overview.ts";
import { currentProfile, PROFILE_SOURCES } from "../../workspaces/profiles.ts";
import { readInstructions, readLayout } from "../../reading/layout.ts";
import { readCommits, summarizeCommit } from "../../reading/log.ts";
import {
  type WorkTreeDifference,
  commitSummarySchema,
  differenceSchema,
  instructionFileSchema,
  layoutSchema,
} from "../../reading/results.ts";
import type { ReadSource } from "../../reading/source.ts";
import { REDACTION_NOTE } from "../../reading/text.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { taskSummarySchema, type TaskSummary, listTasks } from "./summary.ts";

const RECENT_COMMITS = 5;
const LISTED_TASKS = 8;

/** Each part's share of the caller's room. The instruction files get what the others leave. */
const SHARE = {
  status: 0.09,
  tree: 0.2,
  tasks: 0.11,
  comments: 0.11,
  profile: 0.065,
  leastForInstructions: 0.09,
};

const omitted = z.number().optional();

const statusSchema = z.object({
  /** No tracked file differs from HEAD. Absent when git cannot tell. */
  clean: z.boolean().optional(),
  problem: z.string().optional(),
  changes: z.array(differenceSchema).optional(),
  changes_omitted: omitted,
  protected_changes: omitted,
});

const profileOverviewSchema = z.object({
  source: z.enum(PROFILE_SOURCES),
  preparation: z.array(z.string()),
  preparation_omitted: omitted,
  validation: z.array(z.string()),
  validation_omitted: omitted,
});

const openProposalSchema = taskSummarySchema.extend({
  /** A reviewer's comments that are still open. */
  comments: z.array(openCommentSchema).optional(),
  comments_omitted: omitted,
});

export const workspaceViewSchema = workspaceOverviewSchema.extend({
  head: z.string(),
  branch: z.string().nullable(),
  operation: z.string().optional(),
  status: statusSchema,
  profile: profileOverviewSchema.nullable(),
  open_proposals: z.array(openProposalSchema),
  running_tasks: z.array(taskSummarySchema),
  at: z.string(),
  recent_commits: z.array(commitSummarySchema),
  ...layoutSchema.shape,
  instructions: z.array(instructionFileSchema),
  redacted: z.string().optional(),
  cut_by: z.literal("result_size").optional(),
});

/** All that a caller needs to start or resume work, in one result. */
export async function viewWorkspace(
  context: Context,
  workspace: Workspace,
  source: ReadSource,
): Promise<z.infer<typeof workspaceViewSchema>> {
  const { repository } = source.store;
  const room = roomOf(context);
  const proposals = tasksIn(context, workspace, ["proposed", "applied"]);
  const running = tasksIn(context, workspace, ["queued", "running", "waiting_for_supervisor_review"]);
  const [about, branch, status, layout, commits, profile, open_proposals] = await Promise.all([
    describeWorkspace(context.db, workspace),
    readBranch(repository),
    describeStatus(source, room * SHARE.status),
    readLayout(source, Math.floor(room * SHARE.tree)),
    readCommits(source, { count: RECENT_COMMITS }),
    describeProfile(context, workspace, room * SHARE.profile),
    withComments(context, proposals.tasks, room * SHARE.comments),
  ]);
  const view = {
    ...about,
    head: repository.head ?? "unborn",
    branch,
    operation: operationUnderWay(repository),
    status,
    profile,
    open_proposals,
    running_tasks: running.tasks,
    at: source.at,
    recent_commits: commits.map(summarizeCommit),
    ...layout,
  };
  const instructions = await readInstructions(
    source,
    Math.floor(Math.max(room - jsonLength([view, REDACTION_NOTE]), room * SHARE.leastForInstructions)),
  );
  const cuts = [layout.tree_omitted, status.changes_omitted, proposals.isCut, running.isCut];
  const isCut = cuts.some(Boolean) || instructions.some((file) => file.cut_by);
  return {
    ...view,
    instructions,
    redacted: instructions.some((file) => file.redacted_lines) ? REDACTION_NOTE : undefined,
    cut_by: isCut ? "result_size" : undefined,
  };
}

async function describeStatus(source: ReadSource, room: number): Promise<z.infer<typeof statusSchema>> {
  try {
    const all = await source.differences([""]);
    const tracked = all.filter(({ state }) => state !== "untracked");
    const isVisible = ({ path }: WorkTreeDifference): boolean => !source.rules.isProtected(path);
    const changes = all.filter(isVisible);
    return {
      clean: tracked.length === 0,
      ...bounded("changes", changes, room),
      protected_changes: tracked.length - tracked.filter(isVisible).length || undefined,
    };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    return { problem: clip(await redact(error.message), 300) };
  }
}

async function describeProfile(
  { db }: Context,
  workspace: Workspace,
  room: number,
): Promise<z.infer<typeof profileOverviewSchema> | null> {
  const current = currentProfile(db, workspace);
  if (!current) return null;
  const commands = (steps: { argv: string[] }[]): Promise<string[]> =>
    Promise.all(steps.map(async ({ argv }) => clip(await redact(argv.join(" ")), 200)));
  const validation = bounded("validation", await commands(current.profile.validation), room);
  const rest = room - jsonLength(validation.validation) / 2;
  return {
    source: current.source,
    ...bounded("preparation", await commands(current.profile.preparation), rest),
    ...validation,
  };
}

async function withComments(
  context: Context,
  proposals: readonly TaskSummary[],
  room: number,
): Promise<z.infer<typeof openProposalSchema>[]> {
  const lists = await Promise.all(
    proposals.map(async ({ task_id }) => openAmong(await commentsOn(context, task_id))),
  );
  const share = room / lists.filter(({ length }) => length > 0).length;
  return proposals.map((proposal, index) => {
    const open = lists[index] ?? [];
    return open.length > 0 ? { ...proposal, ...bounded("comments", open, share) } : proposal;
  });
}

function tasksIn(
  context: Context,
  workspace: Workspace,
  states: TaskFilter["states"],
): { tasks: TaskSummary[]; isCut: boolean } {
  const page = listTasks(context.db, [workspace], { states, byChange: true, limit: LISTED_TASKS });
  const tasks = fit(page.tasks, roomOf(context) * SHARE.tasks);
  return { tasks, isCut: page.next_offset !== undefined || tasks.length < page.tasks.length };
}
