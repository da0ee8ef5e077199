import * as z from "zod";
import { openAmong, openCommentSchema } from "../../changes/comments/discussion.ts";
import { errorBodySchema } from "../../base/errors.ts";
import { reviewLink } from "../../base/review-link.ts";
import { spellBytes } from "../../base/utf8.ts";
import { PROPOSAL_STATES, committedSchema, readDiff } from "../../base/db/proposals.ts";
import { TASK_KINDS, TASK_STATES, isActive } from "../../base/db/tasks.ts";
import { repositoryHome, storeTarget } from "../../base/git/private-store.ts";
import { searchLog } from "../../base/process/log-search.ts";
import type { EnteredTask } from "../../changes/proposals/enter.ts";
import { proposalSummarySchema } from "../../changes/proposals/summary.ts";
import { redactPatch } from "../../reading/redacted-diff.ts";
import { REDACTION_NOTE } from "../../reading/text.ts";
import { validationSchema } from "../../validation/verdict.ts";
import type { Context } from "../../workspaces/context.ts";
import { actionSchema } from "./actions.ts";
import { agentViewSchema } from "./agent.ts";
import { logOf, ownLog } from "./log.ts";
import { answerSchema } from "./requests.ts";
import { type TaskView, taskViewSchema, viewTask } from "./task.ts";

export const VIEWS = ["result", "log", "files", "answer", "evidence", "comments"] as const;

export const taskResultSchema = z.object({
  task_id: z.string(),
  state: z.enum(TASK_STATES),
  ready: z.boolean(),
  progress: z.string().optional(),
  proposal_state: z.enum(PROPOSAL_STATES).optional(),
  error: errorBodySchema.optional(),
  command: taskViewSchema.shape.command,
  /** With a query, the number of the log's lines that hold it. */
  matches: z.number().optional(),
  validation: validationSchema.optional(),
  latest_attempt: validationSchema.optional(),
  rejection: answerSchema.omit({ outcome: true }).optional(),
  /** A reviewer's comments that are still open. */
  comments: z.array(openCommentSchema).optional(),
  workspace_id: z.string().optional(),
  kind: z.enum(TASK_KINDS).optional(),
  title: z.string().optional(),
  /** The task on the review page of a server with a public address. The link grants nothing. */
  review_url: z.string().optional(),
  source: z.literal("submitted").optional(),
  parent_task_id: z.string().optional(),
  ...agentViewSchema.omit({ adopted_thread: true, answer: true, turns: true }).partial().shape,
  agent_message: z.string().optional(),
  ...committedSchema.partial().shape,
  ...proposalSummarySchema.partial().shape,
  /** The applied revision whose place an APPLY would take. */
  replaces: z.string().optional(),
  actions: z.array(actionSchema).optional(),
  /** The log of a command whose `output` is its proposal's diff. */
  log: z.string().optional(),
  /** Present when likely secrets in the diff were masked. */
  redacted: z.string().optional(),
  /** A proposal's diff, a command's log or an agent's accepted answer. */
  output: z.string().optional(),
  review_output: z.string().optional(),
  partial_output: z.string().optional(),
});

export type TaskResult = z.infer<typeof taskResultSchema>;

/** The task's view as one flat result, or the one part of it that `part` names. A `query` searches its log. */
export async function taskResult(
  context: Context,
  entered: EnteredTask,
  { view: part = "result", query }: { view?: (typeof VIEWS)[number]; query?: string } = {},
): Promise<TaskResult> {
  const view = await viewTask(context, entered);
  const { id, state, kind, progress, proposal, agent } = view;
  const heading = {
    task_id: id,
    state,
    ready: !isActive(view),
    progress,
    proposal_state: proposal?.state,
    change_id: proposal?.change_id,
    revision: proposal?.revision,
  };
  if (query !== undefined) {
    const { text, matches } = searchLog(logOf(context, entered), query);
    return { ...heading, matches, output: text };
  }
  if (part === "log") return { ...heading, command: view.command, output: logOf(context, entered) };
  if (part === "files")
    return {
      ...heading,
      owner_steps: proposal?.owner_steps,
      files: proposal?.files ?? [],
      uncommitted: proposal?.uncommitted,
    };
  if (part === "evidence") return { ...heading, evidence: agent?.evidence ?? [] };
  if (part === "comments") return { ...heading, comments: openAmong(view.comments) };
  if (part === "answer") return { ...heading, output: agent?.answer ?? "" };

  const review_url = reviewLink(context.config.publicOrigin, { task: id });
  const result = { ...heading, ...factsOf(view), review_url };
  const log = kind === "job" ? ownLog(context, entered.task) : undefined;
  if (proposal) return { ...result, log, ...(await diffOf(context, entered)) };
  if (log !== undefined) return { ...result, output: log };
  if (state === "failed") return { ...result, partial_output: agent?.answer };
  return { ...result, [state === "completed" ? "output" : "review_output"]: agent?.answer };
}

/** A diff quotes the repository, so only a person sees its likely secrets. */
async function diffOf(
  { db, stateDir, call }: Context,
  { task }: EnteredTask,
): Promise<Pick<TaskResult, "redacted" | "output">> {
  const diff = readDiff(db, task.id);
  if (call.person !== undefined) return { output: spellBytes(diff) };
  const { text, isRedacted } = await redactPatch(storeTarget(repositoryHome(stateDir, task.root)), diff);
  return { redacted: isRedacted ? REDACTION_NOTE : undefined, output: text };
}

function factsOf(view: TaskView): Partial<TaskResult> {
  const { kind, proposal, answer } = view;
  return {
    error: view.error ?? undefined,
    command: view.command,
    validation: proposal?.validation ?? view.validation,
    latest_attempt: proposal?.latest_attempt,
    rejection: answer?.outcome === "rejected" ? taskResultSchema.shape.rejection.parse(answer) : undefined,
    comments: ifAny(openAmong(view.comments)),
    workspace_id: view.workspace_id,
    kind,
    title: view.title,
    source: kind === "submit" ? "submitted" : undefined,
    parent_task_id: view.parent_id ?? undefined,
    ...agentFacts(view),
    ...(proposal?.committed && committedSchema.parse(proposal.committed)),
    ...(proposal && {
      base_head: proposal.base,
      tree: proposal.tree,
      owner_steps: proposal.owner_steps,
      files: proposal.files,
      uncommitted: proposal.uncommitted,
      superseded_by: proposal.superseded_by,
      replaces: proposal.replaces,
      repairs: proposal.repairs,
      warnings: proposal.warnings,
    }),
    actions: view.actions,
  };
}

function agentFacts(view: TaskView): Partial<TaskResult> {
  if (!view.agent) return {};
  const { adopted_thread: _, answer, turns, ...facts } = view.agent;
  const {
    summary,
    unread_instructions,
    confined,
    checkout_changed,
    discarded_writes,
    usage,
    evidence,
    evidence_omitted,
    ...settings
  } = facts;
  if (turns === 0 || isActive(view)) return settings;
  return {
    ...settings,
    summary,
    confined,
    checkout_changed: ifAny(checkout_changed),
    discarded_writes: ifAny(discarded_writes),
    unread_instructions,
    agent_message: view.kind !== "run_task" && view.state === "completed" ? answer : undefined,
    usage: Object.keys(usage).length > 0 ? usage : undefined,
    evidence,
    evidence_omitted: evidence_omitted || undefined,
  };
}

function ifAny<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
