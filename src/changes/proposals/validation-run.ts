import { debug } from "../../base/debug.ts";
import type { ValidationSpec } from "../../base/db/run-specs.ts";
import { findRun, hasEnded, runs } from "../../base/db/runs.ts";
import type { HostedRun } from "../../runs/host.ts";
import { startRun } from "../../runs/start.ts";
import { lastPosition } from "../../validation/base-check.ts";
import { subjectOfKey, validationKey, withSubject } from "../../validation/key.ts";
import type { Report } from "../../base/schemas/report.ts";
import { runProfile, type RunRequest } from "../../validation/run-profile.ts";
import { reportOf, validationsByKey, verdictOf } from "../../validation/verdict.ts";
import { storeOf } from "../../workspaces/private-store.ts";

/** A validation, inside its runner process. */
export async function runValidation(run: HostedRun, spec: ValidationSpec): Promise<void> {
  const { db, stateDir } = run.context;
  // The inputs may have changed while the run was queued, and the verdict is of those that it meets.
  const subject = subjectOfKey(findRun(db, run.id)?.key ?? "");
  const key = validationKey(stateDir, run.workspace, subject, spec.profile);
  runs.update(db, { key }, { id: run.id });
  const report = await runProfile({ ...(await profileRequest(run, spec)), fresh: spec.rerun });
  run.finish(report, () => {
    if (report.status === "FAIL") testBase(run, spec, key, report);
  });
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

/**
 * Starts the same profile on what the proposal starts from, unless that was done before and this is no rerun. The
 * FAIL does not wait for it.
 */
function testBase(
  { context, workspace, taskId }: HostedRun,
  { base, ...spec }: ValidationSpec,
  failedKey: string,
  failed: Report,
): void {
  if (base === null) return;
  const key = withSubject(failedKey, base);
  const known = validationsByKey(context.db, workspace.root, key)?.current;
  // A hit in the cache skips preparation, and so says nothing of a step that failed there.
  const inPreparation = lastPosition(spec.profile, failed) < spec.profile.preparation.length;
  const skippedIt = inPreparation && known && hasEnded(known) && reportOf(known).preparation_cache === "hit";
  if (known && verdictOf(known) !== "INCOMPLETE" && !skippedIt && !spec.rerun) return;
  const onBase = { ...spec, commit: base, base: null, rerun: spec.rerun || inPreparation };
  try {
    startRun(context, workspace, { kind: "validation", task_id: taskId, key, spec: onBase, succeeds: true });
  } catch (error) {
    // The question stays open, and the verdict stands.
    debug("The base was not tested", error);
  }
}
