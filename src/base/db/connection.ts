import { createRequire } from "node:module";
import type Libsql from "libsql";
import { errnoOf } from "../errors.ts";

export type SqlValue = string | number | Buffer | null;
export type Access = "read" | "write";

/** One SQLite connection, with libsql's hazards kept inside. Its errors are SQLite's own. */
export interface Connection {
  all(sql: string, parameters: SqlValue[]): Record<string, unknown>[];
  run(sql: string, parameters: SqlValue[]): number;
  exec(sql: string): void;
  /** Runs `work` in a transaction that holds its lock from the start, or in the one that is open. */
  locked<T>(access: Access, work: () => T): T;
  waitAtMost(ms: number): void;
  /**
   * The first release used a write-ahead log, which libsql's SQLite 3.45 can corrupt when one process checkpoints
   * while another writes. The log can be left only while no other process has it open, so this goes on trying
   * before each transaction.
   */
  useRollbackJournal(): void;
  close(): void;
}

const BEGIN = { read: "BEGIN; PRAGMA schema_version", write: "BEGIN IMMEDIATE" };

const KEPT_JOURNAL_BYTES = 1024 * 1024;

export function isBusy(error: unknown): boolean {
  return errnoOf(error)?.startsWith("SQLITE_BUSY") ?? false;
}

export function connect(file: string): Connection {
  // Loaded here, so that a server can answer its first request without it.
  const sqlite = new (createRequire(import.meta.url)("libsql") as typeof Libsql)(file);
  // Until the write-ahead log is left, this connection starts no checkpoint that could race.
  sqlite.exec("PRAGMA foreign_keys = ON; PRAGMA wal_autocheckpoint = 0");
  const statements = new Map<string, Libsql.Statement>();
  let waitMs = 0;
  let switchPending = false;

  function prepared(sql: string): Libsql.Statement {
    const statement = statements.get(sql) ?? sqlite.prepare(sql);
    statements.set(sql, statement);
    return statement;
  }

  function waitAtMost(ms: number): void {
    if (ms !== waitMs) sqlite.exec(`PRAGMA busy_timeout = ${(waitMs = ms)}`);
  }

  function switchJournal(): void {
    const usualMs = waitMs;
    waitAtMost(0);
    try {
      // A journal that keeps its size is flushed without a change to the file system's own records.
      sqlite.exec(`PRAGMA journal_mode = PERSIST; PRAGMA journal_size_limit = ${KEPT_JOURNAL_BYTES}`);
      switchPending = false;
    } catch (error) {
      if (!isBusy(error)) throw error;
    } finally {
      waitAtMost(usualMs);
    }
  }

  function locked<T>(access: Access, work: () => T): T {
    if (sqlite.inTransaction) return work();
    if (switchPending) switchJournal();
    try {
      sqlite.exec(BEGIN[access]);
      const result = work();
      sqlite.exec(access === "write" ? "COMMIT" : "END");
      return result;
    } finally {
      // SQLite rolls back by itself after some errors, such as a full disk.
      if (sqlite.inTransaction) sqlite.exec("ROLLBACK");
    }
  }

  // libsql cannot reset a prepared statement that has met a lock. It would stay active, fail every later commit
  // and keep the file locked. So the lock is always taken first, by `exec`.
  return {
    all: (sql, parameters) =>
      locked("read", () => prepared(sql).all(parameters) as Record<string, unknown>[]),
    run: (sql, parameters) => locked("write", () => prepared(sql).run(parameters).changes),
    exec: (sql) => void sqlite.exec(sql),
    locked,
    waitAtMost,
    useRollbackJournal: () => void (switchPending = true),
    close: () => void sqlite.close(),
  };
}
