import { chownSync } from "node:fs";
import { expect, test } from "vitest";
import { thisMachine } from "../../src/workspaces/detect/machine.ts";
import { createSite } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";

const WORKFLOW = ".github/workflows/ci.yml";
const ci = (...runs) =>
  JSON.stringify({ on: "pull_request", jobs: { main: { steps: runs.map((run) => ({ run })) } } });
const FILES = {
  "f.txt": "a\nb\nc\n",
  Makefile: "test:\n\tgrep -q a f.txt\nlint:\n\tgrep -q b f.txt\n",
  [WORKFLOW]: ci("make lint", "make test", "npm publish"),
};
const edit = (path, old_text, new_text) => ({ edits: [{ path, old_text, new_text }] });

test("with no profile, HEAD's CI decides the verdict, whatever the proposal makes of it", async () => {
  const gate = createSite(createRepo(FILES)).open();
  const { task_id: patch_task_id } = await gate.call("submit_controlled_patch", {
    workspace_id: "app",
    base_head: gate.repo.head(),
    edits: [...edit("f.txt", "b", "B").edits, ...edit(WORKFLOW, "make lint", "make test").edits],
  });
  const validate = () => gate.call("validate_controlled_patch", { patch_task_id });
  expect(await validate()).toMatchObject({
    status: "FAIL",
    profile: {
      source: "detected",
      steps_from: { "make lint": `${WORKFLOW}, job main` },
      left_out: [expect.stringContaining("npm publish")],
    },
  });

  const profile = { validation: [{ name: "test", argv: ["make", "test"] }] };
  const configured = await gate.call("configure_validation_profile", {
    workspace_id: "app",
    profile,
    confirmation: "CONFIGURE",
  });
  expect(configured.removed_checks).toEqual([`make lint (${WORKFLOW}, job main)`]);
  const repaired = await validate();
  expect(repaired.status).toBe("PASS");
  expect(repaired.findings).toContainEqual({
    severity: "check",
    rule: "check_removed",
    message: expect.stringContaining("make lint"),
  });
});

test("the profile follows HEAD and not the checkout, and its trial tells a wrong profile from a red base", async () => {
  const site = createSite(createRepo({ ...FILES, [WORKFLOW]: ci("make tests") }));
  const trial = async () => JSON.parse((await site.cli(["validate", "--json"])).stdout);
  site.repo.write({
    [WORKFLOW]: ci("node --test"),
    "a.test.js": 'require("node:test")("adds", () => { throw new Error("no"); });',
  });
  expect(await trial()).toMatchObject({
    diagnosis: { cause: "wrong_profile" },
    profile: { to_repair: { validation: [{ argv: ["make", "tests"] }] } },
  });
  site.repo.git("add", ".");
  site.repo.git("commit", "-m", "Test with Node");
  expect(await trial()).toMatchObject({ status: "FAIL", diagnosis: { cause: "red_base" } });
});

test("the detected commands run by name, unless the owner has named any", async () => {
  const site = createSite(createRepo(FILES));
  const gate = site.open();
  const result = await gate.call("run_command", { workspace_id: "app", command: "test" });
  expect(result).toMatchObject({ exit_code: 0 });
  site.configure({ commands: { own: ["true"] } });
  expect((await gate.call("list_workspaces", {})).workspaces[0]).toMatchObject({
    profile: "detected",
    commands: ["own"],
  });
});

test.skipIf(!thisMachine().has("initdb"))(
  "a PostgreSQL service of CI's is there for the tests, with its user and database",
  async () => {
    const db = {
      image: "postgres:16",
      env: { POSTGRES_USER: "shop", POSTGRES_DB: "orders" },
      ports: ["5433:5432"],
    };
    const step = {
      run: "psql $DB -c 'create table t (a int)'",
      env: { DB: "postgres://shop:x@db:5433/orders" },
    };
    const jobs = { main: { services: { db }, steps: [step] } };
    const site = createSite(createRepo({ [WORKFLOW]: JSON.stringify({ on: "push", jobs }) }));
    expect(JSON.parse((await site.cli(["validate", "--json"])).stdout)).toMatchObject({
      status: "PASS",
      steps: expect.arrayContaining([
        expect.objectContaining({ output_tail: expect.stringContaining("CREATE TABLE") }),
      ]),
    });
  },
);

test.skipIf(process.getuid?.() !== 0)("a repository that another user owns is called that", async () => {
  const site = createSite(createRepo(FILES));
  chownSync(site.repo.root, 65_534, 65_534);
  const [{ problem }] = (await site.open().call("list_workspaces", {})).workspaces;
  expect(problem).toMatch(/^Git will not open .*dubious ownership/);
});
