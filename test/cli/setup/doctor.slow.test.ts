import * as fs from "node:fs";
import { join } from "node:path";
import which from "which";
import { expect, test } from "vitest";
import { databaseFile } from "../../../src/base/db/database.ts";
import { journal } from "../../../src/base/db/journal.ts";
import { createSite, nodeProfile } from "../../support/gate.ts";
import { createRepo, scratch, writeFiles } from "../../support/repo.ts";

const script = (line) => ({ text: `#!/bin/sh\n${line}\n`, executable: true });

/** Runs with a PATH that holds only `programs`, so that nothing installed on this machine shows. */
async function doctor(site, programs: any = { git: { symlink: which.sync("git") } }, env = {}) {
  const PATH = scratch();
  writeFiles(PATH, programs);
  const before = site.repo.fingerprint();
  const { stdout, code } = await site.cli(["doctor", "--json"], { env: { PATH, ...env } });
  expect(site.repo.fingerprint()).toEqual(before);
  const { ok, checks } = JSON.parse(stdout);
  expect(code).toBe(ok ? 0 : 1);
  for (const { status, fix } of checks) expect(fix === undefined).toBe(status === "ok");
  const failures = checks.filter(({ status }) => status === "fail").map(({ name }) => name);
  expect(ok).toBe(failures.length === 0);
  // This PATH has no bubblewrap, which has a test of its own.
  return {
    failures: failures.filter((name) => name !== "sandbox"),
    ...Object.fromEntries(checks.map((check) => [check.name, check])),
  };
}

test("a sound set-up passes, though agents are absent, and no agent is started nor state created", async () => {
  const site = createSite(createRepo(), { validation: nodeProfile("1") });
  const mark = join(scratch(), "started");
  expect(
    await doctor(site, { git: { symlink: which.sync("git") }, codex: script(`: > ${mark}`) }),
  ).toMatchObject({
    failures: [],
    "workspace app": { status: "ok" },
    "git identity in app": { message: "Test <test@example.invalid>" },
    "profile of app": { status: "ok" },
    "executor codex": { status: "ok" },
    "executor claude": { status: "absent" },
  });
  expect([fs.existsSync(mark), fs.existsSync(site.stateDir)]).toEqual([false, false]);
});

test("a fix names the command that the refusal gives", async () => {
  const site = createSite(createRepo());
  site.configure({}, { workspaces: [{ id: "plain", root: scratch() }] });
  expect((await doctor(site))["workspace plain"].fix).toMatch(/Run `git -C \S+ init`/);
});

test("each fault of a configuration that loads is a failure of its own", async () => {
  const repo = createRepo({ "src/a": "" });
  repo.git("config", "user.name", "");
  const site = createSite(repo);
  const workspaces = [
    {
      root: repo.root,
      allow_write: true,
      validation: { validation: [{ name: "t", argv: ["cargo", "test"] }] },
    },
    { root: repo.path("src") },
    { root: "/nowhere/gone" },
    { id: "strict", root: createRepo().root, require_pass: true },
    { kind: "project_root", root: "/nowhere" },
  ];
  const executors = { mine: { type: "command", argv: ["my-agent"] } };
  site.configure({}, { workspaces, executors, executor_order: ["codx"] });
  expect((await doctor(site)).failures).toEqual([
    "project root",
    "git identity in app",
    "profile of app",
    "workspace src",
    "workspace gone",
    "profile of strict",
    "executor mine",
    "executor_order",
  ]);
});

test.runIf(process.platform === "linux")("a missing sandbox fails only where it is required", async () => {
  const site = createSite(createRepo(), { sandbox: "auto" }, { sandbox: "auto" });
  expect((await doctor(site)).sandbox).toMatchObject({
    status: "warn",
    fix: expect.stringContaining("bubblewrap"),
  });
  site.configure({ sandbox: "required" });
  expect((await doctor(site)).sandbox.status).toBe("fail");
});

test("git must be there and new enough", async () => {
  const site = createSite();
  expect((await doctor(site, {})).failures).toEqual(["git"]);
  const old = await doctor(site, { git: script("echo git version 2.9.5") });
  expect(old.git).toMatchObject({ status: "fail", fix: "Install git 2.39 or later." });
});

test("it runs to the end with a broken database and a broken configuration, and alters neither", async () => {
  const site = createSite();
  writeFiles(site.stateDir, {
    "patchgate.db": "not a database, though long enough to have a header".repeat(9),
  });
  const before = fs.readFileSync(databaseFile(site.stateDir));
  expect(await doctor(site)).toMatchObject({ failures: ["state"], "workspace app": { status: "ok" } });
  site.configure({ approval: "yes" });
  expect(await doctor(site)).toMatchObject({
    failures: ["configuration", "state"],
    configuration: { message: expect.stringContaining("workspaces[0].approval") },
    "executor codex": { status: "absent" },
  });
  expect(fs.readFileSync(databaseFile(site.stateDir))).toEqual(before);
});

test("damage deep in the database is found, and so is a state directory that is a file", async () => {
  const site = createSite();
  const PATCHGATE_STATE_DIR = scratch();
  site.db.exec(`VACUUM INTO '${databaseFile(PATCHGATE_STATE_DIR)}'`);
  const bytes = fs.readFileSync(databaseFile(PATCHGATE_STATE_DIR));
  const [{ rootpage }]: any = site.db.all("SELECT rootpage FROM sqlite_schema WHERE name = 'ledger'");
  fs.writeFileSync(
    databaseFile(PATCHGATE_STATE_DIR),
    bytes.fill(0xff, (rootpage - 1) * 4096, rootpage * 4096),
  );
  expect((await doctor(site, undefined, { PATCHGATE_STATE_DIR })).state.message).toContain("damaged");
  const onFile = await doctor(site, undefined, { PATCHGATE_STATE_DIR: join(site.configFile, "state") });
  expect(onFile.state.message).toContain("is not a folder");
});

test("an interrupted write is reported and left alone", async () => {
  const site = createSite();
  const intent = {
    action: "APPLY",
    task_id: "t",
    token: "a",
    git_dir: "",
    head: null,
    staged: false,
    swaps: [],
    folders: [],
    done: false,
  };
  journal.put(site.db, { root: site.repo.root, owner: null, intent } as any);
  expect((await doctor(site)).journal).toMatchObject({ status: "warn" });
  expect(journal.all(site.db, "")).toHaveLength(1);
});
