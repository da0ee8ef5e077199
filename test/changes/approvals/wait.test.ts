import { expect, test } from "vitest";
import { pendingApprovals } from "../../../src/base/db/approvals.ts";
import { callOperation } from "../../../src/operations/call.ts";
import { closeEngine } from "../../../src/operations/engine.ts";
import { until } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { openBoth } from "./support.ts";

async function proposed() {
  const gate = openBoth(createRepo(), { approval: "human" });
  const id = await gate.propose({ "f.txt": "a\nB\nc\n", "g.txt": "g\n" }, { title: "Shout" });
  const args = (word, wait_seconds = 40) => ({ patch_task_id: id, confirmation: word, wait_seconds });
  const awaited = () => pendingApprovals(gate.db).find(({ awaited_until }) => awaited_until > Date.now());
  /** Makes the call, and lets the person act once it waits. */
  async function meanwhile(word, act) {
    const call = gate.attempt(`${word.toLowerCase()}_controlled_patch`, args(word));
    await until(awaited);
    await act(awaited()?.id);
    return call;
  }
  return { ...gate, id, args, awaited, meanwhile };
}

test("each write waits for the person, and then acts", async () => {
  const { page, id, meanwhile, repo, refusedApply } = await proposed();
  expect((await refusedApply(id)).hint).toContain(`"${id}", wait_seconds 40 to wait for their answer`);
  const approve = async (request) => {
    expect(await page.read("request", request)).toMatchObject({ awaited: true });
    await page.approve(request);
  };
  expect(await meanwhile("APPLY", approve)).toMatchObject({ applied: true });
  expect(await meanwhile("REVERT", approve)).toMatchObject({ reverted: true });
  expect(await meanwhile("APPLY", () => page.write("apply", id))).toMatchObject({ applied: true });
  expect(await meanwhile("COMMIT", approve)).toMatchObject({ committed: true });
  expect(repo.git("log", "-1", "--format=%B")).toBe("Shout");
});

test("a rejection brings the comments, even if the checkout is dirty by then", async () => {
  const { page, id, meanwhile, repo } = await proposed();
  const { error } = await meanwhile("APPLY", async (request) => {
    await page.send("add_comment", { patch_task_id: id, body: "Lower case", path: "f.txt", line: 2 });
    repo.write({ "f.txt": "mine\n" });
    await page.reject(request, "See above");
  });
  expect(error.details).toMatchObject({
    status: "rejected",
    comments: [{ body: "Lower case", path: "f.txt", line: 2 }, { body: "See above" }],
  });
});

test("a wait names the part that the person kept, and asks no more", async () => {
  const { page, id, meanwhile, db } = await proposed();
  let kept;
  const { error } = await meanwhile("APPLY", async () => {
    kept = await page.send("keep_part", { patch_task_id: id, without: [{ path: "g.txt" }] });
  });
  expect(error.details.successor).toBe(kept.task_id);
  expect(pendingApprovals(db)).toEqual([]);
});

test("a wait that runs out or is cancelled leaves the request waiting, and writes nothing", async () => {
  const { page, id, args, awaited, refusal, engine, repo } = await proposed();
  await page.send("add_comment", { patch_task_id: id, body: "Still reading" });
  expect((await refusal("apply_controlled_patch", args("APPLY", 0.05))).details).toMatchObject({
    status: "pending",
    comments: [{ body: "Still reading" }],
  });

  const [own, cancel] = [engine(), new AbortController()];
  const caller = { client: "test", signal: cancel.signal };
  const call = callOperation(own, caller, "apply_controlled_patch", args("APPLY")).catch((error) => error);
  await until(awaited);
  cancel.abort();
  expect((await call).details.status).toBe("pending");
  closeEngine(own);
  expect((await page.read("task", id)).request_history).toMatchObject([
    { status: "pending", awaited: false },
  ]);
  expect(repo.read("f.txt")).toBe("a\nb\nc\n");
});
