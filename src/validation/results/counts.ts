import type { TestCounts, TestResult } from "../../base/schemas/tests.ts";

export function countTests(tests: readonly TestResult[]): TestCounts {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const { status } of tests) counts[status] += 1;
  return counts;
}

/** Undefined if none of them is known. */
export function addCounts(all: readonly (TestCounts | undefined)[]): TestCounts | undefined {
  const known = all.filter((counts) => counts !== undefined);
  const sum = (status: keyof TestCounts): number => known.reduce((total, each) => total + each[status], 0);
  return known.length > 0
    ? { passed: sum("passed"), failed: sum("failed"), skipped: sum("skipped") }
    : undefined;
}
