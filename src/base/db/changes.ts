import * as z from "zod";
import { required } from "../errors.ts";
import type { Database } from "./database.ts";
import { defineTable } from "./table.ts";

/** What stays while a change goes through its revisions. Comments and a rejection name the revision they were given on. */
const changeSchema = z.object({
  id: z.string(),
  /** The task id of the revision that stands for the change: the newest, unless a person went back to an earlier one. */
  current_id: z.string(),
  title: z.string().nullable(),
  /** The commit message that a person has typed. */
  message: z.string().nullable(),
  /** The change on whose commit this one was begun. */
  stacked_on: z.string().nullable(),
});

export type ChangeRow = z.infer<typeof changeSchema>;

export const changes = defineTable("changes", changeSchema);

export function changeOf(db: Database, { change_id }: { change_id: string }): ChangeRow {
  return required(changes.first(db, { id: change_id }), `Change ${change_id}`);
}

/** Some of the changes whose id begins with `start`, among those of these repositories. */
export function changesStartingWith(db: Database, start: string, roots: readonly string[]): ChangeRow[] {
  const inRoots = "(SELECT root FROM tasks WHERE id = current_id) IN (SELECT value FROM json_each(?))";
  const clause = `WHERE id >= ? AND id < ? AND ${inRoots} LIMIT 6`;
  return start === "" ? [] : changes.all(db, clause, start, `${start}~`, JSON.stringify(roots));
}

/** The change that new work continues, and the earlier work of that change which it contains. */
export const continuationSchema = z.object({ change_id: z.string(), includes: z.array(z.number()) });

export type Continuation = z.infer<typeof continuationSchema>;

/** The SQL for the task ids of all revisions of the change that has the revision `?`. */
export const REVISION_IDS =
  "SELECT other.task_id FROM proposals own JOIN proposals other USING (change_id) WHERE own.task_id = ?";
