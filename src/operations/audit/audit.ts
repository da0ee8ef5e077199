import { spellBytes } from "../../base/utf8.ts";
import type { Database } from "../../base/db/database.ts";
import { readDiff } from "../../base/db/proposals.ts";
import { drivingRun, hasEnded, runs } from "../../base/db/runs.ts";
import { type Task, isAgentTask } from "../../base/db/tasks.ts";
import { reportOf } from "../../validation/verdict.ts";
import type { Context } from "../../workspaces/context.ts";
import { storeOf } from "../../workspaces/private-store.ts";
import { auditAgent } from "../../agents/claims/agent.ts";
import { auditChange } from "../../validation/findings/change.ts";
import { finishAll } from "../../validation/findings/finish.ts";
import type { Audit, RawFinding } from "../../base/finding.ts";
import { loadSubject, type Subject } from "./subject.ts";
import { auditValidation } from "../../validation/findings/verdict.ts";

/** Judges an ended task by what is on record. It runs nothing and changes nothing. */
export async function auditTask(context: Context, taskId: string): Promise<Audit> {
  return auditSubject(context, await loadSubject(context, taskId));
}

export async function auditSubject(context: Context, subject: Subject): Promise<Audit> {
  const { db } = context;
  const { workspace, task, proposal, turns, current, validation } = subject;
  const passedProfile =
    validation?.ready && validation.status === "PASS" && !validation.outdated ? current?.profile : undefined;
  const found = [
    ...auditEnding(db, task),
    ...(isAgentTask(task) ? auditAgent(task, turns, proposal, passedProfile) : []),
    ...(proposal ? [auditValidation(current, validation), ...subject.checked] : []),
    ...(proposal
      ? await auditChange(
          await storeOf(context, workspace),
          proposal,
          spellBytes(readDiff(db, task.id)),
          current?.profile,
        )
      : []),
  ];
  const findings = await finishAll(found);
  const verdict = ({ failure: "fail", check: "warn", note: "pass" } as const)[
    findings[0]?.severity ?? "note"
  ];
  return { task_id: task.id, verdict, findings };
}

function auditEnding(db: Database, { id, kind, error, title }: Task): RawFinding[] {
  if (error) {
    return [
      {
        severity: "failure",
        rule: "task_failed",
        message: `The task failed with ${error.code}`,
        quote: error.message,
      },
    ];
  }
  const run =
    kind === "job"
      ? drivingRun(db, id)
      : kind === "validation"
        ? runs.newest(db, { task_id: id })
        : undefined;
  if (!run || !hasEnded(run)) return [];
  const { status } = reportOf(run);
  const severity = ({ PASS: "note", FAIL: "failure", INCOMPLETE: "check" } as const)[status];
  return [{ severity, rule: "job_result", message: `The ${run.kind} ended with ${status}`, quote: title }];
}
