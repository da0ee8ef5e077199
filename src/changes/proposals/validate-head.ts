import { randomUUID } from "node:crypto";
import * as z from "zod";
import { hasEnded, runs } from "../../base/db/runs.ts";
import { findTask, insertTask } from "../../base/db/tasks.ts";
import { PatchgateError } from "../../base/errors.ts";
import { startRun } from "../../runs/start.ts";
import { awaitRun } from "../../runs/wait.ts";
import { validationKey } from "../../validation/key.ts";
import { describeRun, validationSchema } from "../../validation/verdict.ts";
import type { Context } from "../../workspaces/context.ts";
import { storeOf } from "../../workspaces/private-store.ts";
import { currentProfile, whyNoProfile } from "../../workspaces/profiles.ts";
import { enterWorkspace, requireCommit } from "./enter.ts";

export const headValidationSchema = validationSchema.and(
  z.object({ task_id: z.string(), base_head: z.string() }),
);

/**
 * Validates HEAD itself, so that the owner learns whether the profile works. It joins such a validation that is under
 * way, or starts one in a task of its own that holds the log. The verdict also answers for a later proposal's base.
 */
export async function validateHead(
  context: Context,
  workspaceId: string,
  { waitSeconds, rerun = false }: { waitSeconds?: number; rerun?: boolean },
): Promise<z.infer<typeof headValidationSchema>> {
  const { db, call } = context;
  const workspace = await enterWorkspace(context, workspaceId);
  const current = currentProfile(db, workspace);
  if (!current) {
    throw new PatchgateError(
      "WORKSPACE_PRECONDITION_FAILED",
      whyNoProfile(db, workspace),
      'Commit the project\'s tests, or write "validation" in the configuration.',
    );
  }
  const { profile } = current;
  const commit = requireCommit(workspace, (await storeOf(context, workspace)).repository.head);
  const key = validationKey(db.stateDir, workspace, commit, profile);
  const spec = { commit, base: null, profile, rerun };
  const started = db.transaction(() => {
    const newest = runs.newest(db, { root: workspace.root, key });
    if (newest && !hasEnded(newest) && !rerun && findTask(db, newest.task_id)?.kind === "validation")
      return newest;
    const task_id = randomUUID();
    const title = "Validate HEAD";
    insertTask(db, { id: task_id, root: workspace.root, kind: "validation", state: "completed", title });
    return startRun(context, workspace, { kind: "validation", task_id, key, spec });
  });
  const { task_id } = started;
  call.taskId = task_id;
  const run = await awaitRun(context, started, waitSeconds, ({ progress, state }) =>
    call.onProgress?.(progress?.current_step ?? (state === "queued" ? "queued" : "worktree")),
  );
  return { ...describeRun(db, run), task_id, base_head: commit };
}
