import { PatchgateError } from "../../base/errors.ts";
import { managedWorkspaces, profiles } from "../../base/db/workspaces.ts";
import type { Profile } from "../../base/schemas/profile.ts";
import type { Context } from "../../workspaces/context.ts";
import { removedChecks } from "../../workspaces/profiles.ts";
import { enterWorkspace } from "../../changes/proposals/enter.ts";
import { requireWord, PERMIT_WRITES } from "../../changes/proposals/gates.ts";
import { passApprovalGate } from "./approval.ts";

export async function authorizeWrite(
  context: Context,
  workspaceId: string,
  confirmation: string,
): Promise<{ workspace_id: string; allow_write: boolean }> {
  const workspace = await enterWorkspace(context, workspaceId);
  requireWord("AUTHORIZE", confirmation);
  if (workspace.source === "manual") {
    throw new PatchgateError(
      "WRITE_NOT_AUTHORIZED",
      `The workspace ${workspace.id} is the owner's entry, and AUTHORIZE changes only managed ones.`,
      PERMIT_WRITES,
    );
  }
  if (!workspace.allow_write) {
    const spend = passApprovalGate(context, workspace, "AUTHORIZE", workspace.root);
    context.db.transaction(() => {
      spend();
      managedWorkspaces.update(context.db, { allow_write: true }, { id: workspace.id });
    });
  }
  return { workspace_id: workspace.id, allow_write: true };
}

export async function configureProfile(
  context: Context,
  workspaceId: string,
  profile: Profile,
  confirmation: string,
): Promise<Profile & { removed_checks?: string[] }> {
  const workspace = await enterWorkspace(context, workspaceId);
  requireWord("CONFIGURE", confirmation);
  if (workspace.validation) {
    throw new PatchgateError(
      "WRITE_NOT_AUTHORIZED",
      `The workspace ${workspace.id} has the owner's profile, which CONFIGURE cannot replace.`,
      'Validate with that profile. The owner can change "validation" in the configuration.',
    );
  }
  const spend = passApprovalGate(context, workspace, "CONFIGURE", workspace.root, { profile });
  context.db.transaction(() => {
    spend();
    profiles.put(context.db, { root: workspace.root, profile });
  });
  const removed_checks = removedChecks(context.db, workspace.root, profile);
  return removed_checks.length > 0 ? { ...profile, removed_checks } : profile;
}
