import * as z from "zod";
import { enterTask } from "../../changes/proposals/enter.ts";
import { startCommand } from "../../commands/start.ts";
import { profileSchema } from "../../base/schemas/profile.ts";
import { at, id, uncommittedPaths, waitSeconds } from "../arguments.ts";
import { defineOperation } from "../definition.ts";
import { commandResult, commandResultSchema } from "../view/command.ts";
import { imageAddress, imageListSchema, listImages } from "../view/images.ts";
import { awaitAnswer, awaitTask } from "../view/log.ts";

export const commandOperations = {
  run_command: defineOperation({
    description:
      "Run a program on HEAD or a proposal, in a sandbox that a change's commands share. One still running, such as a dev server, sees new revisions. It is no verdict.",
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
      title: z.string().max(200).optional(),
      stdin: z.enum(["open", "closed"]).optional().describe("open: for control_task input."),
      wait_seconds: waitSeconds,
    },
    output: commandResultSchema,
    async run(context, { workspace_id, wait_seconds, ...request }) {
      const task_id = await startCommand(context, workspace_id, request);
      const isInteractive = request.stdin === "open" && wait_seconds === undefined;
      if (isInteractive) await awaitAnswer(context, task_id, 0);
      return commandResult(context, await awaitTask(context, task_id, isInteractive ? 0 : wait_seconds));
    },
  }),
  list_images: defineOperation({
    description: "The images that a command wrote, or that the commands of a proposal's change did.",
    effect: "reads",
    principal: "model",
    input: { task_id: id },
    output: z.object({ images: imageListSchema }),
    run: async (context, { task_id }) => ({ images: listImages(context, await enterTask(context, task_id)) }),
  }),
  read_image: defineOperation({
    description: "One of a command's images, whole, as a data address.",
    effect: "reads",
    principal: "person",
    input: { task_id: id, path: z.string() },
    output: z.object({ address: z.string() }),
    run: async (context, { task_id, path }) => ({
      address: imageAddress(context, await enterTask(context, task_id), path),
    }),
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
