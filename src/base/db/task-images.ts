import { REVISION_IDS } from "./changes.ts";
import type { Database } from "./database.ts";
import { tasks, type Task } from "./tasks.ts";

/** The task itself, the revisions of its change and the commands that ran on those, where they have kept images. The newest come first. */
export function commandsWithImages(db: Database, taskId: string, limit: number): Task[] {
  const related = `(id = ? OR id IN (${REVISION_IDS}) OR parent_id IN (${REVISION_IDS}))`;
  const clause = `WHERE ${related} AND json_extract(data, '$.images') IS NOT NULL ORDER BY created_at DESC LIMIT ?`;
  return tasks.all(db, clause, taskId, taskId, taskId, limit);
}
