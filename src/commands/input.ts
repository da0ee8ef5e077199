import type { Writable } from "node:stream";
import { PatchgateError } from "../base/errors.ts";
import { operationStep } from "../base/next-step.ts";
import { drivingRun, hasEnded } from "../base/db/runs.ts";
import type { Task } from "../base/db/tasks.ts";
import { steerRun } from "../runs/mailbox.ts";
import type { Context } from "../workspaces/context.ts";

/** As in a terminal, Ctrl-D ends the input. */
const END = "\u0004";

/** Sends a line to a running command, through its run's mailbox. */
export function sendInput({ db }: Context, task: Task, text = ""): void {
  const run = drivingRun(db, task.id);
  if (run?.kind === "command" && run.spec.has_input && !hasEnded(run)) return steerRun(db, run, text);
  const isOver = run?.kind === "command" && hasEnded(run);
  throw new PatchgateError(
    "INVALID_STATE_TRANSITION",
    `Task ${task.id} ${isOver ? "has ended" : "takes no input"}.`,
    operationStep("run_command", { stdin: "open" }, "start a program that does"),
  );
}

/** Inside the runner. A line gets its line end if it lacks one. */
export function feed(input: Writable, text: string): void {
  if (input.writableEnded) return;
  if (text.endsWith(END)) input.end(text.slice(0, -1));
  else input.write(text.endsWith("\n") ? text : `${text}\n`);
}
