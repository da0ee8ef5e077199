import { expect, test } from "vitest";
import { runs } from "../../../src/base/db/runs.ts";
import { insertTask } from "../../../src/base/db/tasks.ts";
import { createSite, EDIT, nodeProfile, openGate, until } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { startReview } from "./support.ts";

test("every repository with tasks is listed, and written to only where the terminal would", async () => {
  const site = createSite(createRepo(), { allow_write: false });
  const [stoodIn, elsewhere] = [createRepo(), createRepo()];
  const submit = async ({ root }) =>
    JSON.parse((await site.cli(["submit", "--json"], { input: EDIT, cwd: root })).stdout).task_id;
  const ids = await Promise.all([site.repo, stoodIn, elsewhere].map(submit));
  const review = await startReview(site, { cwd: stoodIn.root });

  const { tasks } = await review.read("inbox");
  expect(ids.map((id) => tasks.find(({ task_id }) => task_id === id).workspace_name)).toEqual([
    "app",
    "app-2",
    "app-3",
  ]);
  const reasons = await Promise.all(ids.map(async (id) => (await review.read("task", id)).read_only));
  expect(reasons).toEqual([
    expect.stringContaining("allow_write"),
    undefined,
    expect.stringContaining("Run `patchgate review` to write to it"),
  ]);
  const apply = async (id) =>
    (await review.send("apply_controlled_patch", { patch_task_id: id, confirmation: "APPLY" })).error?.code;
  expect(await Promise.all(ids.map(apply))).toEqual([
    "WRITE_NOT_AUTHORIZED",
    undefined,
    "WRITE_NOT_AUTHORIZED",
  ]);

  const inNoRepository = await startReview(site, { cwd: site.home });
  expect((await inNoRepository.read("inbox")).tasks).toHaveLength(3);
});

test("open work and requests outlast a long history, and a revised proposal stops waiting", async () => {
  const gate = await openGate(createRepo(), { approval: "human" });
  const asked = await gate.submit();
  await gate.refusedApply(asked);
  const parent = await gate.propose({ "a.txt": "1\n" });
  const child = await gate.propose({ "b.txt": "2\n" }, { parent_task_id: parent });
  for (let number = 0; number < 80; number++) {
    insertTask(gate.db, {
      id: `old-${number}`,
      root: gate.repo.root,
      kind: "job",
      state: "completed",
      title: `job ${number}.`,
    });
  }
  const review = await startReview(gate);

  const { tasks, more } = await review.read("inbox");
  expect(
    tasks.filter(({ group }) => group === "waiting").map(({ task_id, asks }) => [task_id, asks]),
  ).toEqual([
    [asked, "APPLY"],
    [child, undefined],
  ]);
  expect(more).toBe(true);
  expect((await review.read("inbox", "job 73.")).tasks.map(({ task_id }) => task_id)).toEqual([
    asked,
    "old-73",
  ]);
});

test("what changed since the parent leaves out what the parent did", async () => {
  const gate = await openGate();
  const parent = await gate.propose({ "a.txt": "1\n", "b.txt": "1\n" });
  const child = await gate.submit({
    diff: "--- a/b.txt\n+++ b/b.txt\n@@ -1 +1 @@\n-1\n+2\n",
    parent_task_id: parent,
  });
  const review = await startReview(gate);
  expect((await review.read("changes", child)).files.map(({ path }) => path)).toEqual(["a.txt", "b.txt"]);
  expect((await review.read("changes-since-parent", child)).files).toEqual([
    {
      path: "b.txt",
      status: "modified",
      additions: 1,
      deletions: 1,
      patch: expect.stringMatching(/\n-1\n\+2\n$/),
    },
  ]);
  expect((await review.read("task", parent)).lineage.map(({ task_id }) => task_id)).toEqual([parent, child]);
});

test("each rerun is a new run", async () => {
  const gate = await openGate(createRepo(), { validation: nodeProfile("") });
  const id = await gate.submit();
  const review = await startReview(gate);
  for (const rerun of [false, true, true]) {
    await review.send("validate_controlled_patch", { patch_task_id: id, wait_seconds: 0, rerun });
    await until(async () => (await review.read("task", id)).proposal.validation.ready);
  }
  expect(runs.all(gate.db, "WHERE kind = 'validation'")).toHaveLength(3);
});
