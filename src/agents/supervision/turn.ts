import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { PatchgateError } from "../../base/errors.ts";
import { MAX_PATCH_FILES } from "../../base/limits.ts";
import type { AgentTask } from "../../base/db/tasks.ts";
import { type Turn, totalUsage, turns, turnsOf } from "../../base/db/turns.ts";
import type { Assignment, Supervision } from "../executors/assignment.ts";
import type { Executor } from "../../workspaces/executor-settings.ts";
import { readAgentInstructions } from "../executors/instructions.ts";
import { runAgent } from "../executors/run.ts";
import { changedBetween } from "../../base/git/diff.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import type { HostedRun } from "../../runs/host.ts";
import type { Worktree } from "../../worktree/worktree.ts";
import { watchCheckout } from "./checkout-watch.ts";
import { launcherFor } from "./launch.ts";
import { briefing } from "./prompt.ts";

/** One run of an agent's task, inside its runner. */
export interface AgentRun {
  run: HostedRun;
  store: PrivateStore;
  executor: Executor;
  env: Record<string, string>;
  /** Its `data` is saved when the run ends, however it ends. */
  task: AgentTask;
  /** The turns of this run. */
  turns: Turn[];
  steering: string[];
  /** Both add to the run's log. */
  say: (line: string) => void;
  follow: Supervision["follow"];
}

export interface Setup {
  commit: string | null;
  /** What the commit holds. */
  tree: string;
  access: Assignment["access"];
  rules: string;
}

export function budgetLeft({ executor, turns: done }: AgentRun): number {
  return executor.max_budget_usd - (totalUsage(done).cost_usd ?? 0);
}

export async function takeTurn(
  agent: AgentRun,
  setup: Setup,
  worktree: Worktree,
  instruction: string,
): Promise<string> {
  const { run, store, executor, steering, say } = agent;
  const { data } = agent.task;
  const { db } = run.context;
  const scratch = join(worktree.tempDir, "agent");
  mkdirSync(scratch, { recursive: true });
  const { launch, confined, ownSandboxFails } = await launcherFor(run, executor, {
    ...worktree,
    tempDir: scratch,
  });
  const checkoutChanges = confined ? undefined : await watchCheckout(store);

  const earlier = turnsOf(db, run.taskId);
  const threadId = earlier.at(-1)?.record.thread_id ?? data.adopted_thread;
  const onThread = earlier.filter(({ record }) => record.thread_id === threadId);
  const brief = briefing(setup.rules, await readAgentInstructions(worktree.path), earlier);
  // An adopted thread is resumed from the start, but has not been told the rules.
  const untold = earlier.length === 0 && threadId !== undefined;
  say(`Starting ${executor.name}`);
  const { record, error } = await runAgent(
    executor,
    {
      briefing: brief,
      prompt: `${untold ? `${brief}\n\n` : ""}Your task:\n${instruction}`,
      worktree: worktree.path,
      access: setup.access,
      model: data.model,
      reasoningEffort: data.reasoning_effort,
      budgetUsd: budgetLeft(agent),
      thread:
        threadId === undefined
          ? undefined
          : {
              id: threadId,
              costUsd: totalUsage(onThread).cost_usd ?? 0,
              adopted: threadId === data.adopted_thread,
            },
    },
    {
      launch,
      ownSandboxFails,
      scratch,
      env: agent.env,
      holding: join(worktree.tempDir, "set-aside"),
      signal: run.signal,
      steering,
      progress: say,
      follow: agent.follow,
    },
  );

  const turn: Turn = {
    task_id: run.taskId,
    instruction,
    record,
    changed_paths: [],
    confined,
    checkout_changed: [],
  };
  try {
    turn.checkout_changed = (await checkoutChanges?.())?.slice(0, MAX_PATCH_FILES) ?? [];
    if (error) throw PatchgateError.from(error);
    const tree = await worktree.capture();
    turn.changed_paths = (await changedBetween(store, setup.tree, tree)).slice(0, MAX_PATCH_FILES);
    return tree;
  } finally {
    agent.turns.push(turn);
    turns.insert(db, turn);
  }
}
