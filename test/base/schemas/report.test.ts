import { expect, test } from "vitest";
import { fitSteps, MAX_STEPS_CHARS } from "../../../src/base/schemas/report.ts";

test.each([
  [1, "plain "],
  [3, "\u001b\u0000"],
  [50, '😀"\n'],
])("%i steps that print %j fit, and the failing one keeps most", (count, unit) => {
  const steps = Array.from({ length: count }, (_, index) => ({
    name: "n".repeat(100),
    status: index === count - 1 ? ("FAIL" as const) : ("PASS" as const),
    duration_ms: 1,
    output_tail: `${unit.repeat(8000)}end`,
  }));
  const fitted = fitSteps(steps);
  const sizes = fitted.map((step) => JSON.stringify(step.output_tail).length);
  expect(JSON.stringify(fitted).length).toBeLessThanOrEqual(MAX_STEPS_CHARS);
  expect(fitted.at(-1)!.output_tail).toMatch(/^\[\.\.\.\].*end$/s);
  expect(sizes.at(-1)).toBeGreaterThan(sizes.reduce((sum, size) => sum + size) / 2);
});
