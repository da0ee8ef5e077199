import type { Database } from "../../base/db/database.ts";
import { findOutline } from "../../base/db/proposals.ts";
import { runs } from "../../base/db/runs.ts";
import type { EnteredTask } from "../../changes/proposals/enter.ts";
import { type Validations, validationsOf } from "../../validation/verdict.ts";

/** The validations of a task's proposal or, for a task that validates HEAD, its one run. */
export function validationsOfTask(db: Database, { workspace, task }: EnteredTask): Validations | undefined {
  if (task.kind === "validation") {
    const run = runs.newest(db, { task_id: task.id });
    return run && { current: run, latest: run };
  }
  const proposal = findOutline(db, task.id);
  return proposal && validationsOf(db, workspace, proposal);
}
