import { expect, test } from "vitest";
import { nodeProfile, openGate } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";

async function pages(gate, tool, args) {
  const all = [];
  for (let offset = 0; offset !== undefined; offset = all.at(-1).next_offset) {
    all.push(await gate.call(tool, { ...args, offset }));
    expect(JSON.stringify(all.at(-1)).length).toBeLessThanOrEqual(24_000);
  }
  expect(all.length).toBeGreaterThan(1);
  return all;
}

test("a large proposal's diff, files and log are each reachable whole, in bounded results", async () => {
  const validation = nodeProfile(
    "for (let n = 0; n < 9000; n++) console.log('line', n); process.exitCode = 1",
  );
  const gate = await openGate(createRepo(), { validation });
  const files = Object.fromEntries(
    Array.from({ length: 600 }, (_, n) => [
      `some/rather/deep/folder/of/the/project/file-${n}.txt`,
      '"\\\t😀'.repeat(n ? 1 : 20_000),
    ]),
  );
  const id = await gate.propose(files);
  const report = await gate.validate(id);
  expect(JSON.stringify(report).length).toBeLessThanOrEqual(24_000);
  expect(report.steps[0].output_tail).toMatch(/line 8999\n$/);

  const text = async (view) =>
    (await pages(gate, "task_result", { task_id: id, view })).map(({ output }) => output);
  const diff = await text("result");
  expect(diff.every((page) => page.isWellFormed())).toBe(true);
  expect((await text("log")).join("").match(/^line \d+$/gm)).toHaveLength(9000);
  expect(
    (await pages(gate, "task_result", { task_id: id, view: "files" })).flatMap((page) => page.files),
  ).toHaveLength(600);

  const { changed_paths, changed_paths_omitted, warning } = await gate.call("apply_controlled_patch", {
    patch_task_id: id,
    confirmation: "APPLY",
    despite_failure: true,
  });
  expect(warning).toContain("FAIL");
  expect([changed_paths_omitted > 0, changed_paths.length + changed_paths_omitted]).toEqual([true, 600]);
  await gate.call("commit_controlled_patch", {
    patch_task_id: id,
    message: "Change",
    confirmation: "COMMIT",
    despite_failure: true,
  });
  expect(diff.join("")).toBe(gate.repo.raw("diff", "HEAD~", "HEAD").toString());
});

test("list_tasks is newest first, filters, pages and shows lineage", async () => {
  const gate = await openGate(createRepo(), { validation: nodeProfile("") });
  const parent = await gate.propose({ "docs/Guide.md": "" });
  const child = await gate.propose({ other: "" }, { parent_task_id: parent });
  const applied = await gate.submit();
  await gate.validate(applied);
  await gate.apply(applied);
  const ids = async (filter) => (await gate.call("list_tasks", filter)).tasks.map(({ task_id }) => task_id);

  expect((await pages(gate, "list_tasks", { limit: 2 })).flatMap((page) => page.tasks)).toMatchObject([
    { task_id: applied, proposal_state: "applied", verdict: "PASS" },
    { task_id: child, parent_task_id: parent },
    { task_id: parent, child_task_ids: [child] },
  ]);
  expect(await ids({ workspace_id: "app", state: "proposed" })).toEqual([child]);
  expect(await ids({ state: "superseded" })).toEqual([parent]);
  expect(await ids({ state: "failed" })).toEqual([]);
  expect(await ids({ query: "guide" })).toEqual([child, parent]);
  expect(await ids({ query: "%" })).toEqual([]);
});
