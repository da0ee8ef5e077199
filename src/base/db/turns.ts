import * as z from "zod";
import type { Usage } from "../evidence.ts";
import { agentRecordSchema } from "../schemas/agent-record.ts";
import type { Database } from "./database.ts";
import { defineTable } from "./table.ts";

const turnSchema = z.object({
  task_id: z.string(),
  /** What the agent was asked, without the rules around it. */
  instruction: z.string(),
  record: agentRecordSchema,
  /** What git found changed in the worktree after this turn, whatever the agent says. */
  changed_paths: z.array(z.string()),
  /** An OS sandbox held the agent: its own, or Patchgate's. */
  confined: z.boolean(),
  /** What changed in the user's checkout while an unconfined agent ran, whether or not the agent did it. */
  checkout_changed: z.array(z.string()),
});

/** One run of an agent, from an instruction to its answer. */
export type Turn = z.infer<typeof turnSchema>;

export const turns = defineTable("turns", turnSchema, [
  "record",
  "changed_paths",
  "confined",
  "checkout_changed",
]);

/** Oldest first. */
export function turnsOf(db: Database, taskId: string): Turn[] {
  return turns.all(db, { task_id: taskId });
}

export function totalUsage(some: readonly Turn[]): Usage {
  const total: Usage = {};
  for (const { record } of some) {
    for (const key of ["input_tokens", "output_tokens", "cost_usd"] as const) {
      const amount = record.usage[key];
      if (amount !== undefined) total[key] = Number(((total[key] ?? 0) + amount).toFixed(6));
    }
  }
  return total;
}

/** Whether a task of this repository has worked on the thread. */
export function isOwnThread(db: Database, root: string, threadId: string): boolean {
  const clause = `WHERE json_extract(record, '$.thread_id') = ?
    AND (SELECT root FROM tasks WHERE id = task_id) = ?`;
  return turns.first(db, clause, threadId, root) !== undefined;
}
