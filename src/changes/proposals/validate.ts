import * as z from "zod";
import { nextStepSchema, operationStep } from "../../base/next-step.ts";
import { startRun } from "../../runs/start.ts";
import type { Database } from "../../base/db/database.ts";
import { startOf, type Proposal } from "../../base/db/proposals.ts";
import { hasEnded, runs, type Run } from "../../base/db/runs.ts";
import { updateTask } from "../../base/db/tasks.ts";
import { refreshImage } from "../../sandbox/container/image.ts";
import { awaitRun, waitLimit } from "../../runs/wait.ts";
import { keyPrefix, validationKey } from "../../validation/key.ts";
import { incompleteReport, type Report } from "../../base/schemas/report.ts";
import type { Context } from "../../workspaces/context.ts";
import { currentProfile, whyNoProfile, type CurrentProfile } from "../../workspaces/profiles.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { checksRunOf } from "../../validation/assessment.ts";
import { ensureChecks } from "./checks.ts";
import { enterProposal } from "./enter.ts";
import {
  describeRun,
  judge,
  validationSchema,
  validationsByKey,
  validationsOf,
  verdictOf,
} from "../../validation/verdict.ts";
import { expectPoll, forgetPoll, isPoll } from "./polls.ts";
import { revisionFields, revisionSchema } from "./summary.ts";
import { requireAllowed } from "./transitions.ts";
import { omissionsOf } from "./snapshot.ts";

export const validationResultSchema = validationSchema.and(
  z.object({
    patch_task_id: z.string(),
    ...revisionSchema.shape,
    workspace_id: z.string(),
    base_head: z.string().nullable(),
    /** What a command changed or the checkout holds, and the validated tree lacks. */
    left_out: z.array(z.string()).optional(),
    /** The verdict is a stored one. */
    reused: z.literal(true).optional(),
    hint: z.string().optional(),
    next: z.array(nextStepSchema).optional(),
  }),
);

export type ValidationResult = z.infer<typeof validationResultSchema>;

interface ValidateOptions {
  waitSeconds?: number;
  rerun?: boolean;
}

/** Starts a validation, joins the one under way, or returns the stored verdict. */
export async function validateProposal(
  context: Context,
  taskId: string,
  options: ValidateOptions,
): Promise<ValidationResult> {
  const { db, call } = context;
  const { workspace, proposal } = await enterProposal(context, taskId);
  requireAllowed(proposal, "validate");
  const omissions = omissionsOf(proposal.warnings);
  const identity = {
    patch_task_id: taskId,
    ...revisionFields(proposal),
    workspace_id: workspace.id,
    base_head: proposal.base,
    ...(omissions.length > 0 && { left_out: omissions.map(({ message }) => message) }),
  };
  const current = currentProfile(db, workspace);
  if (!current) {
    const next = [
      operationStep("configure_validation_profile", { workspace_id: workspace.id }, "set one from here"),
    ];
    return {
      ready: true,
      ...missingProfile(db, workspace),
      summary: "INCOMPLETE",
      ...identity,
      hint: "",
      next,
    };
  }

  const newest = runs.newest(db, { task_id: taskId, kind: "validation" });
  // A run that has not ended looks up the image itself.
  const started = performance.now();
  if (!newest || hasEnded(newest)) await refreshImage(db.stateDir, workspace);
  const secondsLeft = (): number =>
    Math.max(0, waitLimit(context, options.waitSeconds) - (performance.now() - started) / 1000);
  // A caller who was told that checks are pending repeats its call, and does not mean another rerun by it.
  const known = validationsOf(db, workspace, proposal)?.current;
  const awaited = known && !known.outdated ? checksRunOf(db, known, proposal) : undefined;
  const isFollowUp = awaited !== undefined && isPoll(context, awaited);
  const rerun = (options.rerun ?? false) && !(isFollowUp && awaited.spec.rerun);
  const chosen = db.transaction(() => chooseRun(context, workspace, proposal, current, rerun));
  const reused = hasEnded(chosen) && chosen.reported;
  const run = await awaitRun(context, chosen, secondsLeft(), ({ progress, state }) =>
    call.onProgress?.(progress?.current_step ?? (state === "queued" ? "queued" : "worktree")),
  );
  if (hasEnded(run)) runs.update(db, { reported: true }, { id: run.id });
  else expectPoll(context, run);

  // The verdict is never held back for its checks. A caller who has it already waits for them.
  let checks: Run | undefined =
    isFollowUp && known?.id === run.id ? awaited : await ensureChecks(context, workspace, proposal, run);
  if (checks && reused)
    checks = await awaitRun(context, checks, secondsLeft(), () => call.onProgress?.("checks"));
  const judged = judge(
    db.stateDir,
    workspace,
    run,
    validationKey(db.stateDir, workspace, proposal.tree, current.profile),
  );
  const validation = describeRun(db, judged, proposal);
  if (checks && validation.ready) (validation.checks_pending ? expectPoll : forgetPoll)(context, checks);
  return {
    ...validation,
    ...identity,
    ...(reused && { reused }),
  };
}

export function missingProfile(db: Database, workspace: Workspace): Report {
  return incompleteReport("validation_profile_missing", whyNoProfile(db, workspace));
}

/** The run that answers for the proposal's tree, started if need be. Call it inside a transaction. */
export function chooseRun(
  context: Context,
  workspace: Workspace,
  proposal: Pick<Proposal, "task_id" | "tree" | "candidate" | "base" | "snapshot">,
  { profile }: CurrentProfile,
  rerun: boolean,
): Run {
  const { db } = context;
  // The run that a caller polls is still its own if the inputs have changed meanwhile.
  const polled = runs.newest(db, { task_id: proposal.task_id, kind: "validation", reported: false });
  const isOwn = polled?.key?.startsWith(keyPrefix(proposal.tree, profile)) && isPoll(context, polled);
  if (polled && isOwn && answers(context, polled, rerun)) return polled;

  const key = validationKey(db.stateDir, workspace, proposal.tree, profile);
  const { latest, current } = validationsByKey(db, workspace.root, key) ?? {};
  if (latest && answers(context, latest, rerun)) return latest;
  if (!rerun && current && verdictOf(current) !== "INCOMPLETE") return { ...current, reported: true };

  const spec = { commit: proposal.candidate, base: startOf(proposal), profile, rerun };
  updateTask(db, proposal.task_id);
  return startRun(context, workspace, { kind: "validation", task_id: proposal.task_id, key, spec });
}

/** A caller who polls must get the outcome of the run that it started, even an INCOMPLETE, and not start another. */
function answers(context: Context, latest: Run, rerun: boolean): boolean {
  if (!rerun) return !latest.reported;
  const isRerun = latest.kind === "validation" && latest.spec.rerun;
  return isRerun && !latest.reported && (!hasEnded(latest) || isPoll(context, latest));
}
