import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { errnoOf, messageOf, PatchgateError } from "../errors.ts";
import { LOCK_WAIT_MS } from "../limits.ts";
import { pollUntil } from "../poll.ts";
import { connect, isBusy, type Access, type Connection, type SqlValue } from "./connection.ts";
import { MIGRATIONS } from "./schema.ts";

export type { SqlValue };

/** The state that every server, runner and CLI call shares. It opens on first use. */
export interface Database {
  /** The folder that it lies in. */
  stateDir: string;
  all(sql: string, ...parameters: SqlValue[]): Record<string, unknown>[];
  /** Returns the number of rows changed. */
  run(sql: string, ...parameters: SqlValue[]): number;
  /** Takes the write lock at once, so what `work` reads still holds when it writes. Calls may nest. */
  transaction<T>(work: () => T): T;
  /** For a statement that cannot run in a transaction. */
  exec(sql: string): void;
  /** Whether a lock could be had now. It never waits. */
  isFree(access: Access): boolean;
  /**
   * Waits for another process's lock without blocking this one. A process that calls it has other calls to serve,
   * so from then on its statements block only briefly.
   */
  whenFree(access: Access): Promise<void>;
  /** Any later use opens it again. */
  close(): void;
}

/** What a statement may block a server for, if a lock is taken in the middle of a call. */
const BRIEF_WAIT_MS = 5000;
/** After a wait has run out, the same call's cleaning up fails at once instead of waiting again. */
const GIVEN_UP_MS = 500;

export const RESTORE_ADVICE =
  "Stop every Patchgate process, and move the state directory's patchgate.db aside together with any -journal, -wal and -shm file. Then put a backup in its place, or start afresh. Your repositories do not depend on it.";

export function databaseFile(stateDir: string): string {
  return join(stateDir, "patchgate.db");
}

export function openDatabase(stateDir: string): Database {
  const file = databaseFile(stateDir);
  let connection: Connection | undefined;
  let waitMs = LOCK_WAIT_MS;
  let gaveUpAt = -Infinity;

  function use<T>(work: (open: Connection) => T): T {
    const patience = performance.now() - gaveUpAt < GIVEN_UP_MS ? 0 : waitMs;
    try {
      return work(connected(patience));
    } catch (error) {
      if (isBusy(error) && patience > 0) gaveUpAt = performance.now();
      throw explain(error, file);
    }
  }

  function connected(patience: number): Connection {
    connection ??= openMigrated(stateDir, patience);
    connection.waitAtMost(patience);
    return connection;
  }

  function isFree(access: Access): boolean {
    try {
      return connected(0).locked(access, () => true);
    } catch (error) {
      if (isBusy(error)) return false;
      throw explain(error, file);
    }
  }

  return {
    stateDir,
    all: (sql, ...parameters) => use((open) => open.all(sql, parameters)),
    run: (sql, ...parameters) => use((open) => open.run(sql, parameters)),
    transaction: (work) => use((open) => open.locked("write", work)),
    exec: (sql) => use((open) => open.exec(sql)),
    isFree,
    async whenFree(access) {
      waitMs = BRIEF_WAIT_MS;
      if (await pollUntil(() => isFree(access), LOCK_WAIT_MS)) return;
      gaveUpAt = performance.now();
      throw busy(file);
    },
    close() {
      connection?.close();
      connection = undefined;
    },
  };
}

/** Differs after any change to the database, by this process or another. */
export function changeStamp(db: Database): string {
  return JSON.stringify(db.all("SELECT data_version, total_changes() FROM pragma_data_version"));
}

function openMigrated(stateDir: string, waitMs: number): Connection {
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  chmodSync(stateDir, 0o700);
  const file = databaseFile(stateDir);
  const connection = connect(file);
  try {
    connection.waitAtMost(waitMs);
    if (schemaVersion(connection, file) < MIGRATIONS.length) {
      connection.locked("write", () => {
        for (const migration of MIGRATIONS.slice(schemaVersion(connection, file))) connection.exec(migration);
        connection.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
      });
    }
    connection.useRollbackJournal();
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}

function schemaVersion(connection: Connection, file: string): number {
  const version = Number(connection.all("PRAGMA user_version", [])[0]?.["user_version"]);
  if (version <= MIGRATIONS.length) return version;
  throw new PatchgateError(
    "INTERNAL_ERROR",
    `${file} was written by a newer Patchgate (schema ${version}; this version reads up to ${MIGRATIONS.length}). It was not changed.`,
    "Upgrade Patchgate, or set PATCHGATE_STATE_DIR to another folder.",
  );
}

function busy(file: string, cause?: unknown): PatchgateError {
  const hint = "Resume or end that process, then try again.";
  return new PatchgateError("REPOSITORY_BUSY", `Another process keeps ${file} locked.`, hint, {}, { cause });
}

function explain(error: unknown, file: string): unknown {
  const code = errnoOf(error) ?? "";
  if (!code.startsWith("SQLITE_")) return error;
  if (isBusy(error)) return busy(file, error);
  const damaged = /^SQLITE_(CORRUPT|NOTADB)/.test(code);
  return new PatchgateError(
    "INTERNAL_ERROR",
    `The database ${file} ${damaged ? "is damaged" : "cannot be used"}: ${messageOf(error)}. Nothing was deleted.`,
    damaged ? RESTORE_ADVICE : "Check the free space and the permissions of the state directory.",
    {},
    { cause: error },
  );
}
