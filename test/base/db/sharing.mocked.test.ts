import { existsSync } from "node:fs";
import Libsql from "libsql";
import { expect, test, vi } from "vitest";
import { databaseFile, openDatabase } from "../../../src/base/db/database.ts";
import { journal } from "../../../src/base/db/journal.ts";
import { MIGRATIONS } from "../../../src/base/db/schema.ts";
import { claim, release } from "../../../src/changes/writes/journal/claim.ts";
import { until } from "../../support/gate.ts";
import { scratch } from "../../support/repo.ts";

vi.mock("../../../src/base/limits.ts", async (original) => ({
  ...(await original<any>()),
  LOCK_WAIT_MS: 200,
}));

const mark = (db, name) => db.run("INSERT INTO marks (name, at) VALUES (?, 0)", name);

test("a write-ahead log is shared with a process that has it open, and left once that has gone", () => {
  const stateDir = scratch();
  const released = new Libsql(databaseFile(stateDir));
  released.exec(`PRAGMA journal_mode = WAL; ${MIGRATIONS[0]}; PRAGMA user_version = 1`);
  const db = openDatabase(stateDir);
  mark(db, "new");
  released.exec("INSERT INTO marks (name, at) VALUES ('old', 0)");
  expect(db.all("PRAGMA journal_mode")).toEqual([{ journal_mode: "wal" }]);

  released.close();
  expect(db.all("SELECT name FROM marks ORDER BY name")).toEqual([{ name: "new" }, { name: "old" }]);
  expect(db.all("PRAGMA journal_mode")).toEqual([{ journal_mode: "persist" }]);
  expect(existsSync(`${databaseFile(stateDir)}-wal`)).toBe(false);
});

function contended() {
  const stateDir = scratch();
  const db = openDatabase(stateDir);
  mark(db, "first");
  return { db, other: new Libsql(databaseFile(stateDir)) };
}

test("statements that met a lock leave nothing behind that stops a later write", () => {
  const { db, other } = contended();
  other.exec("BEGIN EXCLUSIVE");
  expect(() => mark(db, "refused")).toThrow(/keeps .* locked/);
  expect(() => db.all("SELECT name FROM marks")).toThrow(/locked/);
  other.exec("ROLLBACK");
  db.transaction(() => db.run("DELETE FROM marks"));
  expect(() => other.exec("BEGIN EXCLUSIVE; ROLLBACK")).not.toThrow();
});

test("waiting for a lock leaves the process free to do other things", async () => {
  const { db, other } = contended();
  other.exec("BEGIN IMMEDIATE");
  await db.whenFree("read");
  await expect(db.whenFree("write")).rejects.toMatchObject({ code: "REPOSITORY_BUSY" });
  setImmediate(() => other.exec("ROLLBACK"));
  await db.whenFree("write");
  expect(mark(db, "second")).toBe(1);
});

test("a repository's lock that could not be released is released when the database is free", async () => {
  const { db, other } = contended();
  expect(claim(db, "/app")).toBe(true);
  other.exec("BEGIN IMMEDIATE");
  release(db, "/app");
  expect(journal.all(db)).toHaveLength(1);
  other.exec("ROLLBACK");
  await until(() => journal.all(db).length === 0);
});
