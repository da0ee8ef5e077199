import { debug } from "../base/debug.ts";
import { required } from "../base/errors.ts";
import { logSince } from "../base/log-position.ts";
import type { CommandSpec, JobData } from "../base/db/command-spec.ts";
import { chooseEnvironment } from "../sandbox/choose.ts";
import type { Environment, Instance } from "../sandbox/environment.ts";
import { openObjects } from "../base/git/objects.ts";
import type { PrivateStore } from "../base/git/private-store.ts";
import type { ProcessId } from "../base/process/identity.ts";
import { type Log, openLog, readLog } from "../base/process/log.ts";
import type { HostedRun } from "../runs/host.ts";
import { redact, secretValues } from "../base/secrets/scan.ts";
import { brokeDown, noSandbox } from "../validation/explain.ts";
import { FailureReader } from "../validation/failures/reader.ts";
import { preparationSpec } from "../validation/preparation.ts";
import type { Step } from "../base/schemas/profile.ts";
import { type Outcome, type Report, fitSteps } from "../base/schemas/report.ts";
import { type StepContext, type TimeLimit, runStep } from "../validation/run-step.ts";
import { timeLimit } from "../validation/sequence.ts";
import { collectWorktrees } from "../worktree/pool/collect.ts";
import { type WarmWorktree, acquireWarmWorktree } from "../worktree/warm/acquire.ts";

interface Executed {
  report: Report;
  /** The files as the program left them, if they are to become a proposal. */
  tree?: string;
}

/** What the steps of one command share. `report` is filled in as they go, so an error loses none of it. */
interface Execution {
  run: HostedRun;
  store: PrivateStore;
  spec: CommandSpec;
  environment: Environment;
  worktree: WarmWorktree;
  log: Log;
  report: Pick<Report, "steps" | "sandboxed" | "failures" | "failures_omitted">;
}

/**
 * Prepares a warm worktree if it needs that, and runs the program in it. Whatever goes wrong is an INCOMPLETE report.
 * If preparation ran, `onPreparation` is told which step failed, or where in the log the program's output will start.
 */
export async function executeCommand(
  run: HostedRun,
  store: PrivateStore,
  spec: CommandSpec,
  onPreparation: (facts: Pick<JobData, "output_from" | "failed_preparation">) => void,
): Promise<Executed> {
  const started = performance.now();
  const report: Execution["report"] = { steps: [], sandboxed: false };
  const { tree, detail, ...outcome } = await inWarmWorktree(
    { run, store, spec, report },
    async (execution) => {
      await using instance = await open(execution);
      const prepared = await prepare(execution, instance);
      if (prepared.status !== "PASS") {
        onPreparation({ failed_preparation: report.steps.at(-1)?.name });
        return prepared;
      }
      if (report.steps.length > 0)
        onPreparation({ output_from: logSince(readLog(run.logFile), Infinity).end });
      return await runProgram(execution, instance);
    },
  ).catch((error: unknown): Ending => brokeDown("infrastructure_failed", error, run.signal));
  return {
    tree,
    report: {
      ...outcome,
      detail: detail && (await redact(detail)),
      ...report,
      steps: fitSteps(report.steps, report.failures),
      cleanup: "success",
      total_duration_ms: Math.round(performance.now() - started),
    },
  };
}

type Ending = Outcome & Pick<Executed, "tree">;

/** The worktree is given back before this ends, so the caller's next command finds it free and warm. */
async function inWarmWorktree(
  means: Pick<Execution, "run" | "store" | "spec" | "report">,
  work: (execution: Execution) => Promise<Ending>,
): Promise<Ending> {
  const { run, store, spec, report } = means;
  const { workspace, context, signal } = run;
  const environment = await chooseEnvironment(workspace, workspace.root);
  if ("reason" in environment) return noSandbox(environment);
  report.sandboxed = environment.kind !== "unconfined";
  const log = openLog(run.logFile, secretValues(environment.variables));
  const { profile } = spec;
  const worktree = await acquireWarmWorktree({
    store,
    commit: spec.commit,
    settings: workspace.worktrees,
    signal,
    fresh: spec.fresh,
    preparation: (rules) =>
      profile ? preparationSpec(context.stateDir, workspace, profile, rules) : undefined,
  });
  try {
    // The worktrees that `fresh` has given up go now, so that their containers go too.
    if (spec.fresh) await collectWorktrees(store.home, { idle: false });
    return await work({ ...means, environment, worktree, log });
  } finally {
    await log.close();
    // The outcome stands, and `patchgate gc` removes what stays.
    await worktree.release().catch((error: unknown) => debug("The warm worktree was not released", error));
  }
}

async function prepare(execution: Execution, programs: Instance): Promise<Outcome> {
  const { profile, prepare: isWanted } = execution.spec;
  let outcome: Outcome = { status: "PASS" };
  if (profile === null || !isWanted) return outcome;
  const { warm } = programs;
  await execution.worktree.prepare(async () => {
    const keep = await warm?.watch();
    for (const step of profile.preparation) {
      outcome = await runOne(execution, programs, step, timeLimit(step, profile), { network: true });
      if (outcome.status !== "PASS") return false;
    }
    await keep?.();
    return true;
  }, warm?.isPrepared === false);
  return outcome;
}

async function runProgram(execution: Execution, instance: Instance): Promise<Ending> {
  const { spec, worktree, log } = execution;
  const limit = {
    ms: required(spec.step.timeout_seconds, "The time limit") * 1000,
    key: "job_timeout_seconds",
  };
  // The log gets the program's output alone, since a step's closing line would read as a verdict.
  const bare = { ...execution, log: { ...log, write: () => Promise.resolve() } };
  const outcome = await runOne(bare, instance, spec.step, limit, {
    network: spec.network,
    wantsNewFiles: spec.propose !== null,
  });
  // A formatter may exit with 1 because it changed something.
  return spec.propose && outcome.status !== "INCOMPLETE"
    ? { ...outcome, tree: await worktree.capture() }
    : outcome;
}

function open({ run, store, environment, worktree }: Execution): Promise<Instance> {
  const { stateDir, config } = run.context;
  const copy = { worktree, settings: run.workspace.worktrees, signal: run.signal, isWarm: true };
  return environment.open({
    worktree,
    repository: store.repository,
    stateDir,
    hiddenPaths: [config.file],
    copy,
  });
}

async function runOne(
  execution: Execution,
  instance: Instance,
  step: Step,
  limit: TimeLimit,
  needs: Pick<StepContext, "network" | "wantsNewFiles">,
): Promise<Outcome> {
  const { run, store, spec, log, report } = execution;
  const reader = new FailureReader([instance.root, store.repository.root]);
  const { signal } = run;
  const context = {
    instance,
    worktree: execution.worktree,
    sandboxed: report.sandboxed,
    ...needs,
    log,
    signal,
    onChild: (child: ProcessId) => run.adopt(child),
  };
  const { report: ended, outcome } = await runStep(step, limit, context, reader);
  report.steps.push(ended);
  if (outcome.status === "PASS") return outcome;
  using objects = openObjects(store);
  Object.assign(report, await reader.failures(() => objects.tree(spec.commit).paths()));
  return outcome;
}
