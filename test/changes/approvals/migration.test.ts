import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { approvals, rejections } from "../../../src/base/db/approvals.ts";
import { comments } from "../../../src/base/db/comments.ts";
import { connect } from "../../../src/base/db/connection.ts";
import { databaseFile, openDatabase } from "../../../src/base/db/database.ts";
import { MIGRATIONS } from "../../../src/base/db/schema.ts";
import { scratch } from "../../support/repo.ts";

const PAGE = "review page";

test("the requests that the page made of itself become comments and rejections", () => {
  const stateDir = join(scratch(), "state");
  mkdirSync(stateDir);
  const old = connect(databaseFile(stateDir));
  old.exec(`BEGIN; ${MIGRATIONS[0]} PRAGMA user_version = 1;`);
  for (const [id, state] of Object.entries({ open: "proposed", done: "committed", asked: "applied" })) {
    old.run("INSERT INTO tasks VALUES (NULL, ?, '/r', 'submit', 'completed', NULL, 't', 1, 1, NULL, '{}')", [
      id,
    ]);
    old.run("INSERT INTO proposals VALUES (?, ?, NULL, 'c', 't', NULL, '[]', '[]', '[]', '[]')", [id, state]);
  }
  const rows = [
    ["1", "APPLY", "open", PAGE, "rejected", "First"],
    ["2", "APPLY", "open", PAGE, "rejected", "Second"],
    ["3", "APPLY", "done", PAGE, "rejected", "Old"],
    ["4", "COMMIT", "asked", PAGE, "approved", null],
    ["5", "COMMIT", "asked", "host", "approved", null],
    ["6", "COMMIT", "asked", "host", "rejected", "Why?"],
  ];
  for (const [id, action, task, client, state, comment] of rows) {
    const values = [id, action, task, client, state, PAGE, comment, Date.now() + 3_600_000];
    old.run(
      "INSERT INTO approvals VALUES (NULL, ?, ?, '/r', ?, '{}', 'd', ?, ?, ?, ?, 1, 1, ?)",
      values as any,
    );
  }
  old.exec("COMMIT");
  old.close();

  const db = openDatabase(stateDir);
  onTestFinished(() => db.close());
  expect(comments.all(db).map(({ task_id, body }) => `${task_id} ${body}`)).toEqual([
    "open First",
    "open Second",
    "done Old",
    "asked Why?",
  ]);
  expect(rejections.all(db)).toMatchObject([
    { task_id: "open", action: "APPLY", comment: "Second", delivered: false },
    { task_id: "asked", action: "COMMIT", delivered: true },
  ]);
  expect(approvals.all(db).map(({ id, state }) => `${id} ${state}`)).toEqual(["5 overtaken", "6 rejected"]);
});
