import type { Database, SqlValue } from "./database.ts";
import { PROPOSAL_STATES } from "./proposals.ts";
import { TASK_STATES, tasks, type Task } from "./tasks.ts";

export const FILTER_STATES = [...TASK_STATES, ...PROPOSAL_STATES] as const;

export interface TaskFilter {
  /** A task matches if it, its proposal or an unfinished validation of it is in one of these states. */
  states?: readonly (typeof FILTER_STATES)[number][];
  /** Lists a change once, and not each of its revisions. */
  byChange?: boolean;
  query?: string;
  limit: number;
  offset?: number;
}

const ofProposal = (value: string): string => `(SELECT ${value} FROM revisions WHERE task_id = tasks.id)`;

/** A revision that has a successor is listed with the superseded proposals, not with the open ones. */
const LISTED_STATE = "iif(superseded_by IS NULL, revisions.state, 'superseded')";

/** An applied revision is listed with its successor while that is open. */
const HAS_SUCCESSOR = `superseded_by IS NOT NULL OR (revisions.state = 'applied' AND EXISTS (
  SELECT 1 FROM changes JOIN proposals ON proposals.task_id = current_id
  WHERE changes.id = revisions.change_id AND proposals.state = 'proposed'))`;

/** Newest first. The cost follows the page, not the number of stored tasks. */
export function searchTasks(db: Database, roots: readonly string[], filter: TaskFilter): Task[] {
  const { states, query, limit, offset = 0 } = filter;
  const marks = (values: readonly unknown[]): string => values.map(() => "?").join();
  // With several roots, `+` keeps SQLite on the order of `seq`, where it can stop at the page's end.
  const clauses = [`${roots.length > 1 ? "+" : ""}root IN (${marks(roots)})`];
  const parameters: SqlValue[] = [...roots];
  if (states) {
    const listed = `IN (${marks(states)})`;
    const validating = `id IN (SELECT task_id FROM runs WHERE kind = 'validation' AND runs.state ${listed})`;
    clauses.push(`(state ${listed} OR ${ofProposal(LISTED_STATE)} ${listed} OR ${validating})`);
    parameters.push(...states, ...states, ...states);
  }
  if (filter.byChange) clauses.push(`${ofProposal(HAS_SUCCESSOR)} IS NOT true`);
  if (query) {
    const paths = ofProposal(
      "(SELECT group_concat(json_extract(value, '$.path'), ' ') FROM json_each(files))",
    );
    const text = `id || ' ' || title || ' ' || ifnull(json_extract(data, '$.summary'), '') || ' ' || ifnull(${paths}, '')`;
    clauses.push(`instr(lower(${text}), lower(?))`);
    parameters.push(query);
  }
  const clause = `WHERE ${clauses.join(" AND ")} ORDER BY seq DESC LIMIT ? OFFSET ?`;
  return tasks.all(db, clause, ...parameters, limit, offset);
}
