import type { Database } from "./database.ts";
import { tasks, type Task } from "./tasks.ts";

const SIBLING_IDS =
  "(SELECT task_id FROM proposals WHERE change_id = (SELECT change_id FROM proposals WHERE task_id = ?))";

/** The task itself, the revisions of its change and the commands that ran on those, where they have kept images. The newest come first. */
export function commandsWithImages(db: Database, taskId: string, limit: number): Task[] {
  const related = `(id = ? OR id IN ${SIBLING_IDS} OR parent_id IN ${SIBLING_IDS})`;
  const clause = `WHERE ${related} AND json_extract(data, '$.images') IS NOT NULL ORDER BY created_at DESC LIMIT ?`;
  return tasks.all(db, clause, taskId, taskId, taskId, limit);
}
