import { setTimeout as sleep } from "node:timers/promises";
import { required } from "../base/errors.ts";
import { logSince } from "../base/log-position.ts";
import type { CommandSpec, JobData } from "../base/db/command-spec.ts";
import { openObjects } from "../base/git/objects.ts";
import type { PrivateStore } from "../base/git/private-store.ts";
import type { ProcessId } from "../base/process/identity.ts";
import { type Log, readLog } from "../base/process/log.ts";
import type { Step } from "../base/schemas/profile.ts";
import type { Outcome, Report } from "../base/schemas/report.ts";
import type { HostedRun } from "../runs/host.ts";
import type { Program } from "../sandbox/environment.ts";
import { seedWarmCaches } from "../validation/base-caches.ts";
import { runPreparationStep } from "../validation/downloads.ts";
import { FailureReader } from "../validation/failures/reader.ts";
import { restoreForCommands } from "../validation/preparation.ts";
import { type TimeLimit, runStep } from "../validation/run-step.ts";
import { timeLimit } from "../validation/sequence.ts";
import { feed } from "./input.ts";
import type { Place } from "./live/sandbox.ts";

/** What the steps of one command share. `report` is filled in as they go, so an error loses none of it. */
export interface Execution {
  run: HostedRun;
  store: PrivateStore;
  spec: CommandSpec;
  log: Log;
  report: Pick<Report, "steps" | "sandboxed" | "failures" | "failures_omitted">;
  /** Records what a caller may want to know before the end. */
  save: (facts: JobData) => void;
}

/** The coarsest tick of a file's time on the usual systems. */
const FILE_CLOCK_MS = 25;

export async function prepare(execution: Execution, place: Place): Promise<Outcome> {
  const { run, store, spec, report, save } = execution;
  const { profile } = spec;
  const { warm } = place.instance;
  let outcome: Outcome = { status: "PASS" };
  if (profile === null || !spec.prepare) return outcome;
  await place.worktree.prepare(async (lease) => {
    const circumstances = { store, profile, stateDir: run.context.stateDir, sandbox: run.workspace };
    let steps = profile.preparation;
    if (!spec.fresh) {
      await seedWarmCaches(circumstances, lease, place.instance);
      steps = await restoreForCommands(run.context.stateDir, run.workspace, profile, lease);
    }
    const keep = await warm?.watch();
    for (const step of steps) {
      outcome = await runOne(execution, place, step, timeLimit(step, profile), true, runPreparationStep);
      if (outcome.status === "PASS") continue;
      save({ failed_preparation: step.name });
      return false;
    }
    await keep?.();
    // From here on, a file's time tells the program's writes from preparation's.
    await sleep(FILE_CLOCK_MS);
    return true;
  }, warm?.isPrepared === false);
  if (outcome.status === "PASS" && report.steps.length > 0)
    save({ output_from: logSince(readLog(run.logFile), Infinity).end });
  return outcome;
}

export function runProgram(
  execution: Execution,
  { worktree, instance }: Place,
  onStart: () => void,
): Promise<Outcome> {
  const { run, spec, log, save } = execution;
  const limit = {
    ms: required(spec.step.timeout_seconds, "The time limit") * 1000,
    key: "job_timeout_seconds",
  };
  async function start(argv: readonly string[]): Promise<Program> {
    const program = await instance.start(argv, {
      network: spec.network,
      hasInput: spec.has_input,
      withProjectTools: true,
      // Otherwise Python holds its output back until it ends.
      variables: (given) => ({ PYTHONUNBUFFERED: "1", ...given }),
    });
    const { input } = program;
    if (spec.has_input && input) run.onSteer((text) => feed(input, text));
    onStart();
    try {
      run.context.db.transaction(() => {
        if (program.id !== undefined) run.adopt(program.id);
        save({ worktree: worktree.path });
      });
    } catch (error) {
      await program.stop();
      throw error;
    }
    return program;
  }
  // The log gets the program's output alone, since a step's closing line would read as a verdict.
  const bare = { ...execution, log: { ...log, write: () => Promise.resolve() } };
  return runOne(bare, { worktree, instance: { ...instance, start } }, spec.step, limit, spec.network);
}

async function runOne(
  { run, store, spec, log, report }: Execution,
  { worktree, instance }: Place,
  step: Step,
  limit: TimeLimit,
  network: boolean,
  runIt = runStep,
): Promise<Outcome> {
  const reader = new FailureReader([instance.root, store.repository.root]);
  const onChild = (child: ProcessId): void => run.adopt(child);
  const { sandboxed } = report;
  const context = {
    instance,
    worktree: worktree.files,
    sandboxed,
    network,
    log,
    signal: run.signal,
    onChild,
  };
  const { report: ended, outcome } = await runIt(step, limit, context, reader);
  report.steps.push(ended);
  // A pipe hides the exit code, so failures are read whatever that is.
  using objects = openObjects(store);
  Object.assign(
    report,
    { failures_omitted: undefined },
    await reader.failures(() => objects.tree(spec.commit).paths()),
  );
  return outcome;
}
