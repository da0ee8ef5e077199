import { readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repositoryHome } from "../../../src/base/git/private-store.ts";
import { databaseFile } from "../../../src/base/db/database.ts";
import { createSite, EDIT, openGate } from "../../support/gate.ts";
import { fingerprint, writeFiles } from "../../support/repo.ts";

test("the state directory is private", async () => {
  const gate = await openGate();
  await gate.submit();
  expect(statSync(gate.stateDir).mode & 0o777).toBe(0o700);
});

test("a damaged database is named and left as it is, and the same server works once it is moved aside", async () => {
  const site = createSite();
  const file = databaseFile(site.stateDir);
  writeFiles(site.stateDir, { "patchgate.db": "not a database ".repeat(500) });
  const gate = await site.connect();
  const error = await gate.refusedSubmit(EDIT);
  expect([error.message, error.hint]).toEqual([
    expect.stringContaining(`${file} is damaged`),
    expect.stringContaining("aside"),
  ]);
  expect(readFileSync(file, "utf8")).toBe("not a database ".repeat(500));
  renameSync(file, `${file}.damaged`);
  await gate.submit();
});

test("a database from a newer version is refused unchanged", async () => {
  const site = createSite();
  site.db.run("PRAGMA user_version = 99");
  const before = readFileSync(databaseFile(site.stateDir));
  const { code, stderr } = await site.cli(["submit"], { input: EDIT });
  expect([code, stderr]).toEqual([1, expect.stringContaining("newer Patchgate (schema 99")]);
  expect(readFileSync(databaseFile(site.stateDir)).equals(before)).toBe(true);
});

test("a damaged private store says how to go on, and that way works", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  const home = repositoryHome(gate.stateDir, gate.repo.root);
  writeFileSync(join(home, "store.git", "HEAD"), "garbage");
  const before = fingerprint(home);
  expect((await gate.refusedSubmit(EDIT)).hint).toContain(`move ${home} aside`);
  expect(fingerprint(home)).toEqual(before);

  renameSync(home, `${home}.damaged`);
  expect((await gate.refusedApply(id)).hint).toContain("submit the diff again");
  await gate.apply(await gate.submit((await gate.result(id)).output));
});
