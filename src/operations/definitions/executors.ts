import * as z from "zod";
import { MAX_ROUNDS } from "../../base/limits.ts";
import { addressComments } from "../../agents/supervision/address-comments.ts";
import { generateProposal, refineProposal, startInspection } from "../../agents/supervision/start.ts";
import { listExecutorThreads } from "../../agents/supervision/threads.ts";
import { allowedPaths, at, id } from "../arguments.ts";
import { defineOperation } from "../definition.ts";

const executorOptions = {
  executor: id.optional().describe("From list_workspaces, or auto. Default codex."),
  model: id.optional(),
  reasoning_effort: id.optional(),
};

const changeOptions = {
  change_request: z.string(),
  ...executorOptions,
  allowed_paths: allowedPaths,
  max_rounds: z.int().min(1).max(MAX_ROUNDS).optional().describe("Above 1: validate and repair until PASS."),
};

const started = z.object({
  task_id: z.string(),
  base_head: z.string().nullable().optional(),
  executor: z.string(),
  executor_reason: z.string().optional(),
});

export const executorOperations = {
  generate_controlled_patch: defineOperation({
    description:
      "Have a local coding agent make a change in a temporary worktree. task_result gives the proposal.",
    effect: "runs",
    principal: "model",
    input: { workspace_id: id, ...changeOptions, at },
    output: started,
    run: (context, { workspace_id, ...request }) => generateProposal(context, workspace_id, request),
  }),
  refine_controlled_patch: defineOperation({
    description: "Have an agent change a proposal further. Gives a new, complete proposal on the same base.",
    effect: "runs",
    principal: "model",
    input: { patch_task_id: id, ...changeOptions },
    output: started,
    run: (context, { patch_task_id, ...request }) => refineProposal(context, patch_task_id, request),
  }),
  address_comments: defineOperation({
    description:
      "Have an agent refine a proposal by its open comments. By default it is the agent that made it.",
    effect: "runs",
    principal: "model",
    input: { patch_task_id: id, ...changeOptions, change_request: z.string().optional() },
    output: started,
    run: (context, { patch_task_id, ...request }) => addressComments(context, patch_task_id, request),
  }),
  run_task: defineOperation({
    description:
      "Have an agent investigate, read-only, with the user's uncommitted edits. Read review_output in task_result, then continue or accept with control_task.",
    effect: "runs",
    principal: "model",
    input: {
      workspace_id: id,
      instruction: z.string(),
      ...executorOptions,
      thread_id: id.optional().describe("A Codex conversation to go on with."),
    },
    output: started,
    run: (context, { workspace_id, ...request }) => startInspection(context, workspace_id, request),
  }),
  list_executor_threads: defineOperation({
    description: "List the user's Codex conversations in a workspace, for run_task's thread_id.",
    effect: "reads",
    principal: "model",
    input: { workspace_id: id, query: id.optional(), cursor: id.optional() },
    output: z.object({
      threads: z.array(z.object({ thread_id: z.string(), title: z.string(), updated_at: z.string() })),
      next_cursor: z.string().optional(),
    }),
    run: (context, { workspace_id, ...filter }) => listExecutorThreads(context, workspace_id, filter),
  }),
};
