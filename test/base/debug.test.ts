import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createSite } from "../support/gate.ts";

test("PATCHGATE_DEBUG prints a refusal's stack, with the source's file names", async () => {
  const site = createSite();
  const [plain, debugged] = await Promise.all(
    ["", "1"].map((PATCHGATE_DEBUG) => site.cli(["show", "abcdef12"], { env: { PATCHGATE_DEBUG } })),
  );
  expect(plain.stderr).not.toContain("    at ");
  expect(debugged.stderr).toMatch(/cli calls read_task.* {4}at .*enter\.ts:\d+/s);
});

test("an unforeseen failure leaves its stack and cause in errors.log", async () => {
  const gate = createSite().open();
  const id = await gate.submit();
  gate.db.run("UPDATE tasks SET state = 'unheard of'");
  expect((await gate.refusal("task_result", { task_id: id })).code).toBe("INTERNAL_ERROR");
  expect(readFileSync(join(gate.stateDir, "errors.log"), "utf8")).toMatch(
    /task_result failed.* {4}at .*\[cause\].*state/s,
  );
});
