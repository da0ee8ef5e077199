import { PatchgateError, toErrorBody } from "../base/errors.ts";
import type { Database } from "../base/db/database.ts";
import { findRun, hasEnded, runMessages, type Run } from "../base/db/runs.ts";
import { markLost } from "./reap.ts";

export function interrupted(): PatchgateError {
  return new PatchgateError("TASK_INTERRUPTED", "The task was interrupted.", "Start it again if need be.");
}

/** A queued run ends here and now. A running one is told to, and ends itself. */
export function interruptRun(db: Database, { id }: Run): void {
  db.transaction(() => {
    const run = findRun(db, id);
    if (!run || hasEnded(run)) return;
    runMessages.insert(db, { run_id: id, action: "interrupt", text: "" });
    if (run.state === "queued") markLost(db, run, toErrorBody(interrupted()));
  });
}

export function steerRun(db: Database, { id }: Run, text: string): void {
  runMessages.insert(db, { run_id: id, action: "steer", text });
}
