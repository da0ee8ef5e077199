import * as z from "zod";
import { commentsOn, openAmong } from "../../changes/comments/discussion.ts";
import { onceAnswered } from "../../changes/approvals/wait.ts";
import { PatchgateError } from "../../base/errors.ts";
import { bounded } from "../../base/page.ts";
import { committedSchema } from "../../base/db/proposals.ts";
import { enterProposal } from "../../changes/proposals/enter.ts";
import { revisionSchema } from "../../changes/proposals/summary.ts";
import { type Context, roomOf } from "../../workspaces/context.ts";
import { applyProposal } from "../../changes/writes/apply.ts";
import { commitProposal } from "../../changes/writes/commit.ts";
import { revertProposal } from "../../changes/writes/revert.ts";
import { confirmation, id, waitSeconds } from "../arguments.ts";
import { defineOperation } from "../definition.ts";
import { WRITES } from "../view/actions.ts";
import { taskViewSchema, viewTask } from "../view/task.ts";

const wait_seconds = waitSeconds.describe(
  "Wait this long for the user's answer, if one is needed. Default 0.",
);
const despite_failure = z.boolean().optional().describe("The user has seen the FAIL and wants this.");
const warning = z.string().optional();
const written = z.object({ patch_task_id: z.string(), ...revisionSchema.shape });
const filesWritten = written.extend({ changed_paths: z.array(z.string()) });

export const writeOperations = {
  apply_controlled_patch: defineOperation({
    description:
      "Write a proposal to the user's files, all or nothing. It stages nothing. First show the diff and wait for the user's word. Safe to repeat.",
    effect: "replaces",
    principal: "model",
    input: { patch_task_id: id, confirmation: confirmation("APPLY"), despite_failure, wait_seconds },
    output: filesWritten.extend({ applied: z.literal(true), warning }),
    run: (context, input) =>
      withAnswer(context, input, () =>
        applyProposal(context, input.patch_task_id, input.confirmation, input.despite_failure),
      ),
  }),
  commit_controlled_patch: defineOperation({
    description: "Commit an applied proposal on the user's word. It never pushes. Safe to repeat.",
    effect: "replaces",
    principal: "model",
    input: {
      patch_task_id: id,
      message: z.string().optional().describe("A subject line, and optionally a body. Default: its title."),
      confirmation: confirmation("COMMIT"),
      include_uncommitted: z
        .boolean()
        .optional()
        .describe("Also commit the user's files listed in uncommitted."),
      branch: z
        .string()
        .min(1)
        .optional()
        .describe("Commit to this new branch instead: no APPLY, checkout untouched."),
      despite_failure,
      wait_seconds,
    },
    output: written.extend({ ...committedSchema.shape, committed: z.literal(true), warning }),
    run: (context, input) =>
      withAnswer(context, input, () =>
        commitProposal(context, input.patch_task_id, input.message, input.confirmation, {
          branch: input.branch,
          includeUncommitted: input.include_uncommitted,
          despiteFailure: input.despite_failure,
        }),
      ),
  }),
  revert_controlled_patch: defineOperation({
    description:
      "Undo an applied, uncommitted proposal, on the user's word. Refused if its files were edited since.",
    effect: "replaces",
    principal: "model",
    input: { patch_task_id: id, confirmation: confirmation("REVERT"), wait_seconds },
    output: filesWritten.extend({ reverted: z.literal(true), warning }),
    run: (context, input) =>
      withAnswer(context, input, () => revertProposal(context, input.patch_task_id, input.confirmation)),
  }),
  preview_write: defineOperation({
    description:
      "Read a proposal before a person is asked for their word. Refused if the write is sure to be.",
    effect: "reads",
    principal: "model",
    input: { patch_task_id: id, write: z.enum(WRITES) },
    output: taskViewSchema,
    ledgerName: ({ write }, isRefused) =>
      isRefused ? `${write.replace("_to_branch", "")}_controlled_patch` : undefined,
    async run(context, { patch_task_id, write }) {
      const view = await viewTask(context, await enterProposal(context, patch_task_id));
      const obstacle = view.obstacles[write];
      if (obstacle) throw PatchgateError.from(obstacle);
      return view;
    },
  }),
};

/** Waits for a person if the caller asks to. A refusal for want of their approval carries their open comments. */
async function withAnswer<T>(
  context: Context,
  input: { patch_task_id: string; wait_seconds?: number },
  write: () => Promise<T>,
): Promise<T> {
  try {
    return await onceAnswered(context, input.wait_seconds ?? 0, write);
  } catch (error) {
    if (!(error instanceof PatchgateError) || error.code !== "APPROVAL_REQUIRED") throw error;
    const open = openAmong(await commentsOn(context, input.patch_task_id));
    if (open.length > 0) Object.assign(error.details, bounded("comments", open, roomOf(context) / 2));
    throw error;
  }
}
