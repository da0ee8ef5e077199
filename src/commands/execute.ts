import { debug } from "../base/debug.ts";
import { PatchgateError } from "../base/errors.ts";
import { changes } from "../base/db/changes.ts";
import type { CommandSpec } from "../base/db/command-spec.ts";
import type { Database } from "../base/db/database.ts";
import { findProposal } from "../base/db/proposals.ts";
import type { PrivateStore } from "../base/git/private-store.ts";
import { openLog } from "../base/process/log.ts";
import { type Outcome, type Report, fitSteps } from "../base/schemas/report.ts";
import { redact, secretValues } from "../base/secrets/scan.ts";
import type { HostedRun } from "../runs/host.ts";
import { chooseEnvironment } from "../sandbox/choose.ts";
import { holdImage } from "../sandbox/container/image.ts";
import type { Environment, Instance } from "../sandbox/environment.ts";
import { environmentFacts } from "../sandbox/identity.ts";
import { hasWholeNetwork } from "../sandbox/settings.ts";
import { brokeDown, noSandbox } from "../validation/explain.ts";
import { preparationSpec } from "../validation/preparation.ts";
import type { WarmWorktree } from "../worktree/warm/warm-worktree.ts";
import { type Aftermath, lookAtAftermath } from "./aftermath.ts";
import { closeInstance, guestsElsewhere, instanceAt, sandboxFor, vacateIdle } from "./live/residence.ts";
import type { Guest } from "./live/sandbox.ts";
import { ensureServices } from "./live/services.ts";
import { notesOnOutcome, notesOnCheckout } from "./notes.ts";
import { type Execution, prepare, runProgram } from "./steps.ts";

type Ending = Outcome & { aftermath?: Aftermath };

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
