import type { Database } from "../base/db/database.ts";
import { profiles } from "../base/db/workspaces.ts";
import { profileSchema, type Profile } from "../base/schemas/profile.ts";
import type { Workspace } from "./workspace.ts";

export interface CurrentProfile {
  profile: Profile;
  source: "owner" | "chat";
}

export function currentProfile(db: Database, workspace: Workspace): CurrentProfile | undefined {
  if (workspace.validation) return { profile: workspace.validation, source: "owner" };
  const row = profiles.first(db, { root: workspace.root });
  return row && { profile: profileSchema.parse(row.profile), source: "chat" };
}
