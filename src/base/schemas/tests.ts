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
