import { statSync } from "node:fs";
import { databaseFile, type Database } from "./database.ts";

/**
 * For polling. Each call says whether the database can be read now and may hold something new. A query costs a hundred
 * times as much as this, takes that time from the runs, and makes their writes wait. A file's time can miss a second
 * write, so the answer is also true once `quietMs` have passed.
 */
export function watchWrites(db: Database, quietMs: number): () => boolean {
  const file = databaseFile(db.stateDir);
  let seen = { at: -Infinity, written: 0 };
  return () => {
    const now = { at: performance.now(), written: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 };
    if (now.written === seen.written && now.at - seen.at < quietMs) return false;
    if (!db.isFree("read")) return false;
    seen = now;
    return true;
  };
}
