import { basename } from "node:path";
import * as z from "zod";
import { commentSchema, commentsOn, openAmong } from "../../changes/comments/discussion.ts";
import { obstaclesTo } from "../../changes/approvals/obstacle.ts";
import { errorBodySchema, toErrorBody } from "../../base/errors.ts";
import { nextStepSchema, ownerStep } from "../../base/next-step.ts";
import { changeOf } from "../../base/db/changes.ts";
import type { Database } from "../../base/db/database.ts";
import {
  PROPOSAL_STATES,
  type Proposal,
  commitRecordSchema,
  findBranchCommit,
  findOutline,
  findProposal,
} from "../../base/db/proposals.ts";
import { TASK_KINDS, TASK_STATES, findTask, isActive, isAgentTask } from "../../base/db/tasks.ts";
import { openRepository } from "../../base/git/repository.ts";
import type { EnteredTask } from "../../changes/proposals/enter.ts";
import { readOnlyError } from "../../changes/proposals/gates.ts";
import { proposalSummarySchema, summarizeProposal } from "../../changes/proposals/summary.ts";
import { titleOf } from "../../changes/proposals/titles.ts";
import { replacedBy, undoneBy } from "../../changes/proposals/transitions.ts";
import { refinementOf } from "../../agents/supervision/address-comments.ts";
import {
  describeRun,
  validationSchema,
  validationsOf,
  verdictOf,
  verdictSchema,
} from "../../validation/verdict.ts";
import { standingFail } from "../../validation/standing-fail.ts";
import type { Context } from "../../workspaces/context.ts";
import { currentProfile } from "../../workspaces/profiles.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { actionSchema, actionsOf, obstaclesOf, obstaclesSchema } from "./actions.ts";
import { agentViewSchema, viewAgent } from "./agent.ts";
import { inspectApplied, isLeftInCheckout } from "./checkout.ts";
import { commandFacts, commandFactsSchema } from "./command.ts";
import { progressOf } from "./log.ts";
import {
  answerSchema,
  pendingRequestSchema,
  pendingRequests,
  requestHistory,
  requestViewSchema,
  standingAnswer,
  viewRequest,
} from "./requests.ts";
import { laterAttempt, titleOfTask } from "./summary.ts";
import { validationsOfTask } from "./task-validations.ts";

const proposalViewSchema = proposalSummarySchema.omit({ base_head: true }).extend({
  state: z.enum(PROPOSAL_STATES),
  base: z.string().nullable(),
  committed: commitRecordSchema.nullable(),
  has_parent: z.boolean(),
  /** The applied revision whose place an APPLY would take. */
  replaces: z.string().optional(),
  /** The files of that revision which the APPLY takes out of the checkout. */
  undoes: z.array(z.object({ path: z.string(), effect: z.enum(["deleted", "restored"]) })).optional(),
  /** Of an applied proposal: the revision that has been made since. */
  revised_as: z.string().optional(),
  /** Says so, if a FAIL stops APPLY and COMMIT. */
  standing_fail: z.string().optional(),
  /** The message of a COMMIT that gives none. */
  default_message: z.string().optional(),
  /** Of an applied proposal: the files that no longer hold what was applied. */
  edited: z.array(z.string()).optional(),
  /** Whether HEAD has left the base. Undefined when the repository cannot be read. */
  base_moved: z.boolean().optional(),
  /** The names of the current profile's steps. Undefined without a profile. */
  planned_steps: z.array(z.string()).optional(),
  verdict: verdictSchema.optional(),
  /** The run that the verdict comes from. */
  validation: validationSchema.optional(),
  /** A later run that decided nothing. */
  latest_attempt: validationSchema.optional(),
  /** Tells the newest validation of this tree from the next. */
  run_id: z.string().optional(),
});

export const taskViewSchema = z.object({
  id: z.string(),
  kind: z.enum(TASK_KINDS),
  state: z.enum(TASK_STATES),
  title: z.string(),
  parent_id: z.string().nullable(),
  created_at: z.number(),
  error: errorBodySchema.nullable(),
  root: z.string(),
  workspace_id: z.string(),
  workspace_name: z.string(),
  /** Why the repository cannot be written to from here. */
  read_only: z
    .object({ message: z.string(), hint: z.string(), next: z.array(nextStepSchema).optional() })
    .optional(),
  /** The last line of the log, while the task runs. */
  progress: z.string().optional(),
  agent: agentViewSchema.optional(),
  command: commandFactsSchema.optional(),
  /** Of a task that validates HEAD. */
  validation: validationSchema.optional(),
  proposal: proposalViewSchema.optional(),
  comments: z.array(commentSchema),
  /** Those that wait for an answer. */
  requests: z.array(pendingRequestSchema),
  /** Every open request, and the last few that have ended. */
  request_history: z.array(requestViewSchema),
  answer: answerSchema.optional(),
  actions: z.array(actionSchema),
  obstacles: obstaclesSchema,
});

export type TaskView = z.infer<typeof taskViewSchema>;
export type ProposalView = z.infer<typeof proposalViewSchema>;

/** The one reading of a task. The tools, the terminal and the page all show this, so they cannot disagree. */
export async function viewTask(
  context: Context,
  { workspace, task: entered }: EnteredTask,
): Promise<TaskView> {
  const { db } = context;
  const [repository, comments, requestObstacles] = await Promise.all([
    openRepository(workspace.root).catch(toErrorBody),
    commentsOn(context, entered.id),
    obstaclesTo(context, requestHistory(db, entered.id)),
  ]);
  const head = "head" in repository ? repository.head : undefined;
  const applied =
    "head" in repository
      ? await inspectApplied(context, { workspace, task: entered }, repository)
      : undefined;
  const isLeftOver = "head" in repository && (await isLeftInCheckout(db, repository, entered.id));
  // From here on nothing is awaited, so the view tells of one moment.
  const task = findTask(db, entered.id) ?? entered;
  const { id, kind, state, parent_id, created_at, error, root } = task;
  const proposal = findProposal(db, id);
  const shown = proposal && viewProposal(db, { workspace, task }, proposal, head);
  const onHead = kind === "validation" ? validationsOfTask(db, { workspace, task })?.current : undefined;
  const answer = standingAnswer(db, id);
  const situation = {
    workspace,
    task,
    proposal,
    head,
    applied: proposal?.state === "applied" ? applied : undefined,
    isLeftOver,
    baseBranch:
      proposal?.base && proposal.base !== head
        ? findBranchCommit(db, root, proposal.base)?.committed?.branch
        : undefined,
    hasCommentsToSend: openAmong(comments).length > 0 && !refinementOf(db, id),
    hasStandingFail: shown?.standing_fail !== undefined,
    isRejected: answer?.outcome === "rejected" && !answer.revised,
    verdict: onHead ? verdictOf(onHead) : shown?.verdict,
    hasProfile: shown?.planned_steps !== undefined,
  };
  const obstacles = obstaclesOf(context, situation);
  return {
    id,
    kind,
    state,
    title: titleOfTask(db, task),
    parent_id,
    created_at,
    error,
    root,
    workspace_id: workspace.id,
    workspace_name: workspaceName(workspace),
    read_only: "message" in repository ? repository : whyReadOnly(context, workspace),
    progress: isActive(task) ? progressOf(context, task) : undefined,
    agent: isAgentTask(task) ? viewAgent(db, task) : undefined,
    command: commandFacts(db, task),
    validation: onHead && describeRun(db, onHead),
    proposal: shown && { ...shown, edited: situation.applied?.edited },
    comments,
    requests: pendingRequests(db).filter(({ task_id }) => task_id === id),
    request_history: requestHistory(db, id).map((request) => viewRequest(request, requestObstacles)),
    answer,
    actions: actionsOf(situation, obstacles),
    obstacles,
  };
}

function viewProposal(
  db: Database,
  { workspace, task }: EnteredTask,
  proposal: Proposal,
  head: string | null | undefined,
): ProposalView {
  const { base_head: base, ...summary } = summarizeProposal(proposal);
  const profile = currentProfile(db, workspace)?.profile;
  const validations = validationsOf(db, workspace, proposal);
  const { current_id } = changeOf(db, proposal);
  const attempt = laterAttempt(validations);
  const undone = undoneBy(db, proposal);
  return {
    ...summary,
    state: proposal.state,
    base,
    committed: proposal.committed,
    has_parent: task.parent_id !== null && findOutline(db, task.parent_id) !== undefined,
    replaces: replacedBy(db, proposal)?.task_id,
    undoes: undone.length > 0 ? undone : undefined,
    revised_as: proposal.state === "applied" && current_id !== task.id ? current_id : undefined,
    default_message: titleOf(db, proposal),
    base_moved: head === undefined ? undefined : head !== base,
    planned_steps: profile && [...profile.preparation, ...profile.validation].map(({ name }) => name),
    verdict: validations && verdictOf(validations.current),
    standing_fail: standingFail(db, workspace, proposal),
    validation: validations && describeRun(db, validations.current, proposal),
    latest_attempt: attempt && describeRun(db, attempt, proposal),
    run_id: validations?.latest.id,
  };
}

/** A managed workspace's id is a UUID, which tells a person nothing. */
export function workspaceName({ id, root, source }: Workspace): string {
  return source === "managed" ? basename(root) : id;
}

function whyReadOnly({ config }: Context, workspace: Workspace): TaskView["read_only"] {
  if (workspace.allow_write) return undefined;
  if (!config.unlisted?.includes(workspace.root)) return toErrorBody(readOnlyError(workspace));
  return {
    message: "This configuration does not name the repository.",
    hint: "",
    next: [ownerStep("patchgate review", "write to it, standing in that repository")],
  };
}
