import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createSite, EDIT } from "../../support/gate.ts";
import { createRepo, repoAt } from "../../support/repo.ts";

async function belowProjectRoot(policy = {}) {
  const site = createSite();
  site.configure({}, { workspaces: [{ kind: "project_root", root: site.repo.outside, ...policy }] });
  return site.open();
}

const bind = (project_path) => ["bind_project", { project_path, confirmation: "BIND" }] as const;
const create = (parent, name) => ["create_project", { parent, name, confirmation: "CREATE" }] as const;
const authorize = (workspace_id) =>
  ["authorize_workspace_write", { workspace_id, confirmation: "AUTHORIZE" }] as const;

test("a bound workspace starts read-only, takes its root's policy, and survives a restart", async () => {
  const gate = await belowProjectRoot({ allow_unrelated_changes: true });
  const { root } = gate.repo;
  const bound = await gate.call(...bind(`${root}/`));
  const { workspace_id } = bound;
  expect(bound).toEqual({ workspace_id, root, allow_write: false, source: "managed" });
  expect(await gate.call(...bind(root))).toEqual(bound);
  const id = await gate.submit({ workspace_id, diff: EDIT });
  expect((await gate.refusedApply(id)).hint).toContain("AUTHORIZE");
  expect(await gate.call(...authorize(workspace_id))).toEqual({ workspace_id, allow_write: true });

  const restarted = gate.open();
  const { workspaces } = await restarted.call("list_workspaces");
  expect(workspaces).toMatchObject([
    { workspace_id, head: gate.repo.head(), allow_write: true, allow_unrelated_changes: true },
  ]);
  await restarted.apply(id);

  gate.configure({}, { workspaces: [] });
  expect((await gate.open().refusedCommit(id)).code).toBe("UNKNOWN_TASK");
});

test("containment is judged on real paths", async () => {
  const gate = await belowProjectRoot();
  const { outside } = gate.repo;
  const stranger = createRepo();
  symlinkSync(stranger.outside, join(outside, "link"));
  const escapes = [stranger.root, join(outside, "link/app"), `${outside}/../x`, `${outside}-sibling`, "app"];
  for (const path of escapes) {
    expect((await gate.refusal(...bind(path))).code, path).toBe("WORKSPACE_BOUNDARY_VIOLATION");
    expect((await gate.refusal(...create(path, "new"))).code, path).toBe("WORKSPACE_BOUNDARY_VIOLATION");
  }
  mkdirSync(join(outside, "plain"));
  expect((await gate.refusal(...bind(join(outside, "plain")))).code).toBe("WORKSPACE_PRECONDITION_FAILED");
});

test("a created project is an unborn repository, and never replaces anything", async () => {
  const gate = await belowProjectRoot();
  const { outside } = gate.repo;
  for (const name of ["..", "a/b", ".git", "a\\b"]) {
    expect((await gate.refusal(...create(outside, name))).code, name).toBe("INVALID_ARGUMENT");
  }
  expect((await gate.refusal(...create(outside, "app"))).code).toBe("WORKSPACE_PRECONDITION_FAILED");
  expect(
    (await gate.refusal("create_project", { parent: outside, name: "new", confirmation: "yes" })).code,
  ).toBe("CONFIRMATION_REQUIRED");
  expect(existsSync(join(outside, "new"))).toBe(false);

  const created = await gate.call(...create(outside, "new"));
  expect(created).toMatchObject({
    root: join(outside, "new"),
    allow_write: false,
    git: { initialized: true, head: "unborn" },
  });
  expect(repoAt(created.root).git("rev-parse", "--show-toplevel")).toBe(created.root);
});

test("serve REPO needs no configuration, and only the owner can make it writable", async () => {
  const site = createSite();
  const serve = (...flags) =>
    site.connect({ args: ["serve", site.repo.root, ...flags], env: { PATCHGATE_CONFIG: "" } });
  const readOnly = await serve();
  const id = await readOnly.submit();
  expect((await readOnly.refusal(...authorize("app"))).code).toBe("WRITE_NOT_AUTHORIZED");
  expect((await readOnly.refusedApply(id)).code).toBe("WRITE_NOT_AUTHORIZED");
  await (await serve("--allow-write")).apply(id);
});
