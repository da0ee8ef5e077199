import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { PatchgateError } from "../base/errors.ts";
import { MAX_ACTIVE_RUNS, MAX_QUEUED_RUNS } from "../base/limits.ts";
import { operationStep } from "../base/next-step.ts";
import { runs, type Run, type RunOf, unfinishedRuns } from "../base/db/runs.ts";
import type { Context } from "../workspaces/context.ts";
import type { Workspace } from "../workspaces/workspace.ts";
import { admission, enqueueRun, sharesAgentSlot } from "./queue.ts";
import { startRunner } from "./runner.ts";

type Work<Kind extends Run["kind"]> = Kind extends unknown ? Pick<RunOf<Kind>, "kind" | "spec"> : never;

type NewRun = Work<Run["kind"]> & {
  task_id: string;
  key?: string;
  /** It starts at once, in the slot of a run that ends in the same transaction. */
  succeeds?: boolean;
};

export function logFile(stateDir: string, runId: string): string {
  return join(stateDir, "logs", `${runId}.log`);
}

/** Records a run, and starts it if there is room. Call it inside the transaction that creates or changes its task. */
export function startRun(context: Context, workspace: Workspace, { key, succeeds, ...work }: NewRun): Run {
  const { db, stateDir, config, call } = context;
  return db.transaction(() => {
    const unfinished = unfinishedRuns(db);
    const startsNow = succeeds || sharesAgentSlot(unfinished, work) || admission(unfinished).hasRoom;
    if (!startsNow && unfinished.filter(({ state }) => state === "queued").length >= MAX_QUEUED_RUNS) {
      throw new PatchgateError(
        "LIMIT_EXCEEDED",
        `${MAX_ACTIVE_RUNS} runs are under way and ${MAX_QUEUED_RUNS} are queued, which is the limit.`,
        ["Wait for some to end.", operationStep("control_task", { action: "interrupt" }, "stop one")],
      );
    }
    const input = { runId: randomUUID(), kind: work.kind, stateDir, config, workspace, client: call.client };
    const run = {
      ...work,
      id: input.runId,
      root: workspace.root,
      key: key ?? null,
      state: startsNow ? "running" : "queued",
      runner: (startsNow ? startRunner : enqueueRun)(context, input),
      children: [],
      progress: null,
      result: null,
      reported: false,
      created_at: Date.now(),
    } satisfies Run;
    runs.insert(db, run);
    return run;
  });
}
