import * as z from "zod";

export const testCountsSchema = z.object({ passed: z.number(), failed: z.number(), skipped: z.number() });

export const testResultSchema = z.object({
  /** With its suites, as the runner spells it. */
  name: z.string(),
  status: testCountsSchema.keyof(),
  /** The file, or in Go the package, if the runner says. */
  file: z.string().optional(),
  /** Of a failure, with the values that differed. */
  message: z.string().optional(),
  /** Texts that may hold the failure's `file:line`, the best first. */
  places: z.array(z.string()).optional(),
});

export type TestCounts = z.infer<typeof testCountsSchema>;
export type TestResult = z.infer<typeof testResultSchema>;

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
