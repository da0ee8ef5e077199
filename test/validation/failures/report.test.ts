import { expect, test } from "vitest";
import { afterFailure } from "../../../src/agents/supervision/prompt.ts";
import { MAX_STEPS_CHARS } from "../../../src/base/schemas/report.ts";
import { project } from "../support.ts";

const TESTS = `const { test } = require("node:test");
const noise = () => { for (let n = 0; n < 1500; n++) test("passes ".repeat(40) + n, () => {}); };
noise();
test("adds prices", () => { throw new Error("wrong sum"); });
noise();
`;

test("a FAIL names a test that its own log has cut out, and a repair round is told", async () => {
  const { run, log } = await project({ "test/my cart.test.js": TESTS });
  const report = await run({
    name: "test",
    argv: [process.execPath, "--test-reporter=tap", "test/my cart.test.js"],
  });
  expect(log().includes("not ok")).toBe(false);
  expect(report).toMatchObject({
    status: "FAIL",
    failures: [
      {
        name: "adds prices",
        message: expect.stringContaining("wrong sum"),
        path: "test/my cart.test.js",
        line: 4,
      },
    ],
  });
  expect(JSON.stringify(report.failures).length + JSON.stringify(report.steps).length).toBeLessThanOrEqual(
    MAX_STEPS_CHARS,
  );
  expect(afterFailure(report)).toContain("<failures>\nadds prices (test/my cart.test.js:4)\n");
});

test("what a passing step prints is no failure", async () => {
  const { run } = await project();
  const step = (script) => ({ name: "check", argv: [process.execPath, "-e", script] });
  const passing = step('console.log("a.c:1:1: error: expected")');
  expect(await run(passing)).not.toHaveProperty("failures");
  expect(await run({ validation: [passing, step("process.exit(1)")] })).toMatchObject({ failures: [] });
});
