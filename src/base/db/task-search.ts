import { PatchgateError } from "../errors.ts";
import type { Database, SqlValue } from "./database.ts";
import { PROPOSAL_STATES } from "./proposals.ts";
import { TASK_STATES, tasks, type Task } from "./tasks.ts";

export const FILTER_STATES = [...TASK_STATES, ...PROPOSAL_STATES] as const;

export interface TaskFilter {
  /** A task matches if it, its proposal or an unfinished validation of it is in one of these states. */
  states?: readonly (typeof FILTER_STATES)[number][];
  /** Lists a change once, and not each of its revisions. */
  byChange?: boolean;
  /** Words that must all occur, in any order and case. */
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

const CHANGE_TITLE = "(SELECT title FROM changes WHERE changes.id = change_id)";

const MAX_WORDS = 100;
const MAX_WORD_CHARS = 4096;

/** A GLOB pattern, because SQLite's `lower` and `LIKE` know only the case of ASCII letters. */
function anywhereInAnyCase(word: string): string {
  const pattern = word.replace(/[*?[\p{L}]/gu, (character) => {
    const forms = [character, character.toLowerCase(), character.toUpperCase()].filter((form) =>
      /^.$/u.test(form),
    );
    return `[${[...new Set(forms)].join("")}]`;
  });
  return `*${pattern}*`;
}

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
  const words = [...new Set(query?.normalize().match(/\S+/g))];
  if (words.length > MAX_WORDS || words.some(({ length }) => length > MAX_WORD_CHARS)) {
    const message = `A search may have ${MAX_WORDS} words of ${MAX_WORD_CHARS} characters each.`;
    throw new PatchgateError("LIMIT_EXCEEDED", message, "Shorten it.");
  }
  for (const word of words) {
    const paths = ofProposal(
      "(SELECT group_concat(json_extract(value, '$.path'), ' ') FROM json_each(files))",
    );
    const text = `id || ' ' || title || ' ' || ifnull(${ofProposal(CHANGE_TITLE)}, '') || ' ' || ifnull(json_extract(data, '$.summary'), '') || ' ' || ifnull(${paths}, '')`;
    clauses.push(`(${text}) GLOB ?`);
    parameters.push(anywhereInAnyCase(word));
  }
  const clause = `WHERE ${clauses.join(" AND ")} ORDER BY seq DESC LIMIT ? OFFSET ?`;
  return tasks.all(db, clause, ...parameters, limit, offset);
}
