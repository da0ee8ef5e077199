import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { approvals, pendingApprovals } from "../../src/base/db/approvals.ts";
import { createSite, nodeProfile, openGate, openServer, until } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";
import { answer, entries, HUMAN } from "./support.ts";

const configuring = (script) => ({
  workspace_id: "app",
  profile: nodeProfile(script),
  confirmation: "CONFIGURE",
});

test("each of the seven actions waits for a person, and succeeds once they approve", async () => {
  const repo = createRepo();
  const other = createRepo();
  const site = createSite(repo);
  const workspaces = [
    { id: "app", root: repo.root, allow_write: true },
    { kind: "project_root", root: other.outside },
  ];
  site.configure({}, { workspaces, ...HUMAN });
  const gate = await site.connect();
  const approved = async (name, args) => {
    const { code, details } = await gate.refusal(name, args);
    expect([code, details.status]).toEqual(["APPROVAL_REQUIRED", "pending"]);
    expect((await gate.refusal(name, args)).details).toEqual(details);
    expect(pendingApprovals(site.db)).toMatchObject([{ action: args.confirmation, client: "test" }]);
    answer(site, details.request_id);
    const result = await gate.call(name, args);
    expect(approvals.first(site.db, "WHERE id = ?", details.request_id)?.state).toBe("spent");
    expect(entries(site).at(-1)).toMatchObject({ action: name, outcome: "ok", approval: "review page" });
    return result;
  };

  const patch_task_id = await gate.submit();
  await approved("apply_controlled_patch", { patch_task_id, confirmation: "APPLY" });
  await approved("revert_controlled_patch", { patch_task_id, confirmation: "REVERT" });
  expect(repo.read("f.txt")).toBe("a\nb\nc\n");
  await approved("apply_controlled_patch", { patch_task_id, confirmation: "APPLY" });
  await approved("commit_controlled_patch", { patch_task_id, message: "Raise b", confirmation: "COMMIT" });
  expect(repo.git("show", "HEAD:f.txt")).toBe("a\nB\nc");
  await approved("configure_validation_profile", configuring("1"));
  const { workspace_id } = await approved("bind_project", { project_path: other.root, confirmation: "BIND" });
  await approved("authorize_workspace_write", { workspace_id, confirmation: "AUTHORIZE" });
  const creating = { parent: other.outside, name: "fresh", confirmation: "CREATE" };
  await gate.refusal("create_project", creating);
  expect(existsSync(join(other.outside, "fresh"))).toBe(false);
  await approved("create_project", creating);
  expect(existsSync(join(other.outside, "fresh/.git"))).toBe(true);
});

test("an approval outlives its server, is spent once, and cannot be given again", async () => {
  const first = await openServer(createRepo(), HUMAN);
  const id = await first.submit();
  const { request_id } = (await first.refusedApply(id)).details;
  await first.client.close();
  answer(first, request_id);
  const gate = await first.connect();
  await gate.apply(id);
  gate.repo.git("checkout", "f.txt");

  expect((await gate.refusedApply(id)).message).toContain("earlier approval is spent");
  expect(entries(gate).at(-1)?.message).toContain("earlier approval is spent");
  expect(() => answer(gate, request_id)).toThrow("is spent");
  expect(entries(gate).at(-1)).toMatchObject({
    action: "approve",
    outcome: "INVALID_STATE_TRANSITION",
    task_id: id,
  });
  await gate.refusedApply(id);
});

test("an approval expires by the asking server's setting, and so does an unanswered request", async () => {
  const gate = await openGate(createRepo(), HUMAN, { approval_minutes: 0.001 });
  const id = await gate.submit();
  const { expires_at } = answer(gate, (await gate.refusedApply(id)).details.request_id);
  await until(() => Date.now() > expires_at);
  const again = await gate.refusedApply(id);
  expect(again.message).toContain("earlier approval has expired");

  approvals.update(gate.db, { expires_at: Date.now() - 1 }, "WHERE id = ?", again.details.request_id);
  expect(pendingApprovals(gate.db)).toEqual([]);
  expect(() => answer(gate, again.details.request_id)).toThrow("is expired");
  await gate.refusedApply(id);
});

test("an approval covers its own action and content only", async () => {
  const gate = await openGate(createRepo(), HUMAN);
  const id = await gate.submit();
  answer(gate, (await gate.refusedApply(id)).details.request_id);
  expect((await gate.refusedApply(await gate.propose({ "g.txt": "g\n" }))).code).toBe("APPROVAL_REQUIRED");
  await gate.apply(id);
  answer(gate, (await gate.refusedCommit(id, "Honest")).details.request_id);
  expect((await gate.refusedCommit(id, "Honest\n\nAnd more")).code).toBe("APPROVAL_REQUIRED");
  expect((await gate.refusedRevert(id)).code).toBe("APPROVAL_REQUIRED");
  await gate.commit(id, "Honest");
  expect(pendingApprovals(gate.db).filter(({ task_id }) => task_id === id)).toEqual([]);
});

test("an approval that was held back cannot undo a later one", async () => {
  const gate = await openGate(createRepo(), HUMAN);
  const ask = async (script) =>
    (await gate.refusal("configure_validation_profile", configuring(script))).details;
  answer(gate, (await ask("'lax'")).request_id);
  answer(gate, (await ask("'strict'")).request_id);
  await gate.call("configure_validation_profile", configuring("'strict'"));
  expect((await ask("'lax'")).status).toBe("pending");
});

test("an approval survives a refusal at an earlier gate", async () => {
  const gate = await openGate(createRepo(), HUMAN);
  const id = await gate.submit();
  answer(gate, (await gate.refusedApply(id)).details.request_id);
  gate.repo.write({ "f.txt": "mine\n" });
  expect((await gate.refusedApply(id)).code).toBe("WORKTREE_DIRTY");
  gate.repo.git("checkout", "f.txt");
  expect((await gate.apply(id)).applied).toBe(true);
});

test("the model gets a rejection's comment once, and nothing that it is given grants approval", async () => {
  const gate = await openServer(createRepo(), HUMAN);
  const id = await gate.submit();
  const { details } = await gate.refusedApply(id);
  expect(Object.keys(details)).toEqual(["request_id", "status"]);
  const applying = { patch_task_id: id, confirmation: "APPLY" };
  for (const args of [
    { ...applying, ...details },
    { ...applying, confirmation: details.request_id },
  ])
    await gate.refusal("apply_controlled_patch", args);
  const { tools } = await (await gate.connect()).client.listTools();
  expect(JSON.stringify(tools.map(({ name, inputSchema }) => [name, inputSchema]))).not.toMatch(
    /"\w*(approv|request_id)\w*"/,
  );

  answer(gate, details.request_id, "rejected", `Keep b lower case. ${"x".repeat(30_000)}`);
  const rejected = await gate.refusedApply(id);
  expect(rejected.details).toMatchObject({
    status: "rejected",
    comment: expect.stringMatching(/^Keep b lower/),
  });
  expect(JSON.stringify(rejected).length).toBeLessThan(24_000);
  expect((await gate.refusedApply(id)).details.status).toBe("pending");
});

test("the queue is bounded in length and in the size of a request", async () => {
  const gate = await openGate(createRepo(), HUMAN);
  for (let count = 0; count < 105; count++)
    await gate.attempt("configure_validation_profile", configuring(`${count}`));
  expect(approvals.all(gate.db, "")).toHaveLength(100);
  expect(JSON.stringify(pendingApprovals(gate.db).at(-1)?.content)).toContain('"104"');
  const huge = configuring("x".repeat(50_000));
  expect((await gate.refusal("configure_validation_profile", huge)).code).toBe("LIMIT_EXCEEDED");
});
