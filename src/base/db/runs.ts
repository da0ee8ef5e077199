import * as z from "zod";
import { errorBodySchema } from "../errors.ts";
import { checksSchema } from "../schemas/checks.ts";
import { reportSchema } from "../schemas/report.ts";
import { commandSpecSchema } from "./command-spec.ts";
import type { Database } from "./database.ts";
import { agentSpecSchema, checksSpecSchema, validationSpecSchema } from "./run-specs.ts";
import { defineTable } from "./table.ts";

const common = z.object({
  id: z.string(),

  root: z.string(),
  task_id: z.string(),
  /** Runs with the same root and key do the same work, so one can stand for another. */
  key: z.string().nullable(),
  /** A run is lost when its runner died or failed first. Its result is then an error. */
  state: z.enum(["queued", "running", "finished", "lost"]),
  /** The process that does the run or, while it is queued, the dispatcher that will start one. */
  runner: z.string(),
  /** The process groups that the runner started, for collection if it dies. */
  children: z.array(z.string()),
  progress: z.object({ current_step: z.string(), steps: reportSchema.shape.steps }).nullable(),
  /** An agent's run has no report: what it did is in its turns. */
  result: z.union([reportSchema, errorBodySchema]).nullable(),
  /** Whether a caller has received the outcome. */
  reported: z.boolean(),
  created_at: z.number(),
});

const runSchema = z.discriminatedUnion("kind", [
  common.extend({ kind: z.literal("validation"), spec: validationSpecSchema }),
  common.extend({
    kind: z.literal("checks"),
    spec: checksSpecSchema,
    result: z.union([checksSchema, errorBodySchema]).nullable(),
  }),
  common.extend({ kind: z.literal("executor"), spec: agentSpecSchema }),
  common.extend({ kind: z.literal("command"), spec: commandSpecSchema }),
]);

export type Run = z.infer<typeof runSchema>;
export type RunOf<Kind extends Run["kind"]> = Extract<Run, { kind: Kind }>;

export const runs = defineTable("runs", runSchema, ["children", "spec", "progress", "result", "reported"]);

export const UNFINISHED = "state IN ('queued', 'running')";

export function findRun(db: Database, id: string): Run | undefined {
  return runs.first(db, "WHERE id = ?", id);
}

/** A validation and its checks only belong to their task. Any other run drives its task's state. */
export function drivesTask({ kind }: Pick<Run, "kind">): boolean {
  return kind !== "validation" && kind !== "checks";
}

/** The newest run that drives, or drove, the task. */
export function drivingRun(db: Database, taskId: string): Run | undefined {
  return runs.first(
    db,
    "WHERE task_id = ? AND kind NOT IN ('validation', 'checks') ORDER BY seq DESC",
    taskId,
  );
}

/** Oldest first. */
export function unfinishedRuns(db: Database): Run[] {
  return runs.all(db, `WHERE ${UNFINISHED} ORDER BY seq`);
}

/** The newest run with this key that gave a PASS or a FAIL. */
export function decisiveRun(db: Database, root: string, key: string): Run | undefined {
  const clause =
    "WHERE root = ? AND key = ? AND json_extract(result, '$.status') IN ('PASS', 'FAIL') ORDER BY seq DESC";
  return runs.first(db, clause, root, key);
}

/** The newest validation of a tree that gave a PASS or a FAIL, under any profile and inputs. */
export function newestVerdictOfTree(db: Database, root: string, tree: string): Run | undefined {
  const clause = `WHERE root = ? AND key >= ? AND key < ? AND kind = 'validation'
    AND json_extract(result, '$.status') IN ('PASS', 'FAIL') ORDER BY seq DESC`;
  return runs.first(db, clause, root, `${tree}:`, `${tree}:~`);
}

/** The keys that begin with `prefix`, that of the newest run first. */
export function keysWithPrefix(db: Database, root: string, prefix: string): string[] {
  const sql =
    "SELECT key FROM runs WHERE root = ? AND key >= ? AND key < ? GROUP BY key ORDER BY max(seq) DESC";
  return db.all(sql, root, prefix, `${prefix}~`).map(({ key }) => String(key));
}

/** Changes a run unless it has ended, and tells whether it did. */
export function updateUnfinishedRun(db: Database, id: string, changes: Partial<Run>): boolean {
  return runs.update(db, changes, `WHERE id = ? AND ${UNFINISHED}`, id) > 0;
}

export function hasEnded({ state }: Run): boolean {
  return state === "finished" || state === "lost";
}

const messageSchema = z.object({
  run_id: z.string(),
  action: z.enum(["steer", "interrupt"]),
  text: z.string(),
});

/** The mailbox through which any process reaches a runner. */
export const runMessages = defineTable("run_messages", messageSchema);
