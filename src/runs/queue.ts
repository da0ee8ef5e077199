import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { toErrorBody, required } from "../base/errors.ts";
import { MAX_ACTIVE_RUNS } from "../base/limits.ts";
import type { Database } from "../base/db/database.ts";
import { drivesTask, runs, unfinishedRuns, type Run } from "../base/db/runs.ts";
import { currentProcess, isAlive, type ProcessId } from "../base/process/identity.ts";
import { markLost, reapRuns } from "./reap.ts";
import { inputLine, type RunnerInput } from "./input.ts";
import { startRunner, keepNoSpare } from "./runner.ts";
import { spawnDetached, type Detached, type RunnerContext } from "./spawn.ts";

// A queued run is a row. Its runner will need the caller's configuration and environment, which can hold secrets and
// so are never stored. One dispatcher process keeps them for all of a caller's queued runs, and outlives the caller.

const dispatchers = new WeakMap<Database, Detached>();
const POLL_MS = 200;

/**
 * A repair loop waits for its validation and its checks, so those run in the loop's slot. If queued, they could wait
 * forever.
 */
export function sharesAgentSlot(unfinished: readonly Run[], run: Pick<Run, "kind" | "task_id">): boolean {
  return (
    !drivesTask(run) &&
    unfinished.some(
      ({ kind, state, task_id }) => kind === "executor" && state === "running" && task_id === run.task_id,
    )
  );
}

/** The queued runs that may start now, oldest first, and whether a slot is still free after them. */
export function admission(unfinished: readonly Run[]): { admitted: Run[]; hasRoom: boolean } {
  const running = unfinished.filter((run) => run.state === "running" && !sharesAgentSlot(unfinished, run));
  const queued = unfinished.filter(({ state }) => state === "queued");
  const free = Math.max(0, MAX_ACTIVE_RUNS - running.length);
  return { admitted: queued.slice(0, free), hasRoom: queued.length < free };
}

/** Call it in the transaction that inserts the run: a dispatcher ends only when no queued row names it. */
export function enqueueRun(context: RunnerContext, input: RunnerInput): ProcessId {
  const { db, stateDir } = context;
  let dispatcher = dispatchers.get(db);
  if (!dispatcher || !holdsRuns(db, dispatcher.id) || !isAlive(dispatcher.id)) {
    dispatcher?.input.end();
    dispatcher = spawnDetached(context, "dispatch", stateDir);
    dispatchers.set(db, dispatcher);
  }
  dispatcher.input.write(inputLine(input));
  return dispatcher.id;
}

/** The dispatcher's whole life: it starts a runner for each of its runs when that run's turn comes. */
export async function dispatch(context: RunnerContext): Promise<void> {
  const { db } = context;
  keepNoSpare(context);
  const inputs = new Map<string, RunnerInput>();
  const lines = createInterface({ input: process.stdin });
  lines.on("line", (line) => {
    const input = JSON.parse(line) as RunnerInput;
    inputs.set(input.runId, input);
  });
  let isClosed = false;
  lines.on("close", () => (isClosed = true));
  const admitted = (): Run[] => admission(unfinishedRuns(db)).admitted.filter(({ id }) => inputs.has(id));
  // A caller that died between its transaction and its write leaves a row with no input, which is reaped once this ends.
  const hasWork = (): boolean =>
    runs.all(db, { state: "queued", runner: currentProcess() }).some(({ id }) => !isClosed || inputs.has(id));

  while (hasWork() || db.transaction(hasWork)) {
    await sleep(POLL_MS);
    await reapRuns(context);
    if (admitted().length === 0) continue;
    db.transaction(() => {
      for (const run of admitted()) start(context, run, required(inputs.get(run.id), "A queued run's input"));
    });
  }
  // The process then ends by itself, once every runner has been sent its input.
  process.stdin.destroy();
}

function start(context: RunnerContext, run: Run, input: RunnerInput): void {
  try {
    const runner = startRunner(context, input);
    runs.update(context.db, { state: "running", runner }, { id: run.id });
  } catch (error) {
    markLost(context.db, run, toErrorBody(error));
  }
}

function holdsRuns(db: Database, dispatcher: ProcessId): boolean {
  return runs.first(db, { state: "queued", runner: dispatcher }) !== undefined;
}
