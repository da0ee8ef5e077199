import { randomUUID } from "node:crypto";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { nodeProfile } from "../../../support/gate.ts";
import { createRepo } from "../../../support/repo.ts";
import { adding, bridgeSite } from "./support.ts";

test("a configuration and its three sidecars work as they are, and are left as they are", async () => {
  const site = bridgeSite();
  const { repo, configFile } = site;
  const [managed, readOnly] = [createRepo(null), createRepo()];
  const [managedId, readOnlyId] = [randomUUID(), randomUUID()];
  const roots = [managed, readOnly].map(({ outside }) => ({ kind: "project_root", root: outside }));
  writeFileSync(
    configFile,
    `\uFEFF${JSON.stringify([{ id: "app", root: repo.root, allow_write: true }, ...roots])}`,
  );
  const parent = site.proposal({ source: undefined, executor: "dsh", output: adding("first.txt") });
  const child = site.proposal({ source: undefined, executor: "codex", parent_task_id: parent.task_id });
  const unborn = site.proposal({
    workspace_id: managedId,
    workspace_root: managed.root,
    base_head: null,
    unborn: true,
    output: adding("a.txt"),
  });
  const profile = (script) => ({ workspace_id: "app", ...nodeProfile(script), total_timeout_seconds: 90 });
  const files = [
    site.sidecar("workspaces", [
      { id: managedId, root: managed.root, allow_write: true },
      { id: readOnlyId, root: readOnly.root },
    ]),
    site.sidecar("profiles", [profile("process.exit(1)"), profile("1")]),
    site.sidecar("proposals", [child, parent, unborn]),
  ];
  const snapshot = () => files.map((file) => [readFileSync(file, "utf8"), statSync(file).mtimeMs]);
  const before = [snapshot(), repo.fingerprint()];

  const gate = await site.connect({ args: [configFile] });
  expect(await gate.result(child.task_id)).toMatchObject({
    state: "completed",
    proposal_state: "proposed",
    kind: "refine",
    parent_task_id: parent.task_id,
    files: [{ path: "f.txt" }],
  });
  expect([snapshot(), repo.fingerprint()]).toEqual(before);
  expect((await gate.call("list_workspaces")).workspaces).toMatchObject([
    { workspace_id: "app", profile: "chat" },
    { workspace_id: managedId, source: "managed", allow_write: true },
    { workspace_id: readOnlyId, source: "managed", allow_write: false },
  ]);
  expect(await gate.validate(child.task_id)).toMatchObject({ status: "PASS" });
  for (const { task_id } of [child, unborn]) {
    await gate.apply(task_id);
    await gate.commit(task_id);
  }
  expect([repo.git("show", "HEAD:f.txt"), managed.git("show", "HEAD:a.txt")]).toEqual(["a\nB\nc", "new"]);
  expect(snapshot()).toEqual(before[0]);
});

test("what was pruned or changed here does not come back, while a record that is new is imported", async () => {
  const site = bridgeSite();
  const [old, later] = [site.proposal(), site.proposal()];
  site.sidecar("proposals", [old]);
  expect((await site.start()).stderr).toContain("Imported 1 record from");
  site.db.run("DELETE FROM tasks");
  expect(await site.start()).toEqual({ stderr: "", states: {} });
  site.sidecar("proposals", [old, later]);
  expect((await site.start()).states).toEqual({ [later.task_id]: "proposed" });
});
