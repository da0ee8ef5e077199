import { expect, test } from "vitest";
import { callOperation } from "../../../src/operations/call.ts";
import { keepNoSpare } from "../../../src/runs/runner.ts";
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

test("a second call joins the validation under way, which can be stopped", async () => {
  const gate = await openGate(undefined, {
    validation: nodeProfile("setInterval(() => {}, 1000)"),
    sandbox: "off",
  });
  const engine = gate.engine();
  keepNoSpare(engine);
  const start = () =>
    callOperation(engine, { client: "test" }, "validate_head", { workspace_id: "app", wait_seconds: 0 });
  const { task_id } = await start();
  expect(await start()).toMatchObject({ task_id, ready: false });
  const { validation } = await gate.call("control_task", { task_id, action: "interrupt" });
  expect(validation).toMatchObject({ status: "INCOMPLETE" });
});
