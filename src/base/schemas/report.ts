import * as z from "zod";
import { failureListSchema, type Failure } from "./failure.ts";
import { testCountsSchema } from "./tests.ts";

const verdictSchema = z.enum(["PASS", "FAIL", "INCOMPLETE"]);

const reasonSchema = z.enum([
  "validation_profile_missing",
  "sandbox_required",
  "download_failed",
  "preflight_failed",
  "temporary_state_failed",
  "worktree_creation_failed",
  "timeout",
  "total_timeout",
  "spawn_error",
  "signal",
  "termination_error",
  "cleanup_failed",
  "infrastructure_failed",
  "aborted",
  "container_unavailable",
  "connection_lost",
  "out_of_memory",
]);

const stepReportSchema = z.object({
  name: z.string(),
  status: verdictSchema,
  exit_code: z.number().optional(),
  duration_ms: z.number(),
  tests: testCountsSchema.optional(),
  output_tail: z.string(),
});

export const reportSchema = z.object({
  status: verdictSchema,
  reason: reasonSchema.optional(),
  detail: z.string().optional(),
  /** As the runners counted them. */
  tests: testCountsSchema.optional(),
  /** Of the step that did not pass. */
  ...failureListSchema.partial().shape,
  steps: z.array(stepReportSchema),
  cleanup: z.enum(["success", "failed"]),
  total_duration_ms: z.number(),
  sandboxed: z.boolean(),
  preparation_cache: z.enum(["hit", "miss"]).optional(),
  /** How many steps a hit stood for, if the others of preparation ran. */
  cached_steps: z.number().optional(),
  /** Why the next run will miss too. */
  not_cached: z.string().optional(),
});

export type Report = z.infer<typeof reportSchema>;
export type StepReport = z.infer<typeof stepReportSchema>;
export type Reason = z.infer<typeof reasonSchema>;

/** A verdict with its explanation. */
export type Outcome = Pick<Report, "status" | "reason" | "detail">;

/** The most that a report's failures and steps take together as JSON, which leaves a tool result room for the rest. */
export const MAX_STEPS_CHARS = 16_000;

const MAX_DETAIL_CHARS = 1500;
const EARLIER_TAIL_CHARS = 600;

export function incomplete(reason: Reason, detail: string): Outcome {
  return { status: "INCOMPLETE", reason, detail: detail.slice(0, MAX_DETAIL_CHARS) };
}

/** The report of a run in which no step's result is known, such as one with no profile or whose runner died. */
export function incompleteReport(reason: Reason, detail: string): Report {
  return {
    ...incomplete(reason, detail),
    steps: [],
    cleanup: "success",
    total_duration_ms: 0,
    sandboxed: false,
  };
}

/** Shortens the tails to fit. The last step gets most of the room if it did not pass. */
export function fitSteps(steps: readonly StepReport[], failures?: readonly Failure[]): StepReport[] {
  const frame = JSON.stringify(steps.map((step) => ({ ...step, output_tail: "" }))).length;
  const room = Math.max(0, MAX_STEPS_CHARS - frame - (failures ? JSON.stringify(failures).length : 0));
  const share = Math.min(EARLIER_TAIL_CHARS, Math.floor(room / 4 / steps.length));
  return steps.map((step, index) => {
    const last = index === steps.length - 1;
    const rest = room - share * (steps.length - 1);
    const limit = last ? (step.status === "PASS" ? Math.floor(rest / 4) : rest) : share;
    return { ...step, output_tail: lastPart(step.output_tail, limit) };
  });
}

const CUT_MARK = "[...]";

/** The longest ending that, marked as cut, takes at most `limit` characters inside a JSON string. */
function lastPart(text: string, limit: number): string {
  const size = (part: string): number => JSON.stringify(part).length - 2;
  if (size(text) <= limit) return text;
  if (limit < CUT_MARK.length) return "";
  const kept: string[] = [];
  let left = limit - CUT_MARK.length;
  for (const character of Array.from(text).toReversed()) {
    left -= size(character);
    if (left < 0) break;
    kept.push(character);
  }
  return CUT_MARK + kept.toReversed().join("");
}
