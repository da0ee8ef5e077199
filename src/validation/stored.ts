import { required } from "../base/errors.ts";
import { forOwner, wordHint } from "../base/next-step.ts";
import type { Database } from "../base/db/database.ts";
import { type Run, decisiveRun, hasEnded, runs } from "../base/db/runs.ts";
import { type Report, incompleteReport } from "../base/schemas/report.ts";

/** A run, with what has changed since it began, if that puts its verdict in doubt. */
export type JudgedRun = Run & { outdated?: string[] };

export interface Validations {
  /**
   * The run that gives the tree's verdict: the unfinished one, or else the newest PASS or FAIL. An INCOMPLETE decides
   * nothing, so it counts only when there is neither.
   */
  current: JudgedRun;
  /** The newest run. It differs from `current` after an INCOMPLETE rerun. */
  latest: JudgedRun;
}

export function validationsByKey(db: Database, root: string, key: string): Validations | undefined {
  const latest = runs.newest(db, { root, key });
  return latest && { latest, current: (hasEnded(latest) && decisiveRun(db, root, key)) || latest };
}

/** The report of a validation or command that has ended. */
export function reportOf({ id, result }: Run): Report {
  const outcome = required(result ?? undefined, `The result of run ${id}`);
  if ("status" in outcome) return outcome;
  if ("findings" in outcome) throw new Error(`Run ${id} gives no report.`);
  const reason = outcome.code === "TASK_INTERRUPTED" ? "aborted" : "infrastructure_failed";
  return incompleteReport(reason, `${outcome.message} ${wordHint(outcome, forOwner)}`);
}
