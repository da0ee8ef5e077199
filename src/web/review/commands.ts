import * as z from "zod";
import type { OperationInput, OperationResult } from "../../operations/call.ts";
import type { OperationName } from "../../operations/index.ts";

const id = z.string().min(1);
const confirmation = z.string();
const text = z.string().optional();
const despite_failure = z.boolean().optional();
const line = z.number().optional();

/** Everything that a click can ask for. `id` is a task's, unless the command is about a request or a comment. */
export const commandSchema = z.discriminatedUnion("name", [
  z.strictObject({ name: z.literal("validate"), id, rerun: z.boolean() }),
  z.strictObject({ name: z.literal("apply"), id, confirmation, despite_failure }),
  z.strictObject({ name: z.literal("revert"), id, confirmation }),
  z.strictObject({
    name: z.literal("commit"),
    id,
    message: text,
    confirmation,
    branch: text,
    include_uncommitted: z.boolean().optional(),
    despite_failure,
  }),
  z.strictObject({ name: z.literal("rebase"), id, at: z.enum(["head", "work_tree"]).optional() }),
  z.strictObject({ name: z.literal(["discard", "interrupt", "delete_comment"]), id }),
  z.strictObject({ name: z.literal("reject"), id, comment: text }),
  z.strictObject({ name: z.literal("answer"), id, answer: z.enum(["approved", "rejected"]), comment: text }),
  z.strictObject({
    name: z.literal("comment"),
    id,
    body: z.string(),
    path: text,
    line,
    end_line: line,
    side: z.enum(["old", "new"]).optional(),
  }),
  z.strictObject({ name: z.literal("resolve_comment"), id, resolved: z.boolean() }),
  z.strictObject({ name: z.literal("send_to_agent"), id, executor: text, instruction: text }),
  z.strictObject({
    name: z.literal("keep"),
    id,
    without: z.array(z.strictObject({ path: z.string(), hunks: z.array(z.number()).optional() })),
  }),
  z.strictObject({ name: z.literal("save_draft"), id, key: z.string(), text: z.string() }),
]);

export type PageCommand = z.infer<typeof commandSchema>;

/** Calls an operation as the person who has the page open. */
export type PageCall = <Name extends OperationName>(
  name: Name,
  args: OperationInput<Name>,
) => Promise<OperationResult<Name>>;

export async function runCommand(call: PageCall, command: PageCommand): Promise<object> {
  const patch_task_id = command.id;
  switch (command.name) {
    case "validate":
      return call("validate_controlled_patch", { patch_task_id, rerun: command.rerun, wait_seconds: 0 });
    case "apply":
      return call("apply_controlled_patch", {
        patch_task_id,
        confirmation: command.confirmation,
        despite_failure: command.despite_failure,
      });
    case "revert":
      return call("revert_controlled_patch", { patch_task_id, confirmation: command.confirmation });
    case "commit":
      return call("commit_controlled_patch", {
        patch_task_id,
        message: command.message,
        confirmation: command.confirmation,
        branch: command.branch,
        include_uncommitted: command.include_uncommitted,
        despite_failure: command.despite_failure,
      });
    case "rebase":
      return call("rebase_controlled_patch", { patch_task_id, at: command.at });
    case "discard":
    case "interrupt":
      return call("control_task", { task_id: command.id, action: command.name });
    case "reject":
      return call("reject_proposal", { patch_task_id, comment: command.comment });
    case "comment": {
      const { body, path, line: first, end_line, side } = command;
      return call("add_comment", { patch_task_id, body, path, line: first, end_line, side });
    }
    case "resolve_comment":
      return call("resolve_comment", { comment_id: command.id, resolved: command.resolved });
    case "delete_comment":
      return call("delete_comment", { comment_id: command.id });
    case "send_to_agent":
      return call("address_comments", {
        patch_task_id,
        executor: command.executor,
        change_request: command.instruction,
      });
    case "keep":
      return call("keep_part", { patch_task_id, without: command.without });
    case "save_draft":
      return call("save_draft", { task_id: command.id, key: command.key, text: command.text });
    case "answer": {
      const name = command.answer === "approved" ? "approve_request" : "reject_request";
      return { state: (await call(name, { request_id: command.id, comment: command.comment })).status };
    }
  }
}
