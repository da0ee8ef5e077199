import * as z from "zod";
import { addComment, enterComment } from "../../changes/comments/comments.ts";
import { commentSchema, toComment } from "../../changes/comments/discussion.ts";
import { commentRowSchema, comments } from "../../base/db/comments.ts";
import { id } from "../arguments.ts";
import { defineOperation } from "../definition.ts";
import { callerChannel } from "./approvals.ts";

const line = z.int().min(1).optional();
const comment_id = id.describe("Any unique start of its id.");

/** A comment grants nothing, so a script may write one. No tool does: comments are the reviewer's side. */
export const commentOperations = {
  add_comment: defineOperation({
    description: "Comment on a proposal, on one of its files, or on lines of that file.",
    effect: "adds",
    principal: "model",
    input: {
      patch_task_id: id,
      body: z.string(),
      path: z.string().min(1).optional(),
      line,
      end_line: line,
      side: commentRowSchema.shape.side.optional().describe("old: lines of the file before the change."),
    },
    output: commentSchema,
    run: async (context, { patch_task_id, ...comment }) =>
      toComment(await addComment(context, patch_task_id, callerChannel(context), comment)),
  }),
  resolve_comment: defineOperation({
    description: "Mark a comment as dealt with, so that the model no longer gets it, or open it again.",
    effect: "replaces",
    principal: "model",
    input: { comment_id, resolved: z.boolean().default(true) },
    output: commentSchema,
    async run(context, input) {
      const comment = await enterComment(context, input.comment_id);
      comments.update(context.db, { resolved: input.resolved }, { id: comment.id });
      return toComment({ ...comment, resolved: input.resolved });
    },
  }),
  delete_comment: defineOperation({
    description: "Delete a comment.",
    effect: "controls",
    principal: "model",
    input: { comment_id },
    output: commentSchema.pick({ id: true, task_id: true }),
    async run(context, input) {
      const { id: found, task_id } = await enterComment(context, input.comment_id);
      comments.remove(context.db, { id: found });
      return { id: found, task_id };
    },
  }),
};
