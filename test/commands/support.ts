import { createSite, until } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";

export const sh = (script, ...args) => ["sh", "-c", script, ...args];

export function openCommands(policy = {}, repo = createRepo()) {
  const gate = createSite(repo, policy).open();
  const run = (args) => gate.call("run_command", { workspace_id: "app", wait_seconds: 45, ...args });
  const printed = (task_id, text) =>
    until(async () =>
      (await gate.call("task_result", { task_id, view: "log", wait_seconds: 0 })).output.includes(text),
    );
  return {
    ...gate,
    run,
    printed,
    refused: (args) => gate.refusal("run_command", { workspace_id: "app", ...args }),
    /** Starts a program that goes on running, and waits until it has printed `text`. */
    async start(args, text) {
      const { task_id } = await run({ ...args, wait_seconds: 0 });
      await printed(task_id, text);
      return task_id;
    },
    /** Makes the call that a result suggests. */
    follow({ next }, tool) {
      const step = next.find(({ operation }) => operation === tool);
      return gate.call(tool, { ...(tool !== "control_task" && { workspace_id: "app" }), ...step.arguments });
    },
  };
}
