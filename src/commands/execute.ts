import { setTimeout as sleep } from "node:timers/promises";
import { debug } from "../base/debug.ts";
import { PatchgateError, required } from "../base/errors.ts";
import { logSince } from "../base/log-position.ts";
import { changes } from "../base/db/changes.ts";
import type { CommandSpec, JobData } from "../base/db/command-spec.ts";
import type { Database } from "../base/db/database.ts";
import { findProposal } from "../base/db/proposals.ts";
import { openObjects } from "../base/git/objects.ts";
import type { PrivateStore } from "../base/git/private-store.ts";
import type { ProcessId } from "../base/process/identity.ts";
import { type Log, openLog, readLog } from "../base/process/log.ts";
import type { Step } from "../base/schemas/profile.ts";
import { type Outcome, type Report, fitSteps } from "../base/schemas/report.ts";
import { redact, secretValues } from "../base/secrets/scan.ts";
import type { HostedRun } from "../runs/host.ts";
import { chooseEnvironment } from "../sandbox/choose.ts";
import { holdImage } from "../sandbox/container/image.ts";
import type { Environment, Instance, Program } from "../sandbox/environment.ts";
import { environmentFacts } from "../sandbox/identity.ts";
import { hasWholeNetwork } from "../sandbox/settings.ts";
import { seedWarmCaches } from "../validation/base-caches.ts";
import { runPreparationStep } from "../validation/downloads.ts";
import { brokeDown, noSandbox } from "../validation/explain.ts";
import { FailureReader } from "../validation/failures/reader.ts";
import { preparationSpec, restoreForCommands } from "../validation/preparation.ts";
import { type TimeLimit, runStep } from "../validation/run-step.ts";
import { timeLimit } from "../validation/sequence.ts";
import type { WarmWorktree } from "../worktree/warm/warm-worktree.ts";
import { type Aftermath, lookAtAftermath } from "./aftermath.ts";
import { feed } from "./input.ts";
import { closeInstance, guestsElsewhere, instanceAt, sandboxFor, vacateIdle } from "./live/residence.ts";
import type { Guest, Place } from "./live/sandbox.ts";
import { ensureServices } from "./live/services.ts";
import { notesOnOutcome, notesOnCheckout } from "./notes.ts";

/** What the steps of one command share. `report` is filled in as they go, so an error loses none of it. */
interface Execution {
  run: HostedRun;
  store: PrivateStore;
  spec: CommandSpec;
  log: Log;
  report: Pick<Report, "steps" | "sandboxed" | "failures" | "failures_omitted">;
  /** Records what a caller may want to know before the end. */
  save: (facts: JobData) => void;
}

type Ending = Outcome & { aftermath?: Aftermath };

/** The coarsest tick of a file's time on the usual systems. */
const FILE_CLOCK_MS = 25;

/** Runs the program in its change's live sandbox, prepared if it needs that. Whatever goes wrong is an INCOMPLETE report. */
export async function executeCommand(
  run: HostedRun,
  store: PrivateStore,
  spec: CommandSpec,
  save: Execution["save"],
): Promise<{ report: Report; aftermath: Aftermath }> {
  const started = performance.now();
  const report: Execution["report"] = { steps: [], sandboxed: false };
  const environment = await chooseEnvironment(run.workspace, run.workspace.root, run.variables);
  const {
    aftermath = {},
    detail,
    ...outcome
  }: Ending = "reason" in environment
    ? noSandbox(environment)
    : await withLog({ run, store, spec, report, save }, environment);
  return {
    aftermath,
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

async function withLog(means: Omit<Execution, "log">, environment: Environment): Promise<Ending> {
  const { run, report } = means;
  report.sandboxed = environment.kind !== "unconfined";
  const log = openLog(run.logFile, secretValues(environment.variables));
  try {
    return await inLiveSandbox({ ...means, log }, environment);
  } catch (error) {
    if (error instanceof PatchgateError && error.code === "INVALID_STATE_TRANSITION") throw error;
    return brokeDown("infrastructure_failed", error, run.signal);
  } finally {
    await log.close();
  }
}

async function inLiveSandbox(execution: Execution, environment: Environment): Promise<Ending> {
  const { run, store, spec, report } = execution;
  const { workspace, context, signal } = run;
  const { db, stateDir, config } = context;
  const { change } = spec;
  const guest: Guest = { taskId: run.taskId, proposes: spec.propose };
  const sandbox = sandboxFor(db, change, [workspace, config.file, secretValues(environment.variables)]);
  const image = holdImage(stateDir, workspace);
  const entry = {
    store,
    commit: spec.commit,
    settings: workspace.worktrees,
    signal,
    fresh: spec.fresh,
    change,
    hasLanded: (id: string) => hasLanded(db, id),
    preparation: (rules: WarmWorktree["rules"]) =>
      spec.profile ? preparationSpec(stateDir, workspace, spec.profile, rules) : undefined,
    makeRoom: () => vacateIdle(sandbox),
    open: (worktree: WarmWorktree) => image.then(() => open(execution, environment, worktree)),
  };
  try {
    const { place, prepared, lacking } = await sandbox.enter(guest, entry, async (entered) => {
      const outcome = await prepare(execution, entered);
      const network = hasWholeNetwork(workspace);
      const means = {
        instance: entered.instance,
        network,
        signal,
        secrets: secretValues(environment.variables),
      };
      const needsServices = outcome.status === "PASS" && spec.prepare;
      return {
        place: entered,
        prepared: outcome,
        lacking: needsServices && (await ensureServices(spec.profile, means)),
      };
    });
    if (prepared.status !== "PASS") return prepared;
    guest.startedAt = Date.now();
    let checkoutNotes = Promise.resolve<string[]>([]);
    const outcome = await runProgram(execution, place, () => {
      checkoutNotes = notesOnCheckout(run, store, spec, place.worktree.rules);
    });
    const aftermath = await sandbox.leave(guest, async (left, isLast) => {
      const isBroken = outcome.status === "INCOMPLETE" && !STOPPED.includes(outcome.reason);
      const found = isBroken ? undefined : await lookAtAftermath({ ...execution, ...left, guest }, isLast);
      // What a sandbox shows is fixed when it opens, and the owner may be about to install the missing program.
      const lacksProgram = report.steps.at(-1)?.exit_code === 127;
      if (isLast && (isBroken || lacksProgram)) await closeInstance(left.worktree.path);
      return found;
    });
    const notes = [
      ...(lacking ? [lacking] : []),
      ...notesOnOutcome(report, guestsElsewhere(sandbox)),
      ...(aftermath?.notes ?? []),
      ...(await checkoutNotes),
    ];
    return { ...outcome, aftermath: { ...aftermath, notes } };
  } catch (error) {
    await sandbox.leave(guest, async ({ worktree }, isLast) => isLast && closeInstance(worktree.path));
    throw error;
  } finally {
    await sandbox.leave(guest).catch((error: unknown) => debug("The sandbox was not left", error));
  }
}

function hasLanded(db: Database, change: string): boolean {
  const committed = findProposal(db, changes.first(db, { id: change })?.current_id ?? "")?.committed;
  return Boolean(committed) && committed?.route !== "branch";
}

/** The sandbox is sound after these, and the program may have left files. */
const STOPPED: Report["reason"][] = ["aborted", "timeout", "signal", "download_failed"];

async function open(
  { run, store }: Execution,
  environment: Environment,
  worktree: WarmWorktree,
): Promise<Instance> {
  const { workspace, context, signal } = run;
  const { stateDir, config } = context;
  const { files } = worktree;
  const identity = JSON.stringify([
    environmentFacts(workspace, stateDir),
    environment.variables,
    config.file,
  ]);
  const openAnew = (): Promise<Instance> =>
    environment.open({
      worktree: files,
      repository: store.repository,
      stateDir,
      hiddenPaths: [config.file],
      isLive: true,
      copy: { worktree: files, settings: workspace.worktrees, signal },
    });
  for (let isRetry = false; ; isRetry = true) {
    const instance = await instanceAt(worktree.path, identity, openAnew);
    try {
      await instance.warm?.refresh(files, false);
      return instance;
    } catch (error) {
      // The engine may have lost the container since the last command.
      await closeInstance(worktree.path);
      if (isRetry || signal.aborted) throw error;
    }
  }
}

async function prepare(execution: Execution, place: Place): Promise<Outcome> {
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

function runProgram(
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
