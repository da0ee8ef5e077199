import { renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import which from "which";
import { expect, test } from "vitest";
import { managedWorkspaces, profiles } from "../../../../src/base/db/workspaces.ts";
import { EDIT, nodeProfile } from "../../../support/gate.ts";
import { createRepo, scratch, writeFiles } from "../../../support/repo.ts";
import { adding, bridgeSite } from "./support.ts";

async function warnings(site) {
  const PATH = scratch();
  writeFiles(PATH, { git: { symlink: which.sync("git") } });
  const { checks } = JSON.parse((await site.cli(["doctor", "--json"], { env: { PATH } })).stdout);
  return checks
    .filter(({ name, status }) => /Bridge/.test(name) && status !== "ok")
    .map(({ message }) => message);
}

test("a bad record is reported once, stays in doctor, and stops no other", async () => {
  const site = bridgeSite();
  const good = site.proposal();
  const stale = site.proposal({ output: EDIT.replace("-b", "-x") });
  const loop = site.proposal();
  const records = [
    null,
    site.proposal({ task_id: "../../HEAD" }),
    site.proposal({ output: "I could not make that change." }),
    stale,
    site.proposal({ output: adding("../outside.txt") }),
    good,
    { ...good, output: adding("twin.txt") },
    { ...loop, parent_task_id: loop.task_id },
  ];
  site.sidecar("proposals", records);
  site.sidecar("profiles", [{ workspace_id: "app", preparation: [], validation: [] }]);
  expect(await warnings(site)).toEqual(Array(2).fill(expect.stringContaining("still to be imported")));

  const { stderr, states } = await site.start();
  expect(states).toEqual({ [good.task_id]: "proposed", [loop.task_id]: "proposed" });
  expect(stderr).toContain(`The proposal ${stale.task_id} cannot be imported: context_mismatch in f.txt`);
  const outcomes = [
    "INVALID_ARGUMENT",
    "INVALID_ARGUMENT",
    "INVALID_ARGUMENT",
    "PATCH_MALFORMED",
    "PATCH_DOES_NOT_APPLY",
    "PATCH_REJECTED",
    "ok",
    "INVALID_ARGUMENT",
    "ok",
  ];
  expect(site.outcomes()).toEqual(outcomes);
  expect(await warnings(site)).toHaveLength(7);

  site.sidecar("proposals", records);
  expect((await site.start()).stderr).toBe("");
  expect(site.outcomes()).toEqual(outcomes);

  site.sidecar("proposals", [good, { ...stale, output: EDIT }]);
  expect((await site.start()).states[stale.task_id]).toBe("proposed");
  expect(await warnings(site)).toEqual([expect.stringContaining("profile of app cannot be imported")]);
});

test("a record whose cause can pass is tried at each start, and reported once", async () => {
  const site = bridgeSite(createRepo(), { protected_paths: ["locked.txt"] });
  const [away, donor] = [createRepo(), createRepo({ "f.txt": "a\nb\nc\n", other: "" })];
  renameSync(away.root, `${away.root}-unmounted`);
  const records = [
    site.proposal({ output: adding("locked.txt") }),
    site.proposal({ base_head: donor.head() }),
    site.proposal({ workspace_root: away.root, base_head: null, output: adding("a.txt") }),
  ];
  site.sidecar("proposals", records);
  site.sidecar("workspaces", [{ id: "bound", root: away.root, allow_write: true }]);
  site.sidecar("profiles", [{ workspace_id: "bound", ...nodeProfile("1") }]);
  expect((await site.start()).stderr.match(/is not imported yet/g)).toHaveLength(5);
  expect((await site.start()).stderr).toBe("");
  expect(await warnings(site)).toHaveLength(5);

  renameSync(`${away.root}-unmounted`, away.root);
  site.repo.git("fetch", "--quiet", donor.root);
  const workspaces = [{ root: site.repo.root }, { kind: "project_root", root: dirname(away.root) }];
  site.configure({}, { workspaces });
  expect((await site.start()).stderr).toContain("Imported 5 records");
  expect(await warnings(site)).toEqual([]);
});

test("an unreadable sidecar is reported, and imported once it is repaired", async () => {
  const site = bridgeSite();
  const record = site.proposal();
  const file = site.sidecar("proposals", []);
  writeFileSync(file, '{"version": 1, "propo');
  expect((await site.start()).stderr).toContain(`The sidecar ${file} is not imported yet`);
  writeFileSync(file, JSON.stringify({ version: 2, proposals: [record] }));
  expect((await site.start()).stderr).toContain("version");
  site.sidecar("proposals", [record]);
  expect((await site.start()).states).toEqual({ [record.task_id]: "proposed" });
  expect(await warnings(site)).toEqual([]);
});

test("what was set here is not replaced, and a read-only workspace gains no permission", async () => {
  const site = bridgeSite();
  const root = join(site.repo.outside, "bound");
  site.configure(
    {},
    {
      workspaces: [
        { id: "app", root: site.repo.root },
        { kind: "project_root", root },
      ],
    },
  );
  const bound = { id: "ours", root, allow_write: false };
  const profile = { root: site.repo.root, profile: nodeProfile("ours") };
  managedWorkspaces.insert(site.db, bound);
  profiles.insert(site.db, profile);
  site.sidecar("workspaces", [{ id: "theirs", root, allow_write: true }]);
  site.sidecar("profiles", [{ workspace_id: "app", ...nodeProfile("theirs") }]);
  expect((await site.start()).stderr).toMatch(/bound already, as ours[^]*has a profile already/);
  expect([managedWorkspaces.all(site.db, ""), profiles.all(site.db, "")]).toEqual([[bound], [profile]]);
});
