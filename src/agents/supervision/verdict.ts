import { refreshImage } from "../../sandbox/container/image.ts";
import { chooseRun, missingProfile } from "../../changes/proposals/validate.ts";
import { interruptRun } from "../../runs/mailbox.ts";
import { reportOf } from "../../validation/verdict.ts";
import type { HostedRun } from "../../runs/host.ts";
import { waitFor } from "../../runs/wait.ts";
import type { Judged } from "../../changes/proposals/candidate.ts";
import { findRun, hasEnded, runs } from "../../base/db/runs.ts";
import { incompleteReport, type Report } from "../../base/schemas/report.ts";
import { currentProfile } from "../../workspaces/profiles.ts";

/** Validates a round's candidate as a caller's validation would, so that the verdict is stored for its tree. */
export async function awaitVerdict(
  { context, workspace, taskId, signal }: HostedRun,
  proposal: Judged["proposal"],
): Promise<Report> {
  const { db } = context;
  const profile = currentProfile(db, workspace);
  if (!profile) return missingProfile(workspace);
  await refreshImage(context.stateDir, workspace);
  let validation = db.transaction(() => chooseRun(context, workspace, proposal, profile, false));
  const ended = (): boolean => hasEnded((validation = findRun(db, validation.id) ?? validation));

  while (!signal.aborted && !ended()) await waitFor(context, undefined, () => signal.aborted || ended());
  if (!ended()) {
    // A validation that another task started is not this task's to stop.
    if (validation.task_id !== taskId) return incompleteReport("aborted", "The task was interrupted.");
    interruptRun(db, validation);
    while (!ended()) await waitFor(context, undefined, ended);
  }
  runs.update(db, { reported: true }, { id: validation.id });
  return reportOf(validation);
}
