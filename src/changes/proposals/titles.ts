import { PatchgateError } from "../../base/errors.ts";
import type { Database } from "../../base/db/database.ts";
import { findOutline } from "../../base/db/proposals.ts";
import { findTask } from "../../base/db/tasks.ts";

const MAX_TITLE_CHARS = 200;

/** A title is one line, since it may become a commit's subject. A blank one counts as none. */
export function cleanTitle(raw = ""): string | undefined {
  const title = raw.trim().toWellFormed();
  if (title.length > MAX_TITLE_CHARS) {
    const message = `The title has ${title.length} characters, and the limit is ${MAX_TITLE_CHARS}.`;
    throw new PatchgateError("LIMIT_EXCEEDED", message, "Shorten it. The commit message can say more.");
  }
  if (!/\p{Cc}/u.test(title)) return title || undefined;
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    "The title holds a line break or a control character.",
    "Give one line. The commit message can say more.",
  );
}

/** The title that an author gave to the proposal, or to the nearest draft that led to it. */
export function subjectOf(db: Database, taskId: string): string | undefined {
  const task = findTask(db, taskId);
  if (!task) return undefined;
  // A submission without a title took its parent's when it was made.
  if (task.kind === "submit") return task.data.subject;
  if (task.parent_id === null) return undefined;
  const isNewChange = task.kind !== "rebase" && findOutline(db, task.parent_id)?.state === "committed";
  return isNewChange ? undefined : subjectOf(db, task.parent_id);
}

/** The message of a COMMIT that gives none. */
export function requireSubject(db: Database, taskId: string): string {
  const subject = subjectOf(db, taskId);
  if (subject !== undefined) return subject;
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `The commit needs a message, because proposal ${taskId} was given no title.`,
    "Give a subject line and, after a blank line, an optional body.",
  );
}
