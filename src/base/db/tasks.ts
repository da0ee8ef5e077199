import * as z from "zod";
import { errorBodySchema } from "../errors.ts";
import { type AgentData, agentDataSchema } from "./agent-data.ts";
import { type JobData, jobDataSchema } from "./command-spec.ts";
import type { Database } from "./database.ts";
import { defineTable, column } from "./table.ts";

export const TASK_STATES = [
  "queued",
  "running",
  "waiting_for_supervisor_review",
  "completed",
  "failed",
] as const;

const common = z.object({
  id: z.string(),
  /** The repository's real path. Tasks belong to it, whatever a server calls the workspace. */
  root: z.string(),

  state: z.enum(TASK_STATES),
  parent_id: z.string().nullable(),
  /** What was asked for or, for a submitted patch without a title, the files that it touches. */
  title: z.string(),
  created_at: z.number(),
  updated_at: z.number(),
  error: errorBodySchema.nullable(),
});

const AGENT_KINDS = ["generate", "refine", "run_task"] as const;
/** A task of the kind "validation" holds a validation of HEAD, and has no proposal. */
const OTHER_KINDS = ["submit", "rebase", "validation"] as const;
export const TASK_KINDS = [...OTHER_KINDS, ...AGENT_KINDS, "job"] as const;

const taskSchema = z.discriminatedUnion("kind", [
  common.extend({ kind: z.enum(AGENT_KINDS), data: agentDataSchema }),
  common.extend({ kind: z.literal("job"), data: jobDataSchema }),
  common.extend({ kind: z.enum(OTHER_KINDS), data: z.object({}) }),
]);

export type Task = z.infer<typeof taskSchema>;
export type AgentTask = Extract<Task, { data: AgentData }>;

/** A task's kind, with the data that the kind needs. */
export type TaskOrigin =
  | Pick<AgentTask, "kind" | "data">
  | { kind: "job"; data: JobData }
  | { kind: (typeof OTHER_KINDS)[number] };

export const tasks = defineTable("tasks", taskSchema, ["error", "data"]);

export function insertTask(
  db: Database,
  task: TaskOrigin & Pick<Task, "id" | "root" | "state" | "title"> & Partial<Pick<Task, "parent_id">>,
): void {
  const now = Date.now();
  tasks.insert(db, { parent_id: null, created_at: now, updated_at: now, error: null, data: {}, ...task });
}

export function isAgentTask(task: Task): task is AgentTask {
  return "executor" in task.data;
}

export function findTask(db: Database, id: string): Task | undefined {
  return tasks.first(db, "WHERE id = ?", id);
}

export function updateTask(db: Database, id: string, changes: Partial<Task> = {}): void {
  tasks.update(db, { ...changes, updated_at: Date.now() }, "WHERE id = ?", id);
}

export function isActive({ state }: Pick<Task, "state">): boolean {
  return state === "queued" || state === "running";
}

/** Some of the ids that begin with `start`, among the tasks of these repositories. */
export function taskIdsStartingWith(db: Database, start: string, roots: readonly string[]): string[] {
  const query =
    "SELECT id FROM tasks WHERE id >= ? AND id < ? AND +root IN (SELECT value FROM json_each(?)) LIMIT 6";
  return start === "" ? [] : column(db, query, start, `${start}~`, JSON.stringify(roots));
}

/** Newest first. */
export function childrenOf(db: Database, id: string, limit: number): Task[] {
  return tasks.all(db, "WHERE parent_id = ? ORDER BY seq DESC LIMIT ?", id, limit);
}

/** The newest task that was begun on a proposal in order to change it. A command counts once it has proposed. */
export function newestWorkOn(db: Database, id: string): Task | undefined {
  const changesIt = "(kind != 'job' OR id IN (SELECT task_id FROM proposals))";
  return tasks.first(db, `WHERE parent_id = ? AND ${changesIt} ORDER BY seq DESC`, id);
}

export function rootsWithTasks(db: Database): string[] {
  return column(db, "SELECT DISTINCT root FROM tasks ORDER BY root");
}
