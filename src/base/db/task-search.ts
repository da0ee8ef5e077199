import type { Database, SqlValue } from "./database.ts";
import { PROPOSAL_STATES } from "./proposals.ts";
import { TASK_STATES, tasks, type Task } from "./tasks.ts";

export const FILTER_STATES = [...TASK_STATES, ...PROPOSAL_STATES] as const;

export interface TaskFilter {
  /** A task matches if it, its proposal or an unfinished validation of it is in one of these states. */
  states?: readonly (typeof FILTER_STATES)[number][];
  query?: string;
  limit: number;
  offset?: number;
}

const ofProposal = (value: string): string => `(SELECT ${value} FROM proposals WHERE task_id = tasks.id)`;

/** A draft that has a successor is listed with the superseded proposals, not with the open ones. */
const LISTED_STATE =
  "iif(superseded_by IS NULL OR proposals.state = 'discarded', proposals.state, 'superseded')";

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
