import * as z from "zod";
import { errorBodySchema } from "../../base/errors.ts";
import { logSince } from "../../base/log-position.ts";
import { leftOutSchema } from "../../base/db/command-spec.ts";
import type { Database } from "../../base/db/database.ts";
import { findProposal } from "../../base/db/proposals.ts";
import { drivingRun, hasEnded } from "../../base/db/runs.ts";
import { type Task, isActive } from "../../base/db/tasks.ts";
import type { EnteredTask } from "../../changes/proposals/enter.ts";
import { proposalSummarySchema, summarizeProposal } from "../../changes/proposals/summary.ts";
import { failureListSchema } from "../../base/schemas/failure.ts";
import { reportSchema } from "../../base/schemas/report.ts";
import { reportOf } from "../../validation/stored.ts";
import type { Context } from "../../workspaces/context.ts";
import { ownLog } from "./log.ts";

/** How a command went. Its report's PASS or FAIL is left out, since a command is never a verdict. */
export const commandFactsSchema = z.object({
  /** Of the program, or of the preparation step that failed before it. */
  exit_code: z.number().optional(),
  /** The preparation step that did not pass. The program was then not started. */
  failed_preparation: z.string().optional(),
  /** Why there is no exit code. */
  reason: reportSchema.shape.reason,
  detail: z.string().optional(),
  ...failureListSchema.partial().shape,
  duration_ms: z.number().optional(),
  sandboxed: z.boolean().optional(),
  left_out: z.array(leftOutSchema).optional(),
  /** The files that it changed, and that are in no proposal. The next command does not see them. */
  changed: z.array(z.string()).optional(),
  /** Whether one more call can make those a proposal. */
  can_propose: z.boolean().optional(),
  images: z.array(z.string()).optional(),
  notes: z.array(z.string()).optional(),
  /** Where the program's own output starts in the log. */
  output_from: z.number().optional(),
});

export const commandResultSchema = z.object({
  task_id: z.string(),
  ready: z.boolean(),
  error: errorBodySchema.optional(),
  ...commandFactsSchema.shape,
  /** Present when the files that it changed have become a proposal, whose id is `task_id`. */
  proposal: proposalSummarySchema.optional(),
  /** What the program has printed or, until it starts, what preparation has. */
  output: z.string(),
});

export type CommandFacts = z.infer<typeof commandFactsSchema>;
export type CommandResult = z.infer<typeof commandResultSchema>;

export function commandFacts(db: Database, task: Task): CommandFacts | undefined {
  const run = drivingRun(db, task.id);
  if (task.kind !== "job" || !run) return undefined;
  const { output_from, failed_preparation, left_out, notes, changed, images } = task.data;
  if (!hasEnded(run)) return { notes, output_from };
  const { reason, detail, failures, failures_omitted, steps, total_duration_ms, sandboxed } = reportOf(run);
  return {
    exit_code: steps.at(-1)?.exit_code,
    failed_preparation,
    reason,
    detail,
    failures: failures ?? [],
    failures_omitted,
    duration_ms: total_duration_ms,
    sandboxed,
    left_out,
    changed,
    can_propose: changed && run.kind === "command" && run.spec.origin !== null,
    images,
    notes,
    output_from,
  };
}

export function commandResult(context: Context, { task }: EnteredTask): CommandResult {
  const facts = commandFacts(context.db, task);
  const proposal = findProposal(context.db, task.id);
  return {
    task_id: task.id,
    ready: !isActive(task),
    error: task.error ?? undefined,
    ...facts,
    proposal: proposal && summarizeProposal(proposal),
    output: logSince(ownLog(context, task), facts?.output_from ?? 0).text,
  };
}

/** For an interface that cannot show the whole output. */
export { excerptOutput } from "../../validation/failures/excerpt.ts";
