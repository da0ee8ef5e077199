import { randomUUID } from "node:crypto";
import { PatchgateError } from "../../base/errors.ts";
import type { AgentData } from "../../base/db/agent-data.ts";
import type { AgentSpec } from "../../base/db/run-specs.ts";
import { chooseExecutor, type ExecutorChoice, type ExecutorOptions } from "../executors/choose.ts";
import { enterProposal, enterWorkspace } from "../../changes/proposals/enter.ts";
import { startingPoint, type At, type StartingPoint } from "../../changes/proposals/starting-point.ts";
import { inheritScopes } from "../../changes/proposals/submit.ts";
import { requireAllowed } from "../../changes/proposals/transitions.ts";
import { startRun } from "../../runs/start.ts";
import { insertTask, type AgentTask } from "../../base/db/tasks.ts";
import type { Context } from "../../workspaces/context.ts";
import { storeOf } from "../../workspaces/private-store.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { requireThread } from "./threads.ts";

const MAX_INSTRUCTION_CHARS = 100_000;

export interface ChangeRequest extends Omit<ExecutorOptions, "thread_id"> {
  change_request: string;
  allowed_paths?: string[];
  max_rounds?: number;
}

export interface StartedTask {
  task_id: string;
  base_head?: string | null;
  executor: string;
  executor_reason?: string;
}

export async function generateProposal(
  context: Context,
  workspaceId: string,
  request: ChangeRequest & { at?: At },
): Promise<StartedTask> {
  const workspace = await enterWorkspace(context, workspaceId);
  const start = await startingPoint(context, workspace, await storeOf(context, workspace), {
    at: request.at,
  });
  return startChange(context, workspace, request, start);
}

/** The result is a whole new proposal on the parent's base, or on its commit. The parent stays as it is. */
export async function refineProposal(
  context: Context,
  parentId: string,
  request: ChangeRequest,
): Promise<StartedTask> {
  const { workspace, proposal } = await enterProposal(context, parentId);
  requireAllowed(proposal, "revise");
  const start = await startingPoint(context, workspace, await storeOf(context, workspace), {
    parent: proposal,
  });
  return startChange(context, workspace, request, start);
}

export async function startInspection(
  context: Context,
  workspaceId: string,
  { instruction, ...options }: ExecutorOptions & { instruction: string },
): Promise<StartedTask> {
  const workspace = await enterWorkspace(context, workspaceId);
  const spec = { instruction: requireInstruction("instruction", instruction) };
  const choice = chooseExecutor(context.config, options);
  await storeOf(context, workspace);
  if (options.thread_id !== undefined) {
    await requireThread(context, workspace, choice.executor, options.thread_id);
  }
  return startTask(context, workspace, { kind: "run_task" }, dataOf(choice, options), spec);
}

export function requireInstruction(name: string, text: string | undefined): string {
  if (!text?.trim()) {
    throw new PatchgateError("INVALID_ARGUMENT", `${name} is empty.`, "Say what the agent should do.");
  }
  if (text.length > MAX_INSTRUCTION_CHARS) {
    throw new PatchgateError(
      "LIMIT_EXCEEDED",
      `${name} has ${text.length} characters, and the limit is ${MAX_INSTRUCTION_CHARS}.`,
      "Name files instead of quoting them: the agent can read the repository.",
    );
  }
  return text;
}

function startChange(
  context: Context,
  workspace: Workspace,
  request: ChangeRequest,
  { base, snapshot, parent, patch, continues, warnings }: StartingPoint,
): StartedTask {
  const spec: AgentSpec = {
    instruction: requireInstruction("change_request", request.change_request),
    change: {
      base,
      snapshot,
      warnings,
      parent: parent && patch ? { candidate: parent.candidate, tree: parent.tree } : null,
      continues,
      scopes: inheritScopes(parent, request.allowed_paths),
      max_rounds: request.max_rounds ?? 1,
    },
  };
  const data = dataOf(chooseExecutor(context.config, request), request);
  const origin = parent
    ? { kind: "refine" as const, parent_id: parent.task_id }
    : { kind: "generate" as const };
  return { ...startTask(context, workspace, origin, data, spec), base_head: base };
}

function dataOf({ executor, reason }: ExecutorChoice, options: ExecutorOptions): AgentData {
  return {
    executor: executor.name,
    executor_reason: reason,
    model: options.model,
    reasoning_effort: options.reasoning_effort,
    adopted_thread: options.thread_id,
  };
}

function startTask(
  context: Context,
  workspace: Workspace,
  origin: Pick<AgentTask, "kind"> & { parent_id?: string },
  data: AgentData,
  spec: AgentSpec,
): StartedTask {
  const { db, call } = context;
  const id = randomUUID();
  db.transaction(() => {
    insertTask(db, { ...origin, id, root: workspace.root, state: "queued", title: spec.instruction, data });
    startRun(context, workspace, { kind: "executor", task_id: id, spec });
  });
  call.taskId = id;
  return { task_id: id, executor: data.executor, executor_reason: data.executor_reason };
}
