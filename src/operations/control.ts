import * as z from "zod";
import { PROPOSAL_STATES } from "../base/db/proposals.ts";
import { discardProposal } from "../changes/proposals/discard.ts";
import { enterTask, requireProposal, type EnteredTask } from "../changes/proposals/enter.ts";
import { revisionFields, revisionSchema } from "../changes/proposals/summary.ts";
import { interruptRun } from "../runs/mailbox.ts";
import { drivingRun, hasEnded, runs } from "../base/db/runs.ts";
import { findTask, type Task, TASK_STATES } from "../base/db/tasks.ts";
import { awaitRun } from "../runs/wait.ts";
import { describeRun, validationSchema } from "../validation/verdict.ts";
import type { Context } from "../workspaces/context.ts";
import { acceptTask, continueTask, notNow, steerTask } from "../agents/supervision/control.ts";
import { sendInput } from "../commands/input.ts";
import { proposeLater } from "../commands/propose-later.ts";
import { commandResult, commandResultSchema } from "./view/command.ts";
import { awaitAnswer, ownLog } from "./view/log.ts";
import { validationsOfTask } from "./view/task-validations.ts";

export const CONTROL_ACTIONS = [
  "continue",
  "steer",
  "interrupt",
  "accept",
  "discard",
  "input",
  "propose",
] as const;

interface Control {
  action: (typeof CONTROL_ACTIONS)[number];
  instruction?: string;
  summary?: string;
  wait_seconds?: number;
}

export const controlledSchema = z.object({
  task_id: z.string(),
  state: z.enum(TASK_STATES),
  ...revisionSchema.partial().shape,
  proposal_state: z.enum(PROPOSAL_STATES).optional(),
  /** After an interrupt that stopped a validation. */
  validation: validationSchema.optional(),
  /** After `input` and `propose`. */
  command: commandResultSchema.optional(),
});

type Controlled = z.infer<typeof controlledSchema>;

/** The state in the answer is the one after the action. An interrupt waits for the work to stop. */
export async function controlTask(
  context: Context,
  taskId: string,
  { action, instruction, summary, wait_seconds }: Control,
): Promise<Controlled> {
  const { db } = context;
  const entered = await enterTask(context, taskId);
  const current = (): Task => findTask(db, taskId) ?? entered.task;
  if (action === "discard") {
    await discardProposal(context, entered);
    const revision = revisionFields(requireProposal(context, entered.task));
    return { task_id: taskId, state: entered.task.state, ...revision, proposal_state: "discarded" };
  }

  if (action === "propose") {
    const made = await proposeLater(context, entered);
    const { proposal, left_out } = commandResult(context, { ...entered, task: current() });
    return {
      task_id: taskId,
      state: entered.task.state,
      ...(made && { ...revisionFields(made), proposal_state: made.state }),
      command: { task_id: taskId, ready: true, proposal, left_out, output: "" },
    };
  }
  if (action === "input") {
    const printed = ownLog(context, entered.task).length;
    sendInput(context, entered.task, instruction);
    if (wait_seconds !== 0) await awaitAnswer(context, taskId, printed);
    return {
      task_id: taskId,
      state: current().state,
      command: commandResult(context, { ...entered, task: current() }),
    };
  }
  if (action === "interrupt") return interrupt(context, entered);
  // Of two concurrent calls, the second sees what the first did.
  db.transaction(() => {
    const task = current();
    if (action === "steer") steerTask(context, task, instruction);
    else if (action === "continue") continueTask(context, entered.workspace, task, instruction);
    else acceptTask(context, task, summary ?? instruction);
  });
  return { task_id: taskId, state: current().state };
}

/** Stops the task's own work or, once that is over, its validation or the further runs. */
async function interrupt(context: Context, { workspace, task }: EnteredTask): Promise<Controlled> {
  const { db } = context;
  const validation = validationsOfTask(db, { workspace, task })?.latest;
  const checks = runs.newest(db, { task_id: task.id, kind: "checks" });
  let run = [drivingRun(db, task.id), validation, checks].find((one) => one && !hasEnded(one));
  if (!run) throw notNow(findTask(db, task.id) ?? task, "interrupt");
  interruptRun(db, run);
  run = await awaitRun(context, run);
  return {
    task_id: task.id,
    state: (findTask(db, task.id) ?? task).state,
    validation: run.kind === "validation" ? describeRun(db, run) : undefined,
  };
}
