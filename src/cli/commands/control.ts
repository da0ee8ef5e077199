import type { Command } from "commander";
import { shortId } from "../../base/text.ts";
import { addCommand } from "../command.ts";
import { type CommonOptions, Terminal, openHere } from "../context.ts";
import { printCommandEnd, printProposed } from "../present-command.ts";
import { print } from "../terminal.ts";

const CONTROLS = [
  {
    usage: "discard <id>",
    summary: "close a proposal; no file changes",
    action: "discard",
    done: "Discarded",
  },
  {
    usage: "stop <id>",
    summary: "interrupt an agent, a command or a validation",
    action: "interrupt",
    done: "Stopped",
  },
] as const;

export function addControls(program: Command): void {
  for (const { usage, summary, action, done } of CONTROLS) {
    addCommand(program, usage, summary).action(async (task_id: string, options: CommonOptions) => {
      const { terminal } = await openHere(options);
      const result = await terminal.call("control_task", { task_id, action });
      await terminal.show(result, () => print(`${done} ${shortId(result.task_id)}`));
    });
  }
  addCommand(program, "propose <id>", "make a proposal of the files that a command changed").action(
    async (id: string, options: CommonOptions) => {
      const { terminal } = await openHere(options);
      const result = await terminal.call("control_task", { task_id: id, action: "propose" });
      await terminal.show(result, ({ command, task_id }) => {
        printCommandEnd({ left_out: command?.left_out });
        return printProposed(terminal, task_id, command?.proposal);
      });
    },
  );
}

/** Ctrl-C stops the task that the command follows, whose result is then shown. */
export function interruptOnSignal(terminal: Terminal, task_id: string): void {
  // The interrupt is refused only when the task has just ended.
  process.once(
    "SIGINT",
    () => void terminal.call("control_task", { task_id, action: "interrupt" }).catch(() => undefined),
  );
}
