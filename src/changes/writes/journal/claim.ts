import { debug } from "../../../base/debug.ts";
import { PatchgateError } from "../../../base/errors.ts";
import { currentProcess, isAlive, pidOf } from "../../../base/process/identity.ts";
import type { Database } from "../../../base/db/database.ts";
import { journal } from "../../../base/db/journal.ts";

// The journal row is the lock. It is claimed in a transaction and taken over only from a process that has ended,
// never after a time, so a paused writer cannot be overtaken.

/** The rows that this process holds. One that names it and is not here was left by a failed database write. */
const held = new Set<string>();

export function claim(db: Database, root: string): boolean {
  const claimed = db.transaction(() => {
    const row = journal.first(db, { root });
    const owner = row?.owner;
    if (held.has(root) || (owner && owner !== currentProcess() && isAlive(owner))) return false;
    journal.put(db, { root, owner: currentProcess(), intent: row?.intent ?? null });
    return true;
  });
  if (claimed) held.add(root);
  return claimed;
}

const RETRY_MS = 500;

/**
 * An intent that is not settled stays, without an owner, for the next call. This never fails, since the write's
 * outcome stands. If the database is full or locked, the row is given up as soon as it can be.
 */
export function release(db: Database, root: string): void {
  held.delete(root);
  giveUp(db, root, () => true);
}

function giveUp(db: Database, root: string, isPossible: () => boolean): void {
  const ours = { root, owner: currentProcess() };
  try {
    if (held.has(root)) return;
    if (isPossible()) {
      return db.transaction(() => {
        if (!journal.remove(db, { ...ours, intent: null })) journal.update(db, { owner: null }, ours);
      });
    }
  } catch (error) {
    debug("The repository's lock was not released", error);
  }
  setTimeout(() => giveUp(db, root, () => db.isFree("write")), RETRY_MS).unref();
}

export function busy(db: Database, root: string): PatchgateError {
  const owner = journal.first(db, { root })?.owner;
  return new PatchgateError(
    "REPOSITORY_BUSY",
    `Another Patchgate call${owner ? ` (process ${pidOf(owner)})` : ""} is still writing to ${root}.`,
    "Try again. If that process is paused, resume or end it: an interrupted write is recovered by the next call.",
  );
}
