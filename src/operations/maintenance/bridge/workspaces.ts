import { PatchgateError } from "../../../base/errors.ts";
import { realPath } from "../../../base/paths.ts";
import { managedWorkspaces, profiles } from "../../../base/db/workspaces.ts";
import { profileSchema } from "../../../base/schemas/profile.ts";
import type { Context } from "../../../workspaces/context.ts";
import { listWorkspaces } from "../../../workspaces/registry.ts";
import { projectRootOf } from "../../../workspaces/workspace.ts";
import { badRecord, type Attempt } from "./outcomes.ts";
import { parseRecord, profileRecord, workspaceRecord } from "./records.ts";

/** A repository that is bound here already keeps its id and its permission. */
export function importWorkspace({ config, db }: Context, content: unknown, attempt: Attempt): void {
  const record = parseRecord(workspaceRecord, content);
  const root = realPath(record.root);
  if (!projectRootOf(config, root)) {
    throw new PatchgateError(
      "WORKSPACE_BOUNDARY_VIOLATION",
      `${root} lies outside every project root.`,
      'Add a {"kind": "project_root"} entry above it to the configuration.',
    );
  }
  attempt.succeed(() => {
    const twin = managedWorkspaces.first(db, { id: record.id }) ?? managedWorkspaces.first(db, { root });
    if (!twin) managedWorkspaces.insert(db, { ...record, root });
    else if (twin.id !== record.id || twin.root !== root) {
      throw badRecord(`${twin.root} is bound already, as ${twin.id}.`, "Use that workspace.");
    }
  });
}

/**
 * The profile was set from chat, so it is imported as a chat's profile. It never replaces one that was set in
 * Patchgate.
 */
export function importProfile(context: Context, content: unknown, attempt: Attempt): void {
  const { db } = context;
  const { workspace_id, ...written } = parseRecord(profileRecord, content);
  const profile = parseRecord(profileSchema, written);
  const { root } =
    listWorkspaces(context).find(({ id }) => id === workspace_id) ??
    managedWorkspaces.first(db, { id: workspace_id }) ??
    unregistered(workspace_id);
  attempt.succeed(() => {
    if (profiles.first(db, { root })) {
      throw badRecord(`${root} has a profile already.`, "Use that profile, or replace it from a chat.");
    }
    profiles.insert(db, { root, profile });
  });
}

export function unregistered(workspace: string): never {
  throw new PatchgateError(
    "UNKNOWN_WORKSPACE",
    `${workspace} is not a workspace.`,
    "Add it to the configuration.",
  );
}
