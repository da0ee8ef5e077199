import * as z from "zod";
import type { Database } from "../base/db/database.ts";
import { detections } from "../base/db/workspaces.ts";
import { debug } from "../base/debug.ts";
import { openRepository, type Repository } from "../base/git/repository.ts";
import { profileSchema } from "../base/schemas/profile.ts";
import { VERSION } from "../base/version.ts";
import { policySchema, type PolicyEntry } from "./config-schema.ts";
import { hasChanged, IMAGE, thisMachine, type Sightings } from "./detect/machine.ts";
import { rulesOf, type Workspace } from "./workspace.ts";

/** What HEAD says of how the project is checked. */
export interface Detected {
  toolchains: string[];
  /** As it is written in a configuration, with the defaults left out. Undefined if no check was found. */
  profile?: z.input<typeof profileSchema>;
  /** For each step by its name, the file that it was read from. */
  steps_from: Record<string, string>;
  /** They rely on the profile's preparation. */
  commands: NonNullable<PolicyEntry["commands"]>;
  left_out: string[];
  notes: string[];
}

const detectedSchema = z.object({
  toolchains: z.array(z.string()),
  profile: profileSchema.optional(),
  steps_from: z.record(z.string(), z.string()),
  commands: policySchema.shape.commands.unwrap(),
  left_out: z.array(z.string()),
  notes: z.array(z.string()),
});

/** What was last detected in a repository. Every process reads it here, so all agree on the profile. */
export function detectionOf(db: Database, root: string): z.output<typeof detectedSchema> | undefined {
  return detectedSchema.safeParse(detections.first(db, { root })?.result).data;
}

export async function detect(
  workspace: Workspace,
  repository: Repository,
  sightings: Sightings = {},
): Promise<Detected> {
  // Loaded on first use, since most calls find the result stored.
  const { detectProfile } = await import("./detect/profile.ts");
  const rules = rulesOf(workspace);
  return detectProfile(repository, workspace.container ? IMAGE : thisMachine(sightings), (path) =>
    rules.isProtected(path),
  );
}

/**
 * Brings the stored detection up to HEAD and the installed programs, and gives the workspace with the detected commands,
 * unless the owner has named any. With the owner's profile, nothing is detected.
 */
export async function withDetection(
  db: Database,
  workspace: Workspace,
  opened?: Repository,
): Promise<Workspace> {
  const { root, container, protected_paths } = workspace;
  if (workspace.validation) return workspace;
  try {
    const repository = opened ?? (await openRepository(root));
    const stamp = JSON.stringify([VERSION, repository.head, container !== undefined, protected_paths]);
    const stored = detections.first(db, { root });
    if (stored?.stamp !== stamp || hasChanged(stored.programs)) {
      const programs: Sightings = {};
      const result = await detect(workspace, repository, programs);
      detections.put(db, { root, stamp, programs, result });
    }
  } catch (error) {
    // A repository that cannot be opened is for the operation to refuse.
    debug("The profile could not be detected", error);
  }
  const commands = workspace.commands ?? detectionOf(db, root)?.commands ?? {};
  return Object.keys(commands).length > 0 ? { ...workspace, commands } : workspace;
}
