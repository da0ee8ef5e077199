import * as z from "zod";
import { agentDataSchema } from "../../base/db/agent-data.ts";
import type { Database } from "../../base/db/database.ts";
import { type AgentTask, isActive } from "../../base/db/tasks.ts";
import { totalUsage, turnsOf } from "../../base/db/turns.ts";
import { evidenceItemSchema, usageSchema } from "../../base/evidence.ts";

const paths = z.array(z.string());

export const agentViewSchema = agentDataSchema.omit({ doubted_claims: true }).extend({
  thread_id: z.string().optional(),
  /** Its last message, once it has stopped. */
  answer: z.string().optional(),
  /** What it was seen to do. Undefined for an agent that streams no events. */
  evidence: z.array(evidenceItemSchema).optional(),
  evidence_omitted: z.number(),
  usage: usageSchema,
  /** What the owner should know of how the work was paid for. */
  executor_warning: z.string().optional(),
  turns: z.number(),
  confined: z.boolean(),
  /** What changed in the user's checkout while it ran unconfined. */
  checkout_changed: paths,
  /** What it wrote though it was only to read. */
  discarded_writes: paths,
});

export type AgentView = z.infer<typeof agentViewSchema>;

export function viewAgent(db: Database, task: AgentTask): AgentView {
  const all = turnsOf(db, task.id);
  const last = all.at(-1);
  const answer = isActive(task) ? undefined : last?.record.answer;
  const { doubted_claims: _, ...data } = task.data;
  return {
    ...data,
    thread_id: last?.record.thread_id ?? task.data.adopted_thread,
    answer: task.state === "failed" ? answer || undefined : answer,
    evidence: all.some(({ record }) => record.observed)
      ? all.flatMap(({ record }) => record.evidence)
      : undefined,
    evidence_omitted: all.reduce((sum, { record }) => sum + record.evidence_omitted, 0),
    usage: totalUsage(all),
    executor_warning: last?.record.warning,
    turns: all.length,
    confined: all.every(({ confined }) => confined),
    checkout_changed: [...new Set(all.flatMap(({ checkout_changed }) => checkout_changed))],
    discarded_writes: task.kind === "run_task" ? (last?.changed_paths ?? []) : [],
  };
}
