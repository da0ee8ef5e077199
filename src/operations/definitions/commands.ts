import * as z from "zod";
import { startCommand } from "../../commands/start.ts";
import { profileSchema } from "../../base/schemas/profile.ts";
import { at, id, uncommittedPaths, waitSeconds } from "../arguments.ts";
import { defineOperation } from "../definition.ts";
import { commandResult, commandResultSchema } from "../view/command.ts";
import { awaitTask } from "../view/log.ts";

export const commandOperations = {
  run_command: defineOperation({
    description:
      "Run one test, a script or a build on HEAD or a proposal, in a warm, sandboxed worktree. Gives the exit code, failures and output. It is no verdict.",
    effect: "runs",
    principal: "model",
    input: {
      workspace_id: id,
      argv: profileSchema.shape.validation.element.shape.argv
        .optional()
        .describe('Any program, without network. For a shell: ["sh", "-c", …].'),
      command: id.optional().describe("In place of argv: a name from the workspace's commands."),
      paths: z.array(id).max(1000).optional().describe("For the command's {paths}."),
      patch_task_id: id.optional().describe("Run on this proposal, not HEAD."),
      at,
      uncommitted_paths: uncommittedPaths,
      propose: z.boolean().optional().describe("Make the files it changes a proposal."),
      fresh: z.boolean().optional().describe("Drop ignored files, and prepare again."),
      wait_seconds: waitSeconds,
    },
    output: commandResultSchema,
    async run(context, { workspace_id, wait_seconds, ...request }) {
      const task_id = await startCommand(context, workspace_id, request);
      return commandResult(context, await awaitTask(context, task_id, wait_seconds));
    },
  }),
  read_command: defineOperation({
    description: "Wait for a command, and give its result as it is then.",
    effect: "reads",
    principal: "model",
    input: { task_id: id, wait_seconds: waitSeconds },
    output: commandResultSchema,
    run: async (context, { task_id, wait_seconds }) =>
      commandResult(context, await awaitTask(context, task_id, wait_seconds)),
  }),
};
