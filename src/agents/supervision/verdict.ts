import { refreshImage } from "../../sandbox/container/image.ts";
import { chooseRun, missingProfile } from "../../changes/proposals/validate.ts";
import { ensureChecks } from "../../changes/proposals/checks.ts";
import type { Finding } from "../../base/finding.ts";
import type { Checks } from "../../base/schemas/checks.ts";
import { checksOf, checksRunOf } from "../../validation/assessment.ts";
import { interruptRun } from "../../runs/mailbox.ts";
import { reportOf } from "../../validation/verdict.ts";
import type { HostedRun } from "../../runs/host.ts";
import { waitFor } from "../../runs/wait.ts";
import type { Judged } from "../../changes/proposals/candidate.ts";
import { findRun, hasEnded, runs, type Run } from "../../base/db/runs.ts";
import { incompleteReport, type Report } from "../../base/schemas/report.ts";
import { currentProfile } from "../../workspaces/profiles.ts";

/** A round's verdict, with what the further runs and the audit of its diff add. */
export interface RoundResult {
  report: Report;
  checks?: Checks;
  /** The findings by which the verdict may rest on a change to the tests. */
  weakening: Finding[];
}

/** Validates a round's candidate as a caller's validation would, so that the verdict is stored for its tree. */
export async function awaitVerdict(hosted: HostedRun, proposal: Judged["proposal"]): Promise<RoundResult> {
  const { context, workspace, signal } = hosted;
  const { db } = context;
  const profile = currentProfile(db, workspace);
  if (!profile) return { report: missingProfile(db, workspace), weakening: [] };
  await refreshImage(context.stateDir, workspace);
  const validation = await awaitEnd(
    hosted,
    db.transaction(() => chooseRun(context, workspace, proposal, profile, false)),
  );
  if (!hasEnded(validation))
    return { report: incompleteReport("aborted", "The task was interrupted."), weakening: [] };
  runs.update(db, { reported: true }, { id: validation.id });

  const begun = signal.aborted
    ? checksRunOf(db, validation, proposal)
    : await ensureChecks(context, workspace, proposal, validation);
  if (begun) await awaitEnd(hosted, begun);
  const checks = checksOf(checksRunOf(db, validation, proposal));
  return { report: reportOf(validation), checks, weakening: weakeningOf(checks, begun?.spec.audit ?? []) };
}

/** If the task is interrupted, so is the run. One that another task started is not this task's to stop. */
async function awaitEnd({ context, taskId, signal }: HostedRun, started: Run): Promise<Run> {
  let run = started;
  const ended = (): boolean => hasEnded((run = findRun(context.db, run.id) ?? run));
  while (!signal.aborted && !ended()) await waitFor(context, undefined, () => signal.aborted || ended());
  if (ended() || run.task_id !== taskId) return run;
  interruptRun(context.db, run);
  while (!ended()) await waitFor(context, undefined, ended);
  return run;
}

/** What the diff suggests counts only where the runs did not settle it. */
function weakeningOf(checks: Checks | undefined, audit: readonly Finding[]): Finding[] {
  const shown =
    checks?.findings.filter(({ rule }) => rule === "old_tests_fail" || rule === "test_no_longer_runs") ?? [];
  const isSettled = checks?.old_tests_fail !== undefined && checks.tests_lost !== undefined;
  if (shown.length > 0 || isSettled) return shown;
  return audit.filter(({ rule }) =>
    /^(?:test_(?:skipped|focused|removed)|assertion_(?:removed|trivial))$/.test(rule),
  );
}
