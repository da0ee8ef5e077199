import { statSync, watch, type FSWatcher } from "node:fs";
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

/** While a write is under way, the database is locked for about this long. */
const WRITE_MS = 1;
const SHORT_PAUSES = 4;

/** Pauses between polls that end when the database is written, where the system can tell of that. */
export function pausesUntilWrite(db: Database): { pause: (ms: number) => Promise<void> } & Disposable {
  let wake = (): void => undefined;
  let shortPauses = 0;
  let watcher: FSWatcher | undefined;
  function onWrite(): void {
    shortPauses = SHORT_PAUSES;
    wake();
  }
  return {
    pause(ms) {
      try {
        watcher ??= watch(databaseFile(db.stateDir), onWrite).on("error", () => undefined);
      } catch {
        // The pause then has its whole length.
      }
      return new Promise((resolve) => {
        const timer = setTimeout(() => resolve(), shortPauses-- > 0 ? WRITE_MS : ms);
        wake = () => resolve(clearTimeout(timer));
      });
    },
    [Symbol.dispose]: () => watcher?.close(),
  };
}
