import * as z from "zod";
import { readDiff } from "../../base/db/proposals.ts";
import { FILTER_STATES } from "../../base/db/task-search.ts";
import { enterProposal, enterWorkspace } from "../../changes/proposals/enter.ts";
import { noticeHandCommits } from "../../changes/proposals/hand-commits.ts";
import { listWorkspaces } from "../../workspaces/registry.ts";
import { id, offset, waitSeconds } from "../arguments.ts";
import { CONTROL_ACTIONS, controlTask, controlledSchema } from "../control.ts";
import { defineOperation } from "../definition.ts";
import {
  changedFileSchema,
  changesSinceApplied,
  changesSinceBase,
  changesSinceParent,
  deletedFile,
  proposedFile,
} from "../view/changes.ts";
import { inboxSchema, readInbox } from "../view/inbox.ts";
import { awaitTask } from "../view/log.ts";
import { taskResult, taskResultSchema, VIEWS } from "../view/result.ts";
import { lineageOf, taskSummarySchema, listTasks } from "../view/summary.ts";
import { taskViewSchema, viewTask } from "../view/task.ts";

const DEFAULT_LIMIT = 20;

export const taskOperations = {
  task_result: defineOperation({
    description:
      "Wait for a task and get its result. For a proposal, output is the exact diff to show the user. While ready is false, call again.",
    effect: "reads",
    principal: "model",
    input: {
      task_id: id,
      wait_seconds: waitSeconds,
      view: z.enum(VIEWS).optional().describe("log: the full output of its run and validation."),
      query: z.string().trim().min(1).optional().describe("Only the log's lines with this text."),
    },
    output: taskResultSchema,
    run: async (context, { task_id, wait_seconds, ...part }) =>
      taskResult(context, await awaitTask(context, task_id, wait_seconds), part),
  }),
  control_task: defineOperation({
    description:
      "steer a running task; interrupt it or a validation; continue or accept a run_task that waits for review; discard a proposal; send a command a line of input (Ctrl-D ends it); propose what a command changed.",
    effect: "controls",
    principal: "model",
    input: {
      task_id: id,
      action: z.enum(CONTROL_ACTIONS),
      instruction: z.string().optional(),
      summary: z.string().max(10_000).optional().describe("Kept by accept."),
      wait_seconds: waitSeconds.describe("0: send input without waiting."),
    },
    output: controlledSchema,
    run: (context, { task_id, ...control }) => controlTask(context, task_id, control),
  }),
  list_tasks: defineOperation({
    description: "List tasks and proposals, newest first, with their verdicts and revisions.",
    effect: "reads",
    principal: "model",
    input: {
      workspace_id: id.optional(),
      state: z.enum(FILTER_STATES).optional(),
      query: z.string().optional().describe("Text in the request, summary or paths."),
      limit: z.int().min(1).max(100).optional(),
      offset,
    },
    output: z.object({ tasks: z.array(taskSummarySchema), next_offset: z.number().optional() }),
    async run(context, { workspace_id, state, limit = DEFAULT_LIMIT, ...filter }) {
      const workspaces =
        workspace_id === undefined ? listWorkspaces(context) : [await enterWorkspace(context, workspace_id)];
      if (workspace_id === undefined) await noticeHandCommits(context.db, workspaces);
      return listTasks(context.db, workspaces, { ...filter, limit, states: state && [state] });
    },
  }),
  read_task: defineOperation({
    description: "All that is known of a task, with its lineage and the actions that are possible now.",
    effect: "reads",
    principal: "model",
    input: { task_id: id, wait_seconds: waitSeconds },
    output: taskViewSchema.extend({ lineage: z.array(taskSummarySchema) }),
    async run(context, { task_id, wait_seconds }) {
      const entered = await awaitTask(context, task_id, wait_seconds);
      return { ...(await viewTask(context, entered)), lineage: lineageOf(context.db, entered) };
    },
  }),
  read_diff: defineOperation({
    description: "A proposal's diff, byte for byte.",
    effect: "reads",
    principal: "model",
    input: { task_id: id },
    output: z.object({ diff: z.instanceof(Buffer), has_steps: z.boolean() }),
    async run(context, { task_id }) {
      const { proposal } = await enterProposal(context, task_id);
      return { diff: readDiff(context.db, task_id), has_steps: proposal.steps !== null };
    },
  }),
  read_changes: defineOperation({
    description:
      "A proposal's diff file by file, against its base, its parent, or the applied revision that it would replace.",
    effect: "reads",
    principal: "model",
    input: { task_id: id, since: z.enum(["base", "parent", "applied"]) },
    output: z.object({ files: z.array(changedFileSchema) }),
    run: (context, { task_id, since }) =>
      ({ base: changesSinceBase, parent: changesSinceParent, applied: changesSinceApplied })[since](
        context,
        task_id,
      ),
  }),
  read_proposed_file: defineOperation({
    description: "A whole file as a proposal has it. Likely secrets are not masked.",
    effect: "reads",
    principal: "person",
    input: { task_id: id, path: z.string().min(1) },
    output: z.object({ text: z.string() }),
    run: (context, { task_id, path }) => proposedFile(context, task_id, path),
  }),
  read_deleted_file: defineOperation({
    description: "A file that a proposal's steps delete. Likely secrets are not masked.",
    effect: "reads",
    principal: "model",
    input: { task_id: id, path: z.string().min(1) },
    output: z.object({ bytes: z.number(), text: z.string().optional() }),
    run: (context, { task_id, path }) => deletedFile(context, task_id, path),
  }),
  read_inbox: defineOperation({
    description: "What waits for the owner, what is running and what was done lately, in every workspace.",
    effect: "reads",
    principal: "model",
    input: { query: z.string().optional() },
    output: inboxSchema,
    run: (context, { query }) => readInbox(context, query),
  }),
};
