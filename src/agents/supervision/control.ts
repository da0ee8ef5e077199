import { PatchgateError, type Hint, required } from "../../base/errors.ts";
import { operationStep } from "../../base/next-step.ts";
import type { AgentSpec } from "../../base/db/run-specs.ts";
import { chooseExecutor, executorNamed } from "../executors/choose.ts";
import { TRAITS } from "../executors/traits.ts";
import { waitStep } from "../../changes/proposals/enter.ts";
import { allowsControl } from "../../changes/proposals/transitions.ts";
import { steerRun } from "../../runs/mailbox.ts";
import { startRun } from "../../runs/start.ts";
import { drivingRun } from "../../base/db/runs.ts";
import { isActive, type Task, updateTask, isAgentTask } from "../../base/db/tasks.ts";
import type { Context } from "../../workspaces/context.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { requireInstruction } from "./start.ts";

// Each of these is called inside the transaction that read `task`.

export function steerTask(context: Context, task: Task, instruction: string | undefined): void {
  if (!allowsControl(task, "steer")) throw notNow(task, "steer");
  const name = isAgentTask(task) ? task.data.executor : undefined;
  if (name === undefined || !TRAITS[executorNamed(context.config, name).type].abilities.includes("steer")) {
    throw new PatchgateError(
      "UNSUPPORTED_ACTION",
      `${name === undefined ? "A command" : `The executor ${name}`} cannot be steered.`,
      [
        "Wait for its result and go on from there, or interrupt it and start again.",
        ...(name === undefined ? ['One that was started with stdin "open" takes the action "input".'] : []),
      ],
    );
  }
  const run = required(drivingRun(context.db, task.id), "The task's run");
  steerRun(context.db, run, requireInstruction("instruction", instruction));
}

/** An accepted task can be continued too, for as long as it is kept. */
export function continueTask(
  context: Context,
  workspace: Workspace,
  task: Task,
  instruction: string | undefined,
): void {
  if (!isAgentTask(task) || !allowsControl(task, "continue")) throw notNow(task, "continue");
  const spec: AgentSpec = { instruction: requireInstruction("instruction", instruction) };
  // The configuration and the routing policy may have changed since.
  chooseExecutor(context.config, task.data);
  updateTask(context.db, task.id, { state: "queued" });
  startRun(context, workspace, { kind: "executor", task_id: task.id, spec });
}

export function acceptTask({ db }: Context, task: Task, summary: string | undefined): void {
  if (!isAgentTask(task) || !allowsControl(task, "accept")) throw notNow(task, "accept");
  updateTask(db, task.id, {
    state: "completed",
    data: { ...task.data, ...(summary?.trim() && { summary }) },
  });
}

export function notNow(task: Task, action: string): PatchgateError {
  return new PatchgateError(
    "INVALID_STATE_TRANSITION",
    `Task ${task.id} is ${task.state}, so "${action}" does not apply.`,
    nextStep(task),
    { state: task.state },
  );
}

function nextStep(task: Task): Hint {
  if (isActive(task))
    return [
      waitStep(task.id),
      operationStep("control_task", { task_id: task.id, action: "interrupt" }, "stop it"),
    ];
  if (task.state === "failed") return "Start a new task.";
  if (task.kind === "job") return operationStep("task_result", { task_id: task.id }, "see how it ended");
  if (task.kind !== "run_task") return "A proposal can be refined, validated, applied or discarded.";
  return task.state === "completed" ? "It can be continued." : "Continue it, or accept it.";
}
