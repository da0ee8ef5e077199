import { PatchgateError } from "../base/errors.ts";
import { ownerStep } from "../base/next-step.ts";
import type { JobSpec } from "../base/db/run-specs.ts";
import { enterWorkspace } from "../changes/proposals/enter.ts";
import { profileRequest } from "../changes/proposals/validation-run.ts";
import type { HostedRun } from "../runs/host.ts";
import { runProfile } from "../validation/run-profile.ts";
import type { Context } from "../workspaces/context.ts";
import { storeOf } from "../workspaces/private-store.ts";
import { currentProfile } from "../workspaces/profiles.ts";
import { type StartedJob, finishJob, requireCommit, startJobTask } from "./task.ts";

/** Runs the validation profile on HEAD, as a validation would, so that the owner learns whether it works. */
export async function startProfileTrial(context: Context, workspaceId: string): Promise<StartedJob> {
  const workspace = await enterWorkspace(context, workspaceId);
  const current = currentProfile(context.db, workspace);
  if (!current) {
    const hint = ownerStep("patchgate init", "have one proposed");
    throw new PatchgateError(
      "WORKSPACE_PRECONDITION_FAILED",
      `${workspace.id} has no validation profile.`,
      hint,
    );
  }
  const base = (await storeOf(context, workspace)).repository.head;
  const spec = {
    commit: requireCommit(workspace, base),
    profile: current.profile,
    sandbox_required: current.source === "chat" && !workspace.allow_write,
  };
  const task = { title: "the validation profile", data: {} };
  return { task_id: startJobTask(context, workspace, task, { kind: "job", spec }), base_head: base };
}

/** The trial, inside its runner process. No verdict is stored. */
export async function runProfileTrial(run: HostedRun, spec: JobSpec): Promise<void> {
  finishJob(run, await runProfile(await profileRequest(run, spec)));
}
