import * as z from "zod";
import { PatchgateError, required } from "../base/errors.ts";
import { operationStep } from "../base/next-step.ts";
import type { Database } from "../base/db/database.ts";
import type { Proposal } from "../base/db/proposals.ts";
import { type Run, hasEnded, keysWithPrefix } from "../base/db/runs.ts";
import type { Context } from "../workspaces/context.ts";
import { currentProfile } from "../workspaces/profiles.ts";
import type { Workspace } from "../workspaces/workspace.ts";
import { assess, assessmentSchema, type Assessed } from "./assessment.ts";
import { changedInputs, keyPrefix, validationKey } from "./key.ts";
import { fitSteps, reportSchema } from "../base/schemas/report.ts";
import { reportOf, validationsByKey, type JudgedRun, type Validations } from "./stored.ts";

export { reportOf, validationsByKey, type Validations };

const stepProgressSchema = reportSchema.shape.steps.element.pick({
  name: true,
  status: true,
  duration_ms: true,
});

export const validationSchema = z.discriminatedUnion("ready", [
  z.object({
    ready: z.literal(false),
    state: z.enum(["queued", "running"]),
    current_step: z.string().optional(),
    steps: z.array(stepProgressSchema),
  }),
  reportSchema.extend({
    ready: z.literal(true),
    ...assessmentSchema.shape,
    /** What has changed since the run. Its verdict may no longer be the one that a run would give. */
    outdated: z.array(z.string()).optional(),
  }),
]);

export const verdictSchema = z.enum([...reportSchema.shape.status.options, "running", "outdated"]);

export type Validation = z.infer<typeof validationSchema>;
export type Verdict = z.infer<typeof verdictSchema>;

/** The validations of a proposal's tree under the current profile. Every verdict that is shown or enforced comes from here. */
export function validationsOf(
  db: Database,
  workspace: Workspace,
  { tree }: Pick<Proposal, "tree">,
): Validations | undefined {
  const profile = currentProfile(db, workspace)?.profile;
  const stored = profile ? keysWithPrefix(db, workspace.root, keyPrefix(tree, profile)) : [];
  if (!profile || stored.length === 0) return undefined;
  const now = validationKey(db.stateDir, workspace, tree, profile);
  const key = stored.includes(now)
    ? now
    : (stored.find((one) => !whyOutdated(db.stateDir, workspace, one, now)) ?? stored[0]);
  const { current, latest } = required(
    validationsByKey(db, workspace.root, key ?? now),
    "A stored key's runs",
  );
  return {
    current: judge(db.stateDir, workspace, current, now),
    latest: judge(db.stateDir, workspace, latest, now),
  };
}

/** `now` is the key that a run would get at present. */
export function judge(stateDir: string, workspace: Workspace, run: Run, now: string): JudgedRun {
  const isDecisive = ["PASS", "FAIL"].includes(verdictOf(run));
  return { ...run, outdated: isDecisive ? whyOutdated(stateDir, workspace, run.key ?? "", now) : undefined };
}

/** A terminal should show the server's verdict, so inherited variables count only where APPLY requires a PASS. */
function whyOutdated(
  stateDir: string,
  { require_pass = false }: Workspace,
  key: string,
  now: string,
): string[] | undefined {
  const changed = changedInputs(stateDir, key, now, require_pass);
  return changed.length > 0 ? changed : undefined;
}

export function verdictOf(run: JudgedRun): Verdict {
  if (!hasEnded(run)) return "running";
  return run.outdated ? "outdated" : reportOf(run).status;
}

export function requirePass({ db }: Context, workspace: Workspace, proposal: Proposal): void {
  if (!workspace.require_pass) return;
  const run = validationsOf(db, workspace, proposal)?.current;
  const verdict = run && verdictOf(run);
  if (verdict === "PASS") return;
  const { task_id } = proposal;
  const has = verdict === "FAIL" ? "a FAIL" : verdict === "running" ? "a validation under way" : "no PASS";
  throw new PatchgateError(
    "VALIDATION_REQUIRED",
    `Proposal ${task_id} has ${has} under the current profile, and ${workspace.id} requires a PASS. ${outdatedNote(run)}`.trim(),
    verdict === "FAIL"
      ? operationStep(
          "submit_controlled_patch",
          { parent_task_id: task_id },
          "propose a fix, which needs its own PASS",
        )
      : operationStep("validate_controlled_patch", { patch_task_id: task_id }, "get its verdict"),
  );
}

/** With the `proposal`, a verdict comes with its findings, and a FAIL says whose failure it is. */
export function describeRun(db: Database, run: JudgedRun, proposal?: Assessed): Validation {
  const { state, progress } = run;
  if (state === "queued" || state === "running") {
    const steps = (progress?.steps ?? []).map((step) => stepProgressSchema.parse(step));
    return { ready: false, state, current_step: progress?.current_step, steps };
  }
  const { steps, ...verdict } = reportOf(run);
  const { outdated } = run;
  const detail = outdated ? `${outdatedNote(run)} ${verdict.detail ?? ""}`.trim() : verdict.detail;
  const assessment = assess(db, run, proposal);
  return {
    ready: true,
    ...verdict,
    outdated,
    detail,
    ...assessment,
    steps: fitSteps(steps, assessment.failures),
  };
}

function outdatedNote(run: JudgedRun | undefined): string {
  if (!run?.outdated) return "";
  return `The ${reportOf(run).status} is outdated, because this differs from when it ran: ${run.outdated.join("; ")}.`;
}
