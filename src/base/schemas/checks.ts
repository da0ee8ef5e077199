import * as z from "zod";
import { findingSchema } from "../finding.ts";
import { failureListSchema } from "./failure.ts";
import { reportSchema } from "./report.ts";
import { testCountsSchema, testResultSchema } from "./tests.ts";

const trialStepSchema = z.object({
  /** Among the profile's validation steps. */
  position: z.number(),
  name: z.string(),
  status: reportSchema.shape.status,
  exit_code: z.number().optional(),
  duration_ms: z.number(),
  /** All that its output names, spelt as a verdict spells them. */
  failures: failureListSchema.shape.failures,
  tests: z.array(testResultSchema),
  counts: testCountsSchema.optional(),
  /** The end of the output of a step that failed and named no failure. */
  output_tail: z.string().optional(),
  ran_tests: z.boolean(),
  /** It may have failed in more ways than are known. */
  partial: z.boolean(),
});

/** A further run of the profile, on the base, the proposal or a mixture of the two. It gives no verdict. */
export const trialSchema = z.object({
  steps: z.array(trialStepSchema),
  /** The step of preparation that failed, in which case no other ran. */
  failed_preparation: z.string().optional(),
});

const linesNotRunSchema = z.array(
  z.object({ path: z.string(), ranges: z.array(z.tuple([z.number(), z.number()])) }),
);

/** What the further runs showed of a validated tree, compared with the commit that it starts from. */
export const checksSchema = z.object({
  findings: z.array(findingSchema),
  /** Where the verdict's own output did not count them. */
  tests: testCountsSchema.optional(),
  /** How many of the base's tests fail on the new code, and how many no longer run. */
  old_tests_fail: z.number().optional(),
  tests_lost: z.number().optional(),
  /** How many tests fail on the old code and pass on the new. */
  fail_before: z.number().optional(),
  changed_lines: z.object({ ran: z.number(), measured: z.number() }).optional(),
  lines_not_run: linesNotRunSchema.optional(),
  /** After a FAIL: its failures and those of the later steps, each with what it does on the base. */
  ...failureListSchema.partial().shape,
  same_step_fails: z.boolean().optional(),
  later_steps: z.array(trialStepSchema.pick({ name: true, status: true })).optional(),
  new_failures: z.number().optional(),
  /** Proved: every step ran to its end, and nothing fails that does not fail on the base. */
  no_new_failure: z.boolean().optional(),
  /** Otherwise, the first step whose failure may hide others. */
  doubtful_step: z.string().optional(),
  /** The runs were stopped or never ended. They start again when the proposal is next validated. */
  unfinished: z.boolean().optional(),
});

export type Trial = z.infer<typeof trialSchema>;
export type TrialStep = z.infer<typeof trialStepSchema>;
export type Checks = z.infer<typeof checksSchema>;
