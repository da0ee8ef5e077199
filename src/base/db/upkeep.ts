import type { Database } from "./database.ts";
import { column } from "./table.ts";

/** Gives the space of removed rows back to the file system. */
export function compactDatabase(db: Database): void {
  db.exec("VACUUM");
}

/** `ok`, or the first damage that SQLite finds. */
export function checkIntegrity(db: Database): string {
  return column(db, "PRAGMA quick_check(1)").join();
}
