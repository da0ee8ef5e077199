import { approvals } from "./approvals.ts";
import { changes } from "./changes.ts";
import type { Database } from "./database.ts";
import { UNFINISHED } from "./runs.ts";
import { column } from "./table.ts";
import { tasks } from "./tasks.ts";

/** Finished and old. A change's revisions expire together, and never while one is applied, since REVERT needs it. */
const EXPIRED = `
  WHERE root = ?1 AND updated_at <= ?2 AND state IN ('completed', 'failed')
  AND NOT EXISTS (
    SELECT 1 FROM proposals own JOIN proposals other USING (change_id) JOIN tasks kept ON kept.id = other.task_id
    WHERE own.task_id = tasks.id AND (other.state = 'applied' OR kept.updated_at > ?2))
  AND id NOT IN (SELECT task_id FROM runs WHERE runs.${UNFINISHED})
  AND root NOT IN (SELECT root FROM journal)`;

/** A key begins with the tree, or the base or snapshot commit, that was tested. */
const SUBJECT = "substr(runs.key, 1, instr(runs.key, ':') - 1)";

/** Proposals that share a snapshot share their base too, by which the index finds them. */
const ON_SNAPSHOT = `
  base IS (SELECT base FROM proposals WHERE task_id = runs.task_id) AND snapshot ->> 'commit' = ${SUBJECT}`;

/** The newest other proposal whose own verdict, or whose base's, comes from this run. */
const HEIR = `(
  SELECT id FROM proposals JOIN tasks ON id = proposals.task_id
  WHERE (tree = ${SUBJECT} OR base = ${SUBJECT} OR (${ON_SNAPSHOT}))
  AND +tasks.root = runs.root AND id != runs.task_id
  ORDER BY updated_at DESC LIMIT 1)`;

export function countExpiredTasks(db: Database, root: string, cutoff: number): number {
  return Number(column(db, `SELECT count(*) FROM tasks ${EXPIRED}`, root, cutoff)[0]);
}

/** Removes expired tasks with their rows. A verdict that another proposal shares passes to that proposal. */
export function removeExpiredTasks(
  db: Database,
  root: string,
  cutoff: number,
  limit: number,
): { taskIds: string[]; runIds: string[] } {
  return db.transaction(() => {
    const taskIds = column(db, `SELECT id FROM tasks ${EXPIRED} LIMIT ?3`, root, cutoff, limit);
    const runIds = taskIds.flatMap((id) => {
      db.run(`UPDATE runs SET task_id = ifnull(${HEIR}, task_id) WHERE task_id = ? AND key IS NOT NULL`, id);
      const own = column(db, "SELECT id FROM runs WHERE task_id = ?", id);
      tasks.remove(db, { id });
      return own;
    });
    changes.remove(db, "WHERE NOT EXISTS (SELECT 1 FROM proposals WHERE change_id = changes.id)");
    approvals.remove(db, "WHERE task_id IS NULL AND expires_at <= ?", cutoff);
    return { taskIds, runIds };
  });
}
