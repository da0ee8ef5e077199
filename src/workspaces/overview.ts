import * as z from "zod";
import { messageOf } from "../base/errors.ts";
import { openRepository } from "../base/git/repository.ts";
import type { Database } from "../base/db/database.ts";
import { namedCommand } from "./commands.ts";
import { withDetection } from "./detection.ts";
import { currentProfile, PROFILE_SOURCES } from "./profiles.ts";
import type { Workspace } from "./workspace.ts";

export const workspaceOverviewSchema = z.object({
  workspace_id: z.string(),
  root: z.string(),
  source: z.enum(["manual", "managed"]),
  head: z.string().optional(),
  problem: z.string().optional(),
  allow_write: z.boolean(),
  allow_unrelated_changes: z.boolean(),
  require_pass: z.boolean(),
  approval: z.enum(["auto", "word", "human"]),
  profile: z.enum([...PROFILE_SOURCES, "none"]),
  commands: z.array(z.string()).optional(),
  /** The commands that take `paths`. */
  commands_with_paths: z.array(z.string()).optional(),
  free_commands: z.boolean(),
  /** The image in which steps and commands run. */
  container_image: z.string().optional(),
});

/** A workspace as callers see it. One that cannot be opened says why, and does not hide the others. */
export async function describeWorkspace(
  db: Database,
  configured: Workspace,
): Promise<z.infer<typeof workspaceOverviewSchema>> {
  const { workspace, ...state } = await openRepository(configured.root).then(
    async (repository) => ({
      head: repository.head ?? "unborn",
      workspace: await withDetection(db, configured, repository),
    }),
    (error: unknown) => ({ problem: messageOf(error), workspace: configured }),
  );
  const commands = workspace.commands && Object.keys(workspace.commands);
  return {
    workspace_id: workspace.id,
    root: workspace.root,
    source: workspace.source,
    ...state,
    allow_write: workspace.allow_write,
    allow_unrelated_changes: workspace.allow_unrelated_changes ?? false,
    require_pass: workspace.require_pass ?? false,
    approval: workspace.approval ?? "auto",
    profile: currentProfile(db, workspace)?.source ?? "none",
    commands,
    commands_with_paths: commands?.filter((name) => namedCommand(workspace, name).takesPaths),
    free_commands: workspace.free_commands ?? true,
    container_image: workspace.container?.image,
  };
}
