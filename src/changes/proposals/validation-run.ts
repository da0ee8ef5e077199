import { debug } from "../../base/debug.ts";
import type { ChecksSpec, ValidationSpec } from "../../base/db/run-specs.ts";
import { findRun, runs, unfinishedRuns } from "../../base/db/runs.ts";
import { findTask } from "../../base/db/tasks.ts";
import { required } from "../../base/errors.ts";
import type { HostedRun } from "../../runs/host.ts";
import { admission, sharesAgentSlot } from "../../runs/queue.ts";
import { readChange } from "../../validation/checks/change.ts";
import { gatherChecks } from "../../validation/checks/gather.ts";
import { openTrialStore } from "../../validation/checks/trial-store.ts";
import { subjectOfKey, validationKey } from "../../validation/key.ts";
import { fillBaseCaches, runProfile, type RunRequest } from "../../validation/run-profile.ts";
import { reportOf } from "../../validation/stored.ts";
import { storeOf } from "../../workspaces/private-store.ts";
import { planChecks, type BeginChecks } from "./checks.ts";

const QUEUE_POLL_MS = 200;

/** A validation, inside its runner process. */
export async function runValidation(run: HostedRun, spec: ValidationSpec): Promise<void> {
  const { db, stateDir } = run.context;
  const request = await profileRequest(run, spec);
  // The inputs may have changed while the run was queued, and the verdict is of those that it meets.
  const subject = subjectOfKey(findRun(db, run.id)?.key ?? "");
  const key = validationKey(stateDir, run.workspace, subject, spec.profile);
  runs.update(db, { key }, { id: run.id });
  const isOfProposal = findTask(db, run.taskId)?.kind !== "validation";
  // The verdict stands whatever becomes of its checks, which the next caller then starts.
  const unplanned = (error: unknown): undefined => {
    debug("The checks were not begun", error);
  };
  let planning: Promise<BeginChecks | undefined> | undefined;
  // The diff is read while a step runs, when this process has nothing else to do.
  const plan = (): typeof planning =>
    isOfProposal
      ? (planning ??= planChecks(run.context, run.workspace, run.taskId, spec).catch(unplanned))
      : undefined;
  const report = await runProfile({
    ...request,
    fresh: spec.rerun,
    onChild(child) {
      run.adopt(child);
      void plan();
    },
  });
  const beginChecks = await plan();
  run.finish(report, () => {
    try {
      beginChecks?.(required(findRun(db, run.id), "The validation"), report, { succeeds: true });
    } catch (error) {
      unplanned(error);
    }
  });
}

/** The further runs after a verdict, inside their runner process. They give up their slot to a run that waits for one. */
export async function runChecks(run: HostedRun, spec: ChecksSpec): Promise<void> {
  const { db } = run.context;
  const yielded = new AbortController();
  const watch = setInterval(() => {
    if (!db.isFree("read")) return;
    const unfinished = unfinishedRuns(db);
    if (sharesAgentSlot(unfinished, { kind: "checks", task_id: run.taskId })) return;
    const { admitted } = admission(unfinished);
    if (
      unfinished.some(
        (other) => other.state === "queued" && other.kind !== "checks" && !admitted.includes(other),
      )
    )
      yielded.abort();
  }, QUEUE_POLL_MS);
  try {
    const validation = required(findRun(db, spec.validation_id), "The validation");
    const request = {
      ...(await profileRequest(run, spec)),
      fresh: spec.rerun,
      signal: AbortSignal.any([run.signal, yielded.signal]),
    };
    const change = await readChange(request.store, spec.base, spec.commit, spec.profile);
    const trials = openTrialStore(request.store.home, validation.key ?? "", spec.rerun);
    const checks = await gatherChecks(request, change, reportOf(validation), trials);
    await fillBaseCaches(request);
    run.finish(checks);
  } finally {
    clearInterval(watch);
  }
}

async function profileRequest(
  run: HostedRun,
  spec: Pick<ValidationSpec, "commit" | "profile">,
): Promise<RunRequest> {
  const { context, workspace } = run;
  return {
    store: await storeOf(context, workspace),
    commit: spec.commit,
    profile: spec.profile,
    sandbox: workspace,
    worktrees: workspace.worktrees,
    stateDir: context.stateDir,
    hiddenPaths: [context.config.file],
    logFile: run.logFile,
    signal: run.signal,
    onProgress: (progress) => run.progress(progress),
    onChild: (child) => run.adopt(child),
  };
}
