import * as z from "zod";
import { REVISION_IDS } from "./changes.ts";
import type { Database } from "./database.ts";
import { defineTable } from "./table.ts";

export const commentRowSchema = z.object({
  id: z.string(),
  /** The proposal that it was written on. Its lines are numbered as that proposal's diff numbers them. */
  task_id: z.string(),
  body: z.string(),
  /** Null for a comment on the whole proposal. */
  path: z.string().nullable(),
  /** Null for a comment on the whole file. */
  line: z.number().nullable(),
  end_line: z.number().nullable(),
  /** `old` is the file before the change, and `new` the file after it. */
  side: z.enum(["old", "new"]),
  author: z.string(),
  created_at: z.number(),
  resolved: z.boolean(),
});

export type CommentRow = z.infer<typeof commentRowSchema>;

export const comments = defineTable("comments", commentRowSchema, ["resolved"]);

/** The comments of the change that this revision belongs to, oldest first. */
export function commentsOfChange(db: Database, taskId: string): CommentRow[] {
  return comments.all(db, `WHERE task_id IN (${REVISION_IDS}) ORDER BY seq`, taskId);
}

export function commentsStartingWith(db: Database, start: string): CommentRow[] {
  return start === "" ? [] : comments.all(db, "WHERE id >= ? AND id < ? LIMIT 2", start, `${start}~`);
}
