import { PatchgateError } from "../../base/errors.ts";
import { changeOf } from "../../base/db/changes.ts";
import type { Database } from "../../base/db/database.ts";
import type { ProposalOutline } from "../../base/db/proposals.ts";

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

/** The title that an author last gave to the proposal's change. */
export function titleOf(db: Database, proposal: { change_id: string }): string | undefined {
  return changeOf(db, proposal).title ?? undefined;
}

/** The message of a COMMIT that gives none. */
export function requireTitle(db: Database, proposal: ProposalOutline): string {
  const title = titleOf(db, proposal);
  if (title !== undefined) return title;
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `The commit needs a message, because proposal ${proposal.task_id} was given no title.`,
    "Give a subject line and, after a blank line, an optional body.",
  );
}
