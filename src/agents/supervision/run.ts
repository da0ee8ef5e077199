import { debug } from "../../base/debug.ts";
import { type ErrorBody, toErrorBody } from "../../base/errors.ts";
import type { AgentSpec } from "../../base/db/run-specs.ts";
import { totalUsage } from "../../base/db/turns.ts";
import { executorNamed } from "../executors/choose.ts";
import { agentEnvironment } from "../executors/environment.ts";
import { deleteRefs, writeStoreCommit } from "../../base/git/store-commit.ts";
import { openLog } from "../../base/process/log.ts";
import type { Judged } from "../../changes/proposals/candidate.ts";
import { appendRevision } from "../../changes/proposals/save.ts";
import { readCheckout } from "../../changes/proposals/snapshot.ts";
import type { HostedRun } from "../../runs/host.ts";
import { secretValues } from "../../base/secrets/scan.ts";
import { record } from "../../base/db/ledger.ts";
import { proposalRef } from "../../base/db/proposals.ts";
import { runMessages } from "../../base/db/runs.ts";
import { findTask, updateTask, isAgentTask } from "../../base/db/tasks.ts";
import { storeOf } from "../../workspaces/private-store.ts";
import type { Finding } from "../../base/finding.ts";
import { finishAll } from "../../validation/findings/finish.ts";
import { currentProfile } from "../../workspaces/profiles.ts";
import { auditAgent } from "../claims/agent.ts";
import { READING_RULES } from "./prompt.ts";
import { makeChange } from "./rounds.ts";
import type { AgentRun } from "./turn.ts";
import { withAgent } from "./workbench.ts";

/** A generate, refine or run_task, inside its runner process. */
export async function runAgentTask(run: HostedRun, { instruction, change }: AgentSpec): Promise<void> {
  const { context, workspace, taskId } = run;
  const { db } = context;

  const task = findTask(db, taskId);
  if (!task || !isAgentTask(task)) throw new Error(`Task ${taskId} is not an agent's.`);
  const { data } = task;
  const executor = executorNamed(context.config, data.executor);
  const env = agentEnvironment(executor, workspace, workspace.root);
  const log = openLog(run.logFile, secretValues(env));
  const followed: Promise<void>[] = [];
  const agent: AgentRun = {
    run,
    task,
    store: await storeOf(context, workspace),
    executor,
    env,
    turns: [],
    steering: [],
    say: (line) => void log.write(`${line}\n`),
    follow: (output) => void followed.push(log.follow(output)),
  };
  let received = 0;
  run.onSteer((text) => {
    received += 1;
    agent.steering.push(text);
    agent.say(`Steered: ${text}`);
  });

  let judged: Judged | undefined;
  let error: ErrorBody | null = null;
  try {
    if (change) judged = await makeChange(agent, change, instruction);
    else await inspect(agent, instruction);
  } catch (thrown) {
    debug("The agent's task failed", thrown);
    error = toErrorBody(thrown);
  }
  // If the ref cannot be deleted now, it is removed when the task is pruned.
  if (!judged) await deleteRefs(agent.store, [proposalRef(taskId)]).catch(() => undefined);
  await Promise.allSettled(followed);
  await log.close();

  if (judged) data.doubted_claims = await doubtedClaims(agent, judged);

  run.finish(null, () => {
    const sent = runMessages.all(db, { run_id: run.id, action: "steer" });
    const unread = [...agent.steering, ...sent.slice(received).map(({ text }) => text)];
    if (judged) appendRevision(db, judged);
    updateTask(db, taskId, {
      state: error ? "failed" : change ? "completed" : "waiting_for_supervisor_review",
      error,
      data: { ...data, unread_instructions: unread.length > 0 ? unread : undefined },
    });
    record(db, {
      client: context.call.client,
      action: `executor ${data.executor}`,
      root: workspace.root,
      task_id: taskId,
      outcome: error?.code ?? "ok",
      message: error?.message,
      cost_usd: totalUsage(agent.turns).cost_usd,
    });
  });
}

/** The audit's findings on the agent's report that even a PASS would not clear. */
async function doubtedClaims(
  { run, task, turns }: AgentRun,
  { proposal }: Judged,
): Promise<Finding[] | undefined> {
  const found = auditAgent(task, turns, proposal, currentProfile(run.context.db, run.workspace)?.profile);
  const doubted = found.filter(({ severity }) => severity !== "note");
  return doubted.length > 0 ? finishAll(doubted) : undefined;
}

/** The agent reads a snapshot of the checkout as it is now. Nothing that it writes is kept. */
async function inspect(agent: AgentRun, instruction: string): Promise<void> {
  const { store, run } = agent;
  const { tree } = await readCheckout(run.workspace, store);
  const snapshot = await writeStoreCommit(store, proposalRef(run.taskId), store.repository.head, { tree });
  await withAgent(agent, { ...snapshot, access: "read", rules: READING_RULES }, (ask) => ask(instruction));
}
