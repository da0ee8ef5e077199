import { PatchgateError } from "../../base/errors.ts";
import { type Turn, turnsOf } from "../../base/db/turns.ts";
import { enterTask, type EnteredTask, waitStep } from "../../changes/proposals/enter.ts";
import type { Finding } from "../../base/finding.ts";
import { checksOf, checksRunOf } from "../../validation/assessment.ts";
import { type Validation, describeRun, validationsOf } from "../../validation/verdict.ts";
import { findProposal, type Proposal } from "../../base/db/proposals.ts";
import { isActive } from "../../base/db/tasks.ts";
import type { Context } from "../../workspaces/context.ts";
import { currentProfile, type CurrentProfile } from "../../workspaces/profiles.ts";

/** What is on record of a task. It is read once, so the findings and the evidence pack tell of the same moment. */
export interface Subject extends EnteredTask {
  proposal?: Proposal;
  turns: Turn[];
  current?: CurrentProfile;
  validation?: Validation;
  /** What the further runs found, unless the verdict is outdated. */
  checked: Finding[];
}

export async function loadSubject(context: Context, taskId: string): Promise<Subject> {
  const { db } = context;
  const { workspace, task } = await enterTask(context, taskId);
  if (isActive(task)) {
    throw new PatchgateError(
      "INVALID_STATE_TRANSITION",
      `Task ${taskId} is ${task.state}, so there is nothing to audit yet.`,
      waitStep(taskId),
      { state: task.state },
    );
  }
  const proposal = findProposal(db, taskId);
  const current = currentProfile(db, workspace);
  const run = proposal && validationsOf(db, workspace, proposal)?.current;
  const validation = run && describeRun(db, run, proposal);
  const checks = run && !run.outdated ? checksOf(checksRunOf(db, run, proposal)) : undefined;
  return {
    workspace,
    task,
    proposal,
    turns: turnsOf(db, taskId),
    current,
    validation,
    checked: checks?.findings ?? [],
  };
}
