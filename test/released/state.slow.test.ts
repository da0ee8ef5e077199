import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROGRAM } from "../support/gate.ts";
import { onStage } from "./stage.ts";
import { fixtureOf, unpackState } from "./state-archive.ts";

test.each([1, 5])(
  "what the release with schema %i left in a crash opens whole, and its work carries on",
  (version) =>
    onStage(PROGRAM, async (stage) => {
      const archive = JSON.parse(readFileSync(fixtureOf(version), "utf8"));
      const { ids } = archive;
      unpackState(archive, stage.folder);
      const read = (path) => readFileSync(join(stage.folder, path), "utf8");
      expect([read("app/docs/g.txt"), read("app/f.txt")]).toEqual(["half\n", "a\nb\nc\n"]);
      const server = await stage.connect();

      // The interrupted APPLY is undone, and leaves nothing behind.
      expect(await server.result(ids.interrupted)).toMatchObject({
        proposal_state: "proposed",
        recovered: [expect.any(String)],
      });
      expect(stage.git("app", "status", "--porcelain", "--ignored")).toBe("");
      expect(existsSync(join(stage.folder, "app/new"))).toBe(false);

      await expectTasks(server, archive);
      await expectWorkspaces(stage, server, archive);
      await expectApprovals(stage, server, ids);
      if (version >= 5) await expectReviews(stage, server, ids);
      await expectWorkToCarryOn(stage, server, ids);
    }),
);

async function expectTasks(server, archive) {
  const { ids } = archive;
  const tasks: any[] = [];
  for (let offset = 0; offset !== undefined;) {
    const page = await server.call("list_tasks", { limit: 50, offset });
    tasks.push(...page.tasks);
    offset = page.next_offset;
  }
  expect(tasks.map(({ task_id }) => task_id).sort()).toEqual(
    archive["table tasks"].map(({ id }) => id).sort(),
  );
  const expected = {
    committed: { proposal_state: "committed", commit_sha: expect.stringMatching(/^\w{40}$/) },
    applied: { proposal_state: "applied" },
    reverted: { proposal_state: "reverted" },
    discarded: { proposal_state: "discarded" },
    passed: { proposal_state: "proposed", validation: { status: "PASS" } },
    failed: { parent_task_id: ids.passed, validation: { status: "FAIL" } },
    crashed: { state: "failed", error: { code: "EXECUTOR_FAILED" } },
    waiting: { state: "waiting_for_supervisor_review", review_output: "It has three lines." },
    accepted: { state: "completed", output: "It has three lines." },
    job: { ready: true, exit_code: 0, output: expect.stringContaining("hello") },
    running: { ready: true, error: { code: "EXECUTOR_FAILED" } },
    generating: { state: "failed", error: { code: "EXECUTOR_FAILED" } },
    validating: { validation: { status: "INCOMPLETE" } },
    // Its runner died too. Whether it is run or given up, it must not wait for ever.
    queued: { ready: true },
  };
  for (const [name, fields] of Object.entries(expected))
    expect(await server.result(ids[name]), name).toMatchObject(fields);
  for (const { task_id, patch } of archive["table diffs"])
    expect((await server.result(task_id)).output).toBe(patch.blob);
  expect((await server.result(ids.passed, { view: "log" })).output).toContain("checked");
}

/** The workspace, permission and profile that came from chat, and the applied proposal there. */
async function expectWorkspaces(stage, server, archive) {
  const { ids } = archive;
  const [{ id }] = archive["table managed_workspaces"];
  const { workspaces } = await server.call("list_workspaces");
  expect(workspaces).toContainEqual(expect.objectContaining({ workspace_id: id, allow_write: true }));
  expect(await server.validate(ids.applied)).toMatchObject({ status: "PASS" });
  expect(await server.write("REVERT", ids.applied)).toMatchObject({ reverted: true });
  expect(stage.git("projects/other", "status", "--porcelain")).toBe("");
}

async function expectApprovals(stage, server, ids) {
  const json = async (...args) => JSON.parse((await stage.cli([...args, "--json"])).stdout);
  expect((await json("approve")).requests).toMatchObject([{ task_id: ids.pending, status: "pending" }]);
  expect((await server.write("APPLY", ids.pending)).error).toMatchObject({ details: { status: "pending" } });
  expect((await server.write("APPLY", ids.rejected)).error).toMatchObject({
    details: { status: "rejected", comment: "Not this." },
  });
  expect(await server.write("APPLY", ids.approved)).toMatchObject({ applied: true });
  const { entries } = await json("log", ids.committed);
  expect(entries.map(({ action }) => action).sort()).toEqual(
    ["apply", "commit", "submit"].map((verb) => `${verb}_controlled_patch`),
  );
}

/** What `review-scenes.ts` stored, and the workspace that `init` wrote into the configuration. */
async function expectReviews(stage, server, ids) {
  const expected = {
    landed: { proposal_state: "committed" },
    on_branch: { proposal_state: "committed", branch: "aside" },
    after_landed: { proposal_state: "proposed", base_head: stage.head("stack") },
    rebased: {
      parent_task_id: ids.behind,
      comments: [{ body: "Follows the rebase" }],
      base_head: stage.head("stack"),
    },
    after_rebased: { parent_task_id: ids.rebased, title: "Fall behind" },
    second: { validation: { status: "PASS" } },
    third: { parent_task_id: ids.second },
    first: { comments: [{ body: "Still open", path: "chain.txt", line: 1 }] },
    fork: { parent_task_id: ids.first },
    sent_back: { rejection: { comment: "Try again." } },
    kept: { files: [{ path: "wanted.txt" }] },
    refined: { parent_task_id: ids.kept, proposal_state: "proposed" },
    job_proposal: { proposal_state: "proposed", exit_code: 0, files: [{ path: "job.txt" }] },
    job_failed: { exit_code: 4, output: "no\n" },
    command: { exit_code: 0, output: "hello\n" },
    trial: { kind: "validation", validation: { status: "PASS" } },
    in_checkout: { proposal_state: "applied" },
    on_snapshot: { uncommitted: expect.arrayContaining([expect.objectContaining({ path: "docs/g.txt" })]) },
  };
  for (const [name, fields] of Object.entries(expected))
    expect(await server.result(ids[name]), name).toMatchObject(fields);
  const changes = [
    ["first", "second", "third", "fork"],
    ["behind", "rebased", "after_rebased"],
    ["whole", "kept", "refined"],
    ["in_checkout", "after_applied"],
    ["landed"],
    ["after_landed"],
  ];
  for (const names of changes) {
    const { change_id } = await server.result(ids[names[0]]);
    for (const [index, name] of names.entries())
      expect(await server.result(ids[name]), name).toMatchObject({ change_id, revision: index + 1 });
    expect((await server.result(change_id)).task_id).toBe(ids[names.at(-1)!]);
  }
  expect((await server.result(ids.trial, { view: "log" })).output).toContain("checked");
  const { drafts, comments } = await (
    await (await stage.review()).request(`/api/task?q=${ids.third}`)
  ).json();
  expect(comments.map(({ body }) => body)).toEqual(["Still open", "Settled"]);
  expect(drafts).toEqual({ message: "Half a thought" });
  const { workspaces } = await server.call("list_workspaces");
  expect(workspaces).toContainEqual(expect.objectContaining({ workspace_id: "by-init", allow_write: true }));

  stage.git("stack", "restore", "docs/g.txt");
  expect(await server.write("APPLY", ids.after_applied)).toMatchObject({ applied: true });
  expect(await server.write("COMMIT", ids.after_applied, { message: "On" })).toMatchObject({
    committed: true,
  });
  expect(stage.git("stack", "show", "HEAD:checkout.txt")).toBe("applied\nmore");
}

async function expectWorkToCarryOn(stage, server, ids) {
  await server.call("control_task", {
    task_id: ids.waiting,
    action: "continue",
    instruction: "QUESTION again",
  });
  expect(await server.result(ids.waiting)).toMatchObject({ state: "waiting_for_supervisor_review" });
  expect(await server.call("rebase_controlled_patch", { patch_task_id: ids.stale })).toMatchObject({
    base_head: stage.head(),
  });
  expect(await server.validate(ids.passed)).toMatchObject({ status: "PASS" });
  expect(await server.write("APPLY", ids.interrupted)).toMatchObject({ applied: true });
  expect(await server.write("COMMIT", ids.interrupted, { message: "Carry on" })).toMatchObject({
    committed: true,
  });
  expect(stage.git("app", "show", "HEAD:new/n.txt")).toBe("half");
  expect(await stage.cli(["gc"])).toMatchObject({ code: 0 });
  expect((await server.result(ids.generated)).output).toContain("+written");
}
