import type { Database } from "../base/db/database.ts";
import { profiles } from "../base/db/workspaces.ts";
import { profileSchema, type Profile, type Step } from "../base/schemas/profile.ts";
import { detectionOf } from "./detection.ts";
import type { Workspace } from "./workspace.ts";

export const PROFILE_SOURCES = ["owner", "chat", "detected"] as const;

export interface CurrentProfile {
  profile: Profile;
  source: (typeof PROFILE_SOURCES)[number];
}

export function currentProfile(db: Database, workspace: Workspace): CurrentProfile | undefined {
  return workspace.validation
    ? { profile: workspace.validation, source: "owner" }
    : unwrittenProfile(db, workspace.root);
}

/** The profile that holds where the owner has written none. */
export function unwrittenProfile(
  db: Database,
  root: string,
): (CurrentProfile & { source: "chat" | "detected" }) | undefined {
  const row = profiles.first(db, { root });
  if (row) return { profile: profileSchema.parse(row.profile), source: "chat" };
  const profile = detectionOf(db, root)?.profile;
  return profile && { profile, source: "detected" };
}

export function isSameStep(a: Step, b: Step): boolean {
  const line = ({ argv }: Step): string => argv.join("\0").replace(/^(npm|pnpm|yarn)\0run\0/, "$1\0");
  return line(a) === line(b);
}

/** The detected checks that a profile does not run as they are, each with where it came from. */
export function removedChecks(db: Database, root: string, profile: Profile): string[] {
  const detected = detectionOf(db, root);
  return (detected?.profile?.validation ?? [])
    .filter((check) => !profile.validation.some((step) => isSameStep(step, check)))
    .map(({ name }) => `${name} (${detected?.steps_from[name] ?? "HEAD"})`);
}

export function whyNoProfile(db: Database, { id, root }: Workspace): string {
  const leftOut = detectionOf(db, root)?.left_out.slice(0, 4) ?? [];
  const reasons = leftOut.map((text) => ` Left out: ${text}`).join("");
  return `${id} has no validation profile, and no check that can run here was found in HEAD.${reasons}`;
}
