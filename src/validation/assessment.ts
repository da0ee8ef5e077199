import * as z from "zod";
import type { Database } from "../base/db/database.ts";
import { startOf, type Proposal } from "../base/db/proposals.ts";
import { hasEnded, runs, type Run, type RunOf } from "../base/db/runs.ts";
import { findTask, isAgentTask } from "../base/db/tasks.ts";
import { findingSchema, type Finding } from "../base/finding.ts";
import { bounded } from "../base/page.ts";
import { checksSchema, type Checks } from "../base/schemas/checks.ts";
import { diagnosisSchema, profileAccountSchema } from "../base/schemas/detection.ts";
import type { Report } from "../base/schemas/report.ts";
import { bySeverity } from "./findings/finish.ts";
import { warningFinding } from "./findings/warning.ts";
import { subjectOfKey } from "./key.ts";
import { accountOf, diagnosisOf, removalFindings } from "./profile-account.ts";
import { reportOf, type JudgedRun } from "./stored.ts";
import { summarize } from "./summary.ts";

/** What stands beside a verdict. */
export const assessmentSchema = checksSchema
  .pick({
    tests: true,
    failures: true,
    failures_omitted: true,
    later_steps: true,
    no_new_failure: true,
    lines_not_run: true,
  })
  .extend({
    /** The verdict and its evidence in one line. Every interface shows these very words. */
    summary: z.string(),
    profile: profileAccountSchema.optional(),
    diagnosis: diagnosisSchema.optional(),
    findings: z.array(findingSchema).optional(),
    findings_omitted: z.number().optional(),
    checks_pending: z.literal(true).optional(),
    /** Whether the step that failed also fails without the proposal. */
    base_check: z
      .object({
        state: z.enum(["running", "done", "unknown"]),
        same_step_fails: z.boolean().optional(),
        message: z.string(),
      })
      .optional(),
  });

export type Assessment = z.infer<typeof assessmentSchema>;
export type Assessed = Pick<Proposal, "task_id" | "base" | "snapshot" | "warnings">;

/** With a report's steps, this leaves a tool result room for the rest. The audit lists every finding. */
const FINDINGS_CHARS = 4500;

/** Checks belong to one verdict, and to the commit that it is compared with. Like a verdict's, the key begins with the tree. */
export function checksKey({ id, key }: Run, start: string | null): string {
  return `${subjectOfKey(key ?? "")}:checks:${start}:${id}`;
}

export function checksRunOf(
  db: Database,
  validation: Run,
  proposal: Pick<Proposal, "base" | "snapshot">,
): RunOf<"checks"> | undefined {
  const run = runs.newest(db, { root: validation.root, key: checksKey(validation, startOf(proposal)) });
  return run?.kind === "checks" ? run : undefined;
}

const NEVER_ENDED: Checks = {
  unfinished: true,
  findings: [
    {
      severity: "note",
      rule: "not_checked",
      message: "The further runs have no result. They start when this is next validated.",
    },
  ],
};

/** Undefined while they are being gathered. */
export function checksOf(run: RunOf<"checks"> | undefined): Checks | undefined {
  if (!run || !hasEnded(run)) return undefined;
  return run.result && "findings" in run.result ? run.result : NEVER_ENDED;
}

/** What is known of a validation that has ended: its report, read together with its checks and the audit's findings. */
export function assess(db: Database, validation: JudgedRun, proposal?: Assessed): Assessment {
  const report = reportOf(validation);
  const run = proposal && checksRunOf(db, validation, proposal);
  const isUnasked = proposal && !run && report.status !== "INCOMPLETE" && !validation.outdated;
  const checks = isUnasked ? NEVER_ENDED : checksOf(run);
  const isPending = run !== undefined && checks === undefined;
  const findings = bySeverity([
    ...(checks?.findings ?? []),
    ...(run?.spec.audit ?? []),
    ...removalFindings(db, validation),
    ...(proposal ? ownFindings(db, proposal) : []),
  ]);
  const { failures, failures_omitted } = checks?.failures ? checks : report;
  const tests = checks?.tests ?? report.tests;
  // A program that is missing is missing for the base too.
  const speaksOfBase = !proposal || checks?.same_step_fails === true || report.reason === "spawn_error";
  const diagnosis = speaksOfBase ? diagnosisOf(db, validation, report) : undefined;
  return {
    profile: accountOf(db, validation, diagnosis),
    diagnosis,
    summary: summarize({
      ...checks,
      status: report.status,
      isOutdated: validation.outdated !== undefined,
      tests,
      findings,
      isPending,
    }),
    tests,
    failures,
    failures_omitted,
    later_steps: checks?.later_steps,
    no_new_failure: checks?.no_new_failure,
    ...(proposal && report.status !== "INCOMPLETE" && bounded("findings", findings, FINDINGS_CHARS)),
    lines_not_run: checks?.lines_not_run,
    ...(isPending && { checks_pending: true }),
    base_check:
      proposal && report.status === "FAIL" ? baseCheck(report, proposal, isPending, checks) : undefined,
  };
}

/** Those of the proposal, and not of its tree: its warnings, and what its agent claimed. */
function ownFindings(db: Database, { task_id, warnings }: Assessed): Finding[] {
  const task = findTask(db, task_id);
  return [
    ...warnings.map(warningFinding),
    ...((task && isAgentTask(task) && task.data.doubted_claims) || []),
  ];
}

function baseCheck(
  report: Report,
  proposal: Assessed,
  isPending: boolean,
  checks: Checks | undefined,
): Assessment["base_check"] {
  if (startOf(proposal) === null) return undefined;
  const place = proposal.snapshot ? "base with only the uncommitted changes" : "untouched base";
  if (isPending)
    return { state: "running", message: `The ${place} is being tested too. Ask again for the answer.` };
  const step = `Step ${JSON.stringify(report.steps.at(-1)?.name)}`;
  const { same_step_fails, no_new_failure, new_failures } = checks ?? {};
  if (same_step_fails === undefined)
    return { state: "unknown", message: `${step} has no verdict on the ${place}.` };
  if (!same_step_fails) return { state: "done", same_step_fails, message: `${step} passes on the ${place}.` };
  const other = checks?.doubtful_step === report.steps.at(-1)?.name ? undefined : checks?.doubtful_step;
  const rest = no_new_failure
    ? "Nothing fails that did not fail there."
    : new_failures
      ? "But some failures are new."
      : `${other === undefined ? "It" : `Step ${JSON.stringify(other)} fails too, and`} may still hide a new failure.`;
  return { state: "done", same_step_fails, message: `${step} also fails on the ${place}. ${rest}` };
}
