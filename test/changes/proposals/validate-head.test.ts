import { expect, test } from "vitest";
import { nodeProfile, openGate } from "../../support/gate.ts";

test("a validation of HEAD keeps its log, and answers for the base of a later proposal", async () => {
  const validation = nodeProfile(`console.log("ran", Math.random()); process.exit(1)`);
  const gate = await openGate(undefined, { validation, sandbox: "off" });
  const { code, stdout } = await gate.cli(["validate", "--json"]);
  const { task_id, ...result } = JSON.parse(stdout);
  expect([code, result]).toMatchObject([
    1,
    { status: "FAIL", base_head: gate.repo.git("rev-parse", "HEAD") },
  ]);
  expect(await gate.result(task_id)).toMatchObject({ kind: "validation", validation: { status: "FAIL" } });
  expect((await gate.result(task_id, { view: "log" })).output).toMatch(/^ran 0/m);
  expect((await gate.call("list_tasks")).tasks).toMatchObject([{ task_id, verdict: "FAIL" }]);
  expect((await gate.call("audit_task", { task_id })).verdict).toBe("fail");

  const id = await gate.submit();
  const { stdout: later } = await gate.cli(["validate", id, "--json"]);
  expect(JSON.parse(later).base_check).toMatchObject({ state: "done", same_step_fails: true });
});
