import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { changeOf } from "../../../src/base/db/changes.ts";
import { connect } from "../../../src/base/db/connection.ts";
import { databaseFile, openDatabase } from "../../../src/base/db/database.ts";
import { footprints } from "../../../src/base/db/footprints.ts";
import { findProposal } from "../../../src/base/db/proposals.ts";
import { MIGRATIONS } from "../../../src/base/db/schema.ts";
import { scratch } from "../../support/repo.ts";

const snapshot = (mixed) => JSON.stringify({ commit: "s", tree: "t", files: [], mixed });

/** In the order in which they were made. A round of an agent's loop is saved before the task that it belongs to. */
const STORED: Record<string, any> = {
  first: { state: "committed", subject: "Old" },
  second: { parent: "first", superseded_by: "moved" },
  moved: { parent: "second", kind: "rebase", base: "b2" },
  third: { parent: "moved", base: "b2", subject: "New" },
  unwanted: { parent: "third", base: "b2", state: "discarded" },
  stacked: { parent: "first", base: "b2" },
  orphan: { parent: "pruned" },
  touched: { state: "applied", snapshot: snapshot([{ path: "f", oid: "o" }]) },
  untouched: { state: "applied", snapshot: snapshot([]) },
};

test("stored chains of parents become changes", () => {
  const stateDir = join(scratch(), "state");
  mkdirSync(stateDir);
  const old = connect(databaseFile(stateDir));
  old.exec(`BEGIN; ${MIGRATIONS.slice(0, 5).join("")} PRAGMA user_version = 5;`);
  for (const [id, { kind = "submit", parent = null, subject }] of Object.entries(STORED).toReversed()) {
    const values = [id, kind, parent, JSON.stringify({ subject })];
    old.run("INSERT INTO tasks VALUES (NULL, ?, '/r', ?, 'completed', ?, 't', 1, 1, NULL, ?)", values);
  }
  for (const [id, { state = "proposed", base = "b1", ...more }] of Object.entries(STORED)) {
    const values = [id, state, base, more.snapshot ?? null, more.superseded_by ?? null];
    old.run(
      "INSERT INTO proposals VALUES (?, ?, ?, 'c', 't', NULL, '[]', '[]', '[]', '[]', ?, NULL, ?)",
      values,
    );
    if (state === "applied") old.run("INSERT INTO footprints VALUES (?, '[]', '[]')", [id]);
  }
  old.exec("INSERT INTO drafts VALUES ('second', 'message', 'Typed'); COMMIT");
  old.close();

  const db = openDatabase(stateDir);
  onTestFinished(() => db.close());
  const read = (id) => findProposal(db, id)!;
  const { change_id } = read("first");
  expect(change_id).toMatch(/^\w{8}(-\w{4}){3}-\w{12}$/);
  expect(
    Object.keys(STORED)
      .map(read)
      .map((one) => [one.change_id === change_id, one.revision, one.includes, one.superseded_by, one.state]),
  ).toEqual([
    [true, 1, [1], null, "committed"],
    [true, 2, [1, 2], "third", "proposed"],
    [true, 3, [2], "third", "proposed"],
    [true, 4, [2, 4], null, "proposed"],
    [true, 5, [2, 4, 5], null, "discarded"],
    [false, 1, [1], null, "proposed"],
    [false, 1, [1], null, "proposed"],
    // REVERT would remove the lines of the owner's that its patch holds.
    [false, 1, [1], null, "proposed"],
    [false, 1, [1], null, "applied"],
  ]);
  expect(changeOf(db, { change_id })).toMatchObject({ current_id: "third", title: "New", message: "Typed" });
  expect(changeOf(db, read("stacked"))).toMatchObject({ stacked_on: change_id, title: null });
  expect(footprints.all(db)).toMatchObject([{ task_id: "untouched" }]);
});
